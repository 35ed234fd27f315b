package workspace

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/textfile"
)

// convertedHeader finds a line that git never ends with CRLF, so an editor has changed the patch's line ends.
var convertedHeader = regexp.MustCompile(`(?m)^(diff --git |\+\+\+ (b/|/dev/null)|@@ -\d.* @@).*\r$`)

// applyAsSaved applies a patch that an editor or a shell may have saved in its own way.
// If no reading of it applies, the error is git's for the likeliest.
func applyAsSaved(ctx context.Context, dir string, patch []byte) error {
	exact := string(patch)
	if !strings.HasSuffix(exact, "\n") {
		exact += "\n"
	}
	readings := []string{exact, fitLineEnds(dir, exact), fitLineEnds(dir, textfile.Decode(patch))}
	if convertedHeader.MatchString(exact) {
		readings[0], readings[1] = readings[1], readings[0]
	}
	var refusal *PatchError
	for _, reading := range slices.Compact(readings) {
		err := gitApply(ctx, dir, []byte(reading))
		refused, ok := errors.AsType[*PatchError](err)
		if !ok {
			return err
		}
		if refusal == nil || strings.HasPrefix(refusal.Reason, "No valid patches") {
			refusal = refused
		}
	}
	return refusal
}

// fitLineEnds gives the lines of each hunk the line end of the file that it changes, and all others git's own.
func fitLineEnds(dir, patch string) string {
	lines := strings.Split(strings.TrimSuffix(patch, "\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, "\r")
	}
	begins := func(i int, prefix string) bool { return i < len(lines) && strings.HasPrefix(lines[i], prefix) }
	var crlf, inHunk bool
	for i, line := range lines {
		switch {
		case begins(i, "--- ") && begins(i+1, "+++ ") && begins(i+2, "@@ "):
			crlf, inHunk = endsLinesWithCRLF(dir, line[len("--- "):]), false
		case begins(i, "@@ "), begins(i, "diff "):
			inHunk = begins(i, "@@ ")
		case crlf && inHunk && line != "" && strings.Contains(" +-", line[:1]) && !begins(i+1, `\`):
			lines[i] += "\r"
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// endsLinesWithCRLF takes a file's name as a patch's header spells it.
func endsLinesWithCRLF(dir, spelled string) bool {
	spelled, _, _ = strings.Cut(spelled, "\t")
	if unquoted, err := strconv.Unquote(spelled); err == nil {
		spelled = unquoted
	}
	if _, name, prefixed := strings.Cut(spelled, "/"); prefixed {
		spelled = name
	}
	content, _ := textfile.ReadBytes(dir, spelled) // A new file has no lines yet.
	first, _, _ := strings.Cut(string(content), "\n")
	return strings.HasSuffix(first, "\r")
}
