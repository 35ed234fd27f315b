package report

import (
	"fmt"
	"io"
	"strings"
)

var (
	annotationData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// WriteAnnotations writes a GitHub workflow command for each problem. Printed in
// a job, they mark the lines of the pull request.
func (d *Digest) WriteAnnotations(w io.Writer) error {
	var text strings.Builder
	for _, p := range crashesFirst(d.problems()) {
		command := p.rule.level
		if command == "note" {
			command = "notice"
		}
		properties := "title=" + annotationProperty.Replace("Reprobe: "+p.rule.title)
		if file, line := d.locate(p); file != "" {
			properties += fmt.Sprintf(",file=%s,line=%d", annotationProperty.Replace(file), line)
		}
		fmt.Fprintf(&text, "::%s %s::%s\n", command, properties, annotationData.Replace(p.text()))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// crashesFirst orders problems for GitHub, which shows only ten of each level.
func crashesFirst(problems []problem) []problem {
	var crashes, others []problem
	for _, p := range problems {
		if p.rule.id == crashRule.id {
			crashes = append(crashes, p)
		} else {
			others = append(others, p)
		}
	}
	return append(crashes, others...)
}
