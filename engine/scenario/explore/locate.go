package explore

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
	"reprobe/engine/value"
)

// randomIDText fits a UUID, and MongoDB's ids.
const randomIDText = `[0-9a-fA-F-]{24,36}`

var (
	randomID    = regexp.MustCompile(`^` + randomIDText + `$`)
	looksLikeID = regexp.MustCompile(`^(\d+|` + randomIDText + `)$`)
	// idInText finds the id in an answer such as "User added with ID: 3".
	idInText = `(?:[Ii][Dd]\W{1,3}|^\s*"?)(\d+|[0-9a-f-]{24,36})\b`
)

// locate finds out how to name the record that a request has made: by its answer, or else on a page that shows it.
func (e *explorer) locate(op *operation, c *call, x *execute.Exchange) *record {
	r := &record{name: e.newName(op.noun), noun: op.noun, source: sourceOf(x), sent: leaves(c.sent.Body), made: true, parents: c.records, from: op}
	x.Step.Intent.Makes, r.source.step.Intent.Makes, e.sources[r.making()] = r.making(), r.making(), r.source
	if findInAnswer(r, x) || e.findInLocation(r, x) {
		return r
	}
	if id, found := scenario.Pick(scenario.Answer{Body: x.Body}, scenario.FromFirstMatch+idInText); found && len(x.Body) < 200 {
		r.id, r.where = id, scenario.FromFirstMatch+idInText
		return r
	}
	e.search(r, c, e.pagesShowing(op, x))
	return r
}

// findInAnswer looks where a new record stands as a rule. An answer may also be its parent, with the record last in a list.
func findInAnswer(r *record, x *execute.Exchange) bool {
	document, _ := scenario.ParseJSON(x.Body)
	best := 0
	eachObject(document, func(object map[string]any, at, key string, depth int) {
		field := keyField(object, "id", r.noun)
		// An envelope has a code, and a link to a parent an id, that is not the record's.
		if field == "" || field == "code" && !r.matches(object) || r.parents[stemOf(field)] != nil && stemOf(field) != r.noun {
			return
		}
		score := 10 - depth
		if r.matches(object) {
			score += 20
		}
		if nounIn(key) == r.noun {
			score += 10
		}
		if score >= best {
			best, r.fields, r.at = score, object, at
		}
	})
	return best > 0
}

// matches says that an object holds a text which only this record was made with.
func (r *record) matches(object map[string]any) bool {
	return slices.ContainsFunc(r.marks(), func(mark string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(object)), func(v any) bool {
			text, isText := v.(string)
			return isText && strings.EqualFold(text, mark)
		})
	})
}

var madeUp = regexp.MustCompile(`(?i)sample|probe|^PR[A-Z]{3}`)

func (r *record) marks() []string {
	var marks []string
	for _, key := range slices.Sorted(maps.Keys(r.sent)) {
		if text, isText := r.sent[key].(string); isText && madeUp.MatchString(text) {
			marks = append(marks, text)
		}
	}
	return marks
}

// eachObject visits the objects of a document. The last of a list is named from the end, so that it is still found with fewer before it.
func eachObject(v any, visit func(object map[string]any, at, key string, depth int)) {
	var walk func(v any, at, key string, depth int)
	walk = func(v any, at, key string, depth int) {
		switch v := v.(type) {
		case map[string]any:
			visit(v, at, key, depth)
			for _, name := range slices.Sorted(maps.Keys(v)) {
				if depth < 4 {
					walk(v[name], value.Field(at, name), name, depth+1)
				}
			}
		case []any:
			for i, item := range v {
				if i == len(v)-1 {
					i = -1
				}
				walk(item, value.Item(at, i), key, depth)
			}
		}
	}
	walk(v, "", "", 0)
}

func (e *explorer) findInLocation(r *record, x *execute.Exchange) bool {
	to, err := url.Parse(x.Header.Get("Location"))
	if err != nil || to.Path == "" {
		return false
	}
	pattern := e.idPattern("GET", to.Path, r.noun)
	if pattern != "" {
		r.where = scenario.FromLocation + pattern
		r.id, _ = scenario.Pick(scenario.Answer{Header: x.Header}, r.where)
	}
	return pattern != ""
}

