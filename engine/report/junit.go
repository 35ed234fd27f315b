package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitDocument struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Seconds float64       `xml:"time,attr"`
	Suites  []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a test for the verdict and for each route, answer or rule.
func (d *Digest) WriteJUnit(w io.Writer) error {
	document := junitDocument{junitCounts: junitCounts{Name: "Reprobe " + d.command + ": " + d.headline}, Seconds: float64(d.millis) / 1000}
	for i, c := range d.cases {
		test := d.junitCase(c, i == 0)
		at := slices.IndexFunc(document.Suites, func(s *junitSuite) bool { return s.Name == test.Class })
		if at < 0 {
			at = len(document.Suites)
			document.Suites = append(document.Suites, &junitSuite{junitCounts: junitCounts{Name: test.Class}})
		}
		suite := document.Suites[at]
		suite.Cases = append(suite.Cases, test)
		suite.count(test)
		document.count(test)
	}
	text, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func (d *Digest) junitCase(c ciCase, isVerdict bool) junitCase {
	test := junitCase{Name: flatten(c.name), Class: "reprobe." + d.command + "." + c.group}
	message := flatten(strings.TrimSuffix(c.result+": "+c.note, ": "))
	details := []string{message}
	if isVerdict {
		details = []string{d.summary()}
	} else if len(c.problems) > 0 {
		test.File, _ = d.locate(c.problems[0])
		details = nil
		for _, p := range c.problems {
			details = append(details, strings.TrimSpace(strings.Join(slices.Concat([]string{p.at, p.message}, p.steps, []string{p.detail}), "\n")))
		}
	}
	// GitLab reads this marker in a test's output as a file to show.
	text := strings.ReplaceAll(strings.Join(details, "\n\n"), "[[ATTACHMENT|", "[[ATTACHMENT |")
	switch c.state {
	case casePassed:
		test.Output = text
	case caseSkipped:
		test.Skipped = &junitMessage{Message: message}
	default:
		test.Failure = &junitMessage{Message: message, Text: text}
	}
	return test
}

func (c *junitCounts) count(test junitCase) {
	c.Tests++
	if test.Failure != nil {
		c.Failures++
	}
	if test.Skipped != nil {
		c.Skipped++
	}
}
