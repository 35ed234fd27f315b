package expect

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/prose"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

// AccessQuestions points out who got in where that looks wrong, unless an owner has declared what that actor gets.
func (s *Set) AccessQuestions(access []Answer) []report.Question {
	admission := func(route, actor string) string {
		if i := slices.IndexFunc(access, func(a Answer) bool { return a.Route == route && a.Request.As == actor }); i >= 0 {
			return access[i].Admission()
		}
		return ""
	}
	var questions []report.Question
	for _, a := range access {
		if a.Admission() != Allowed || s.RestsOn(a) {
			continue
		}
		ask := func(format string, args ...any) {
			questions = append(questions, report.Question{Route: a.Route, Actor: a.Request.As, Text: fmt.Sprintf(format, args...)})
		}
		reads := a.Sent.Reads()
		switch a.Request.As {
		case scenario.Other:
			// What anybody may read is public, and what anybody may change has its own question.
			if a.Access.UsersRecord && admission(a.Route, scenario.Anonymous) != Allowed {
				ask("other could %s a record of user's (%d). Is that meant?", verbOf(a.Sent), a.Status)
			}
		case scenario.Anonymous:
			guarded := slices.IndexFunc(access, func(b Answer) bool {
				return b.Request.As == scenario.Anonymous && b.AskedForLogin && areNeighbours(a.routePath(), b.routePath())
			})
			if !reads && !a.Access.ForStrangers && guarded >= 0 {
				ask("anonymous could write here (%d), while %s asks for a login. Is that meant?", a.Status, access[guarded].Route)
			}
		}
	}
	return questions
}

func verbOf(step scenario.Step) string {
	switch {
	case step.Reads():
		return "read"
	case step.Method == http.MethodDelete:
		return "delete"
	case step.Method == http.MethodPost:
		return "post to"
	default:
		return "change"
	}
}

var commonPrefix = regexp.MustCompile(`^(/(api|rest|v\d+))*/`)

// areNeighbours says that two paths are about the same kind of thing.
func areNeighbours(a, b string) bool {
	resource := func(path string) string {
		first, _, _ := strings.Cut(commonPrefix.ReplaceAllString(path, ""), "/")
		return prose.Singular(first)
	}
	return resource(a) == resource(b)
}

var (
	passwordName = regexp.MustCompile(`^((hashed|encrypted|user) )?(password|passwd|pwd)( (hash|digest|hashed))?$|^(pass|pw) ?hash$`)
	passwordHash = regexp.MustCompile(`\$2[aby]\$\d\d\$[./\w]{53}|\$argon2\w*\$v=|\bpbkdf2[_:]sha\d+[$:]\d+\$|\bscrypt:\d+:\d+:\d+\$`)
)

// PasswordQuestions names each route that answered with a password or its hash, and never that value.
func PasswordQuestions(accepted []Answer) []report.Question {
	var questions []report.Question
	asked := map[string]bool{"": true}
	for _, a := range accepted {
		if asked[a.Route] {
			continue
		}
		what := ""
		if lower := bytes.ToLower(a.Body); bytes.Contains(lower, []byte("pass")) || bytes.Contains(lower, []byte("pw")) {
			what = passwordIn(a.document(), "")
		}
		if what == "" && passwordHash.Match(a.Body) {
			what = "what looks like a password's hash"
		}
		if asked[a.Route] = what != ""; what != "" {
			questions = append(questions, report.Question{Route: a.Route, Text: "its answer holds " + what + ". Should it?"})
		}
	}
	return questions
}

func passwordIn(n *node, path string) string {
	switch {
	case n == nil:
		return ""
	case n.Kind == textfile.String && passwordName.MatchString(words(n.Key)) && len(strings.Trim(n.Text, "*•xX")) > 3:
		return "a password or its hash, at " + prose.Line(path, 100)
	}
	for i, item := range n.Items {
		inner := value.Item(path, i)
		if n.Kind == textfile.Object {
			inner = value.Field(path, item.Key)
		}
		if what := passwordIn(item, inner); what != "" {
			return what
		}
	}
	return ""
}
