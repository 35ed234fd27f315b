package report

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/prose"
)

// These bounds keep a summary inside the 65,536 characters of a pull request's text.
const (
	markdownFactBytes  = 2000
	markdownTableBytes = 10000
	markdownStepsBytes = 5000
	markdownPatchBytes = 12000
)

var caseMarks = map[caseState]string{caseFailed: "❌", caseSkipped: "➖", casePassed: "✔"}

// WriteMarkdown writes a summary for a job's page or a pull request.
func (d *Digest) WriteMarkdown(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "## %s Reprobe %s: %s\n\n", d.mark(), d.command, markdownText(d.headline))
	for _, f := range d.facts {
		if len(f.texts) == 1 {
			fmt.Fprintf(&text, "- **%s:** %s\n", f.label, markdownText(f.texts[0]))
			continue
		}
		fmt.Fprintf(&text, "- **%s:**\n", f.label)
		var items []string
		for _, item := range f.texts {
			items = append(items, "  - "+markdownText(item))
		}
		writeBounded(&text, items, markdownFactBytes, "  - and %d more")
	}
	d.writeMarkdownSteps(&text)
	d.writeMarkdownPatch(&text)
	for _, group := range []string{"changes", "routes", "actions", "answers", "rules"} {
		d.writeMarkdownTable(&text, group)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// mark is green for a pass alone, and "could not tell" has a sign of its own.
func (d *Digest) mark() string {
	switch {
	case d.passed:
		return "✅"
	case d.unfinished:
		return "❓"
	case d.amber, strings.HasPrefix(d.headline, string(Fixed)):
		return "🟠"
	default:
		return "❌"
	}
}

func (d *Digest) writeMarkdownPatch(text *strings.Builder) {
	switch {
	case d.patch == "":
	case len(d.patch) > markdownPatchBytes:
		text.WriteString("\nThe patch is too long to show here.\n")
	default:
		text.WriteString("\n### Patch\n\n" + fenced("diff", strings.TrimSuffix(d.patch, "\n")) + "\n")
	}
}

func (d *Digest) writeMarkdownSteps(text *strings.Builder) {
	var blocks []string
	for _, p := range d.problems() {
		if len(p.steps) > 0 {
			blocks = append(blocks, "\n"+fenced("text", prose.Cut(p.text(), markdownStepsBytes/2)))
		}
	}
	if len(blocks) > 0 {
		text.WriteString("\n### Steps\n")
		writeBounded(text, blocks, markdownStepsBytes, "\nThe JSON report has the steps of %d more.")
	}
}

func fenced(language, code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	return fence + language + "\n" + code + "\n" + fence
}

func (d *Digest) writeMarkdownTable(text *strings.Builder, group string) {
	cases := slices.DeleteFunc(slices.Clone(d.cases), func(c ciCase) bool { return c.group != group })
	if len(cases) == 0 {
		return
	}
	// Failures come first, so that the bound never hides one behind a pass.
	slices.SortStableFunc(cases, func(a, b ciCase) int { return int(a.state - b.state) })
	var rows []string
	for _, c := range cases {
		rows = append(
			rows,
			fmt.Sprintf("| %s | %s %s | %s |", markdownText(c.name), caseMarks[c.state], markdownText(c.result), markdownText(c.note)),
		)
	}
	title := strings.ToUpper(group[:1]) + group[1:]
	fmt.Fprintf(text, "\n### %s\n\n| %s | Result | Detail |\n| --- | --- | --- |\n", title, strings.TrimSuffix(title, "s"))
	writeBounded(text, rows, markdownTableBytes, "| and %d more | | |")
}

func writeBounded(text *strings.Builder, lines []string, budget int, more string) {
	for i, line := range lines {
		if budget -= len(line); budget < 0 && i > 0 {
			fmt.Fprintf(text, more+"\n", len(lines)-i)
			return
		}
		text.WriteString(line + "\n")
	}
}

var (
	codeSpan = regexp.MustCompile("`[^`|]+`")
	// markdownActive is what may begin markup, a list, or a link that GitHub adds by itself.
	markdownActive = regexp.MustCompile(`[\\*_\[\]<>&~|!$]|://|(?i:www)\.|^[-+=]|^\d+[.)]`)
	// A word joiner keeps an @name from calling someone, and "fixes #1" from closing an issue.
	markdownInert = strings.NewReplacer("`", "&#96;", "@", "@\u2060", "#", "\\#\u2060", "GH-", "GH-\u2060", "gh-", "gh-\u2060")
)

// markdownText writes untrusted text so that it renders as itself, on one line.
// Only what stands between backticks keeps a meaning: it is shown as code.
func markdownText(text string) string {
	text = flatten(text)
	var out strings.Builder
	end := 0
	for _, span := range codeSpan.FindAllStringIndex(text, -1) {
		if span[0] == end && end > 0 {
			continue // Two spans that touch would read as one.
		}
		out.WriteString(escapeMarkdown(text[end:span[0]]) + text[span[0]:span[1]])
		end = span[1]
	}
	return out.String() + escapeMarkdown(text[end:])
}

func escapeMarkdown(text string) string {
	return markdownInert.Replace(markdownActive.ReplaceAllStringFunc(text, func(match string) string {
		if match == "://" {
			return `\://`
		}
		return match[:len(match)-1] + `\` + match[len(match)-1:]
	}))
}
