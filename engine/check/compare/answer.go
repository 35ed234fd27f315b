package compare

import (
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

// Answer is one exchange, made ready to be held against another version's.
type Answer struct {
	*execute.Exchange
	sample Sample
	// names gives the capture that holds each made-up id of the scenario.
	names     map[string]string
	sentWords func() map[string]bool
}

// AnswersOf takes a transcript from the copy at root. Of the paths that statusOnly picks, the body is left out.
func AnswersOf(t *execute.Transcript, root string, statusOnly func(target string) bool) []Answer {
	names := map[string]string{}
	for name, value := range t.Values {
		if text, isText := value.(string); isText && (names[text] == "" || name < names[text]) {
			names[text] = name
		}
	}
	answers, words := make([]Answer, len(t.Exchanges)), sync.OnceValue(func() map[string]bool { return sentWords(t) })
	for i, x := range t.Exchanges {
		answers[i] = Answer{x, SampleOf(x, root), names, words}
		answers[i].sample.StatusOnly = statusOnly(x.Target())
	}
	return answers
}

// Taken says that the request was accepted, if only by another route than the one that it was meant for.
func (a Answer) Taken() bool {
	return a.Accepted() || a.Answered() && a.Status < 300 && a.Miss == report.ReasonNotServed && len(a.Handled) > 0 && !a.Invalid()
}

// LockedOut says that the sender was refused for who they are. Many apps tell a stranger that a record does not exist.
func (a Answer) LockedOut() bool {
	actor := scenario.Shown(a.Step.Actor())
	isOthersRecord := actor == scenario.Other || actor == scenario.Anonymous && len(a.Transcript.Logins) > 0 && len(a.Step.Uses()) > 0
	return a.RefusesLogin() || a.Miss == report.ReasonNeedsLogin ||
		a.Status == http.StatusNotFound && isOthersRecord && !a.Step.Intent.Varied && a.Miss != report.ReasonNotServed
}

func (a Answer) mediaType() string {
	mediaType, _, _ := mime.ParseMediaType(a.Header.Get("Content-Type"))
	return mediaType
}

// Depth says how much of a difference is left once what an app makes up is blanked.
type Depth int

// The depths of a difference.
const (
	same Depth = iota
	// inMadeUp is a difference in ids, tokens and times alone.
	inMadeUp
	// inNumbers is a difference in words that hold a digit, or in which record an id stands for.
	inNumbers
	inWords
)

var (
	madeUp = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?|\d\d:\d\d:\d\d|\$2[aby]\$[\w$./]{56}|[\w-]{16,}(?:\.[\w-]{6,}){0,2}`)
	digits = regexp.MustCompile(`\d+`)
	// counted is a word with a digit in it, or what Plain put in the place of an id.
	counted  = regexp.MustCompile(`\{\{[\w.-]+\}\}|[\w.-]*\d[\w.-]*`)
	readable = regexp.MustCompile(`^(?:(?:[A-Z]?[a-z]{2,}|[A-Z]{2,}[_-]|[A-Z]{2,}$)[_.-]?)+$`)
)

// Plain puts the name of its capture in the place of each made-up id, and blanks other ids, tokens and times.
func (a Answer) Plain(text string) string {
	if len(text) < len("00:00:00") {
		return text
	}
	return madeUp.ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case strings.Contains(found, ":"):
			seconds, _, _ := strings.Cut(found, ".")
			return digits.ReplaceAllString(seconds, "0")
		case a.names[found] != "":
			return scenario.Ref(a.names[found])
		case len(found) > 2000 || readable.MatchString(found):
			return found
		default:
			return scenario.Ref("id")
		}
	})
}

func outline(plain string) string { return counted.ReplaceAllString(plain, "#") }

// Outline is a text without its ids and numbers.
func Outline(text string) string { return outline(Answer{}.Plain(text)) }

func sameItems(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