// idPattern gives the expression that takes the id of such a record out of paths like this one, or "".
func (e *explorer) idPattern(method, path, noun string) string {
	r := e.rowFor(method, path, false)
	if r == nil || len(r.operations) == 0 {
		return ""
	}
	params := r.operations[0].params
	i := slices.IndexFunc(params, func(p param) bool { return p.noun == noun })
	if i < 0 {
		return ""
	}
	values, _ := r.Match(path)
	id := `([^/"'?#\s<>]+)`
	if _, err := strconv.Atoi(values[params[i].Name]); err == nil {
		id = `(\d+)`
	} else if looksLikeID.MatchString(values[params[i].Name]) {
		id = `(` + randomIDText + `)`
	}
	return parameter.ReplaceAllStringFunc(strings.ReplaceAll(regexp.QuoteMeta(strings.TrimRight(r.Path, "/")), `\?`, "?"), func(name string) string {
		if strings.Trim(name, ":?") == params[i].Name {
			return id
		}
		return `[^/"'\s]+`
	})
}

// pagesShowing lists the reads that may show what an operation has made, likeliest first.
func (e *explorer) pagesShowing(op *operation, x *execute.Exchange) []*operation {
	var pages []*operation
	if op.shownAt != nil {
		return []*operation{op.shownAt}
	}
	if to, err := url.Parse(x.Header.Get("Location")); err == nil && to.Path != "" {
		if r := e.rowFor("GET", to.Path, false); r != nil && len(r.operations) > 0 && r.operations[0].role == reads {
			pages = append(pages, r.operations[0])
		}
	}
	return append(pages, nearest(op, e.where(func(other *operation) bool {
		onlyParents := !slices.ContainsFunc(other.params, func(p param) bool { return !op.names(p.noun) })
		return other.role == reads && onlyParents && (other.noun == op.noun || other.noun == "" && len(other.params) > 0 || other.row.Path == "/")
	}))...)
}

// search reads pages until one shows the record.
func (e *explorer) search(r *record, c *call, pages []*operation) {
	if r.from != nil && r.from.searches >= 3 && r.from.shownAt == nil {
		return
	}
	for _, page := range firstOf(pages, 4) {
		step, built := e.build(page, &call{as: c.as, records: maps.Clone(c.records), onlyListed: true})
		if !built {
			continue
		}
		if r.made {
			step.Intent.After = append(step.Intent.After, r.making())
		}
		x := e.send(page, step)
		if !x.Accepted() {
			continue
		}
		e.noteForms(page, x)
		if e.findInList(r, x) || e.findInLinks(r, x) {
			if r.source = sourceOf(x); r.from != nil {
				r.from.shownAt = page
			}
			return
		}
	}
	if r.from != nil {
		r.from.searches++
	}
}

func (e *explorer) findInList(r *record, x *execute.Exchange) (found bool) {
	document, _ := scenario.ParseJSON(x.Body)
	eachObject(document, func(object map[string]any, at, _ string, _ int) {
		isLast := strings.HasSuffix(at, "[-1]") && strings.Count(at, "[") == 1 && len(r.marks()) == 0
		if !found && keyField(object, "id", r.noun) != "" && (r.matches(object) || isLast) {
			r.fields, r.at, found = object, at, true
		}
	})
	return found
}

// findInLinks takes the newest record that a page links to, which stands first or last.
func (e *explorer) findInLinks(r *record, x *execute.Exchange) bool {
	for _, link := range routes.Links(x.Header.Get("Content-Type"), x.Body) {
		to, err := url.Parse(link.Target)
		if err != nil || !strings.HasPrefix(to.Path, "/") {
			continue
		}
		pattern := e.idPattern(link.Method, to.Path, r.noun)
		if pattern == "" {
			continue
		}
		pattern = `["'](?:https?://[^/"']+)?` + pattern + `/?["'?#]`
		answer := scenario.Answer{Body: x.Body}
		first, found := scenario.Pick(answer, scenario.FromFirstMatch+pattern)
		if !found {
			continue
		}
		last, _ := scenario.Pick(answer, scenario.FromLastMatch+pattern)
		if r.id, r.where = last, scenario.FromLastMatch+pattern; r.isNewer(string(x.Body), first.(string), last.(string)) {
			r.id, r.where = first, scenario.FromFirstMatch+pattern
		}
		return true
	}
	return false
}

// isNewer says whether the first id of a page, rather than its last, is the record's.
func (r *record) isNewer(page, first, last string) bool {
	a, errA := strconv.Atoi(first)
	b, errB := strconv.Atoi(last)
	if errA == nil && errB == nil {
		return a > b
	}
	for _, mark := range r.marks() {
		if at := strings.Index(page, mark); at >= 0 {
			return at-strings.Index(page, first) < strings.Index(page, last)-at
		}
	}
	return false
}
