package ui

import (
	"cmp"
	"html"
	"regexp"
	"strconv"
	"strings"
)

type codeLine struct {
	// number is 0 for a line that has none.
	number      int
	class, html string
}

type diffFile struct {
	name  string
	lines []codeLine
}

var hunkHeader = regexp.MustCompile(`^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// parseDiff splits a unified diff into highlighted files. What it does not
// understand is shown as it stands.
func parseDiff(diff string) []diffFile {
	var files []diffFile
	add := func(lines ...codeLine) {
		if len(files) == 0 {
			files = append(files, diffFile{})
		}
		files[len(files)-1].lines = append(files[len(files)-1].lines, lines...)
	}
	name := ""
	lines := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		switch header := hunkHeader.FindStringSubmatch(line); {
		case header != nil:
			body := hunkBody(lines[i+1:], number(header[1]), number(header[3]))
			add(codeLine{class: "hunk", html: html.EscapeString(line)})
			add(hunkLines(name, body, number(header[2]))...)
			i += len(body)
		case strings.HasPrefix(line, "--- ") && i+1 < len(lines) && strings.HasPrefix(lines[i+1], "+++ "):
			name = cmp.Or(diffName(lines[i+1], "b/"), diffName(line, "a/"))
			files = append(files, diffFile{name: name})
			i++
		case !gitHeader.MatchString(line):
			add(codeLine{class: "hunk", html: html.EscapeString(line)})
		}
	}
	return files
}

var gitHeader = regexp.MustCompile(`^(diff --git|index|new file mode|deleted file mode) `)

// number reads a figure of a hunk's header, where an absent one is 1.
func number(digits string) int {
	n, err := strconv.Atoi(digits)
	if err != nil {
		return 1
	}
	return n
}

func diffName(header, prefix string) string {
	name, _, _ := strings.Cut(header[len("+++ "):], "\t")
	if name == "/dev/null" {
		return ""
	}
	return strings.TrimPrefix(strings.Trim(name, `"`), prefix)
}

// hunkBody goes by the header's counts, since a removed "-- x" looks like the start of a file.
func hunkBody(lines []string, before, after int) []string {
	for i, line := range lines {
		if before <= 0 && after <= 0 {
			return lines[:i]
		}
		switch sign(line) {
		case "+":
			after--
		case "-":
			before--
		case " ":
			before, after = before-1, after-1
		case `\`:
		default:
			return lines[:i]
		}
	}
	return lines
}

func sign(line string) string { return (line + " ")[:1] }

func hunkLines(file string, body []string, next int) []codeLine {
	source := make([]string, len(body))
	for i, line := range body {
		source[i] = strings.TrimPrefix(line, sign(line))
	}
	lines := make([]codeLine, len(body))
	for i, marked := range highlight(file, source) {
		lines[i].html = sign(body[i]) + " " + marked
		switch sign(body[i]) {
		case "-":
			lines[i].class = "removed"
		case `\`:
			lines[i] = codeLine{class: "hunk", html: html.EscapeString(body[i])}
		case "+":
			lines[i].class = "added"
			fallthrough
		default:
			lines[i].number = next
			next++
		}
	}
	return lines
}
