package explore

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/prose"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/generate"
)

// role is what an operation seems to do, going by its method and its path.
type role int

const (
	reads role = iota
	creates
	changes
	removes
	// wipes is a removal that names no record.
	wipes
	// setsUp is the form of an app's first run.
	setsUp
	signsUp
	logsIn
	// recovers is for an account whose owner is not logged in, or not yet confirmed.
	recovers
	// endsAccount may end the session of whoever sends it, or change their login.
	endsAccount
)

// unnamed is the noun of records whose paths have none, as in POST /add and GET /:id.
const unnamed = "record"

var (
	// notNouns are the words of a path that name no kind of record.
	notNouns = strings.Fields(`api rest v all list index get show view detail details find fetch read by id one add new create insert save post put
		edit update change patch delete remove destroy del my admin json`)
	version = regexp.MustCompile(`^v\d+$`)
	keyWord = []string{"id", "pk", "uuid", "slug", "code", "key", "number", "name"}
)

// nounIn gives the singular of what a segment or a field's name is about, or "".
func nounIn(segment string) string {
	words := scenario.Words(strings.TrimSuffix(segment, path.Ext(segment)))
	// "post" is a verb only beside another word.
	if len(words) == 1 && words[0] == "post" {
		return "post"
	}
	if len(words) > 0 && words[0] == "by" || version.MatchString(segment) {
		return ""
	}
	kept := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return slices.Contains(notNouns, w) })
	if len(kept) == 0 && len(words) > 1 && words[len(words)-1] == "post" {
		return "post"
	}
	return prose.Singular(strings.Join(kept, ""))
}

// lastNoun gives the last noun of a path, or "" if a parameter comes after all of them.
func lastNoun(path string) string {
	for _, segment := range slices.Backward(strings.Split(path, "/")) {
		if strings.ContainsAny(segment, ":*") {
			return ""
		}
		if noun := nounIn(segment); noun != "" {
			return noun
		}
	}
	return unnamed
}

// stemOf gives "order" for orderId and order_slug, and "" for id.
func stemOf(name string) string {
	words := scenario.Words(name)
	if len(words) > 0 && slices.Contains(keyWord, prose.Singular(words[len(words)-1])) {
		words = words[:len(words)-1]
	} else if len(words) == 1 && len(words[0]) > 4 {
		words[0] = strings.TrimSuffix(words[0], "id")
	}
	return prose.Singular(strings.Join(words, ""))
}

func (e *explorer) assignRoles() {
	e.nouns = map[string]bool{}
	for _, op := range e.operations {
		e.nouns[op.noun] = op.noun != ""
	}
	for _, op := range e.operations {
		e.nameParams(op)
	}
	for _, op := range e.operations {
		e.assignRole(op)
	}
}

// nameParams says of which records each parameter names one: those of the segment before it, or of its own name.
func (e *explorer) nameParams(op *operation) {
	for i, p := range op.params {
		before, _, _ := strings.Cut(op.row.Path+"/", ":"+p.Name)
		candidates := []string{lastNoun(strings.TrimRight(before, "/")), stemOf(p.Name)}
		if len(candidates[1]) > 2 && e.makesOrLists(candidates[1]) && !e.makesOrLists(candidates[0]) || candidates[0] == "" {
			slices.Reverse(candidates)
		}
		if kind := generate.KindOf(p.Name); !e.makesOrLists(candidates[0]) && (kind == generate.Username || kind == generate.Email) {
			candidates[0] = "user"
		}
		if !p.wildcard && generate.KindOf(p.Name) != generate.Token {
			op.params[i].noun = cmp.Or(candidates[0], scenario.PlainName(p.Name))
			e.named[op.params[i].noun] = true
		}
	}
}

func (e *explorer) makesOrLists(noun string) bool { return e.nouns[noun] }

func (e *explorer) assignRole(op *operation) {
	e.nameParams(op)
	step := scenario.Step{Method: op.method, Route: parameter.ReplaceAllString(op.row.Path, "")}
	isPost, hasParams := op.method == "POST", len(op.params) > 0
	removal := op.method == "DELETE" || op.endsIn("delete remove destroy del erase")
	// A page that shows a form only says what sending the form would do.
	isFormPage := op.method == "GET" &&
		(op.row.Method == "GET" && e.rowFor("POST", op.row.Path, false) != nil || op.row.Method != "GET" && op.draft.TakesBody())
	switch {
	case step.Reads() || !e.plan.Writes || op.method == "GET" && listed(e.plan.Config.Allow, "GET", op.row.Path),
		isFormPage && !op.says("logout signout logoff"):
		op.role = reads
	case op.says("logout signout logoff revoke"),
		removal && !hasParams && op.endsIn("me session sessions token tokens account profile user self login"):
		op.role = endsAccount
	case op.says("forgot forgotten recover recovery resend verify verification confirm") && !hasRecord(op),
		op.says("reset") && (op.says("password") || op.draft.Has(generate.Password) || op.draft.Has(generate.NewPassword)):
		op.role = recovers
	case op.says("password refresh") && !hasRecord(op), !isPost && !hasParams && op.endsIn("me account profile user self settings email"),
		isPost && op.endsIn("profile account me settings") && !hasParams:
		op.role = endsAccount
	case isPost && !hasParams && op.endsIn("register registration signup join"):
		op.role = signsUp
	case isPost && !hasParams && op.endsIn("setup install installation initialize onboarding bootstrap firstrun"),
		isPost && !hasParams && op.endsIn("admin superuser") && op.endsIn("create first initial init"):
		op.role = setsUp
	case isPost && !hasParams && (op.endsIn("login signin logon session sessions token tokens auth authenticate jwt") || op.says("login signin")) &&
		!op.says("test") && (!op.draft.TakesBody() || op.draft.Has(generate.Password) || op.says("login signin")):
		op.role = logsIn
	case !hasParams && (removal && !op.draft.TakesBody() || op.endsIn("reset clear flush truncate purge wipe drop seed rollback migrate")):
		op.role = wipes
	case removal:
		op.role = removes
	case isPost && op.noun != "" && scenario.ChangingVerb(path.Base(step.Route)) == "" && (!hasParams || e.named[op.noun] || e.isListed(op)):
		op.role = creates
	default:
		op.role = changes
	}
	// Where a login's own page is the last word, as in POST /login/password, it is still the login.
	if op.role == endsAccount && isPost && op.says("login signin") && !op.says("refresh logout") {
		op.role = logsIn
	}
}

// hasRecord says that the path names a record other than an account.
func hasRecord(op *operation) bool {
	return slices.ContainsFunc(op.params, func(p param) bool {
		return p.noun != "" && p.noun != "user" && generate.KindOf(p.Name) == "" && !strings.HasPrefix(p.Name, "uid")
	})
}

// isListed says that what an operation makes can be read back at its path, or that its name is a plural.
func (e *explorer) isListed(op *operation) bool {
	last := path.Base(op.row.Path)
	return prose.Singular(last) != last || slices.ContainsFunc(e.rows, func(r *row) bool { return r.Method == "GET" && r.Path == op.row.Path })
}
