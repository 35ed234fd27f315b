package crash

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/witness"
	"reprobe/engine/report"
)

var (
	changingWord = regexp.MustCompile(`\S*\d\S*|\S*/\S*`)
	quoted       = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	// These name a property or a variable in their quotes, where others quote a value.
	namesCode = regexp.MustCompile(`Cannot (read|set|destructure) propert|has no attribute|is not defined|not subscriptable`)
	nonWord   = regexp.MustCompile(`\W+`)
)

// fingerprint names a crash by its error, and by the function and the text of the
// line that failed, so that it survives moved lines, reformatting and different ids.
func fingerprint(c report.Crash, thrown witness.Error, function, body string) string {
	file, _, _ := strings.Cut(c.At, ":")
	parts := []string{string(c.Kind), c.Route}
	if thrown.Type != "" {
		parts = []string{thrown.Type, thrown.Code, maskValues(thrown.Message, c.Request+" "+body)}
		line := nonWord.ReplaceAllString(failingLine(c.Frames), "")
		if line == "" {
			line = c.Route
		}
		parts = append(parts, file, function, line)
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// failingFunction labels the function of the innermost frame in the app, and those around it.
func (e Examiner) failingFunction(frames []report.Frame) string {
	var labels []string
	if i := slices.IndexFunc(frames, func(frame report.Frame) bool { return frame.App }); i >= 0 {
		at := e.Project.NodeAt(frames[i].File, frames[i].Line, frames[i].Column)
		for function := at.Function(); function.Exists(); function = function.Function() {
			labels = append(labels, function.Label())
		}
	}
	return strings.Join(labels, " ")
}

func maskValues(message, request string) string {
	message, _, _ = strings.Cut(message, "\n")
	if namesCode.MatchString(message) {
		return message
	}
	if plain, err := url.QueryUnescape(request); err == nil {
		request = plain
	}
	sent := map[string]bool{}
	for _, word := range nonWord.Split(request, -1) {
		sent[word] = true
	}
	var kept []string
	for _, word := range nonWord.Split(changingWord.ReplaceAllString(quoted.ReplaceAllString(message, ""), ""), -1) {
		if !sent[word] {
			kept = append(kept, word)
		}
	}
	return strings.Join(kept, " ")
}
