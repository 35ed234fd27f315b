package expect

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/textfile"
)

// ApprovedName stands for the file in what was approved on the dashboard.
const ApprovedName = "dashboard"

// maxDeclaredRequests leaves a run room to make every one of them, beside those of its own.
const maxDeclaredRequests = 5000

var fileNames = []string{".reprobe/expectations.json", ".prodcritic/expectations.json"}

// misnamed are files that an owner would take to be read.
var misnamed = []string{
	".reprobe/expectations.yaml",
	".reprobe/expectations.yml",
	".reprobe/expectations.jsonc",
	".reprobe/expectation.json",
	".reprobe/expectations.json.txt",
}

// InOwnFile says whether a check's Origin is a line of the app's own expectations file.
func InOwnFile(origin string) bool {
	name, _, _ := strings.Cut(origin, ":")
	return slices.Contains(fileNames, name)
}

// Source is the app's own expectations file as it was found. Path is empty when there is none.
type Source struct {
	Path    string
	Content []byte
}

// Set is what applies to one run. A nil Set declares nothing.
type Set struct {
	source  Source
	entries []entry
	// own has the key of each request that the app's own file declares.
	own map[string]bool
	// exact has the entries that name one very GET, by its key, and open the other plain ones, by their shape.
	exact, open map[string][]entry
	shapes      shapes
	notes       []string
	// served has the paths of the app's routes, where they are known.
	served []string
}

// entry is a flow, an access declaration, or one request of any other declaration that is in force.
type entry struct {
	*Declaration
	request  declaredRequest
	approved bool
}

func newSet() *Set {
	return &Set{own: map[string]bool{}, exact: map[string][]entry{}, open: map[string][]entry{}}
}

// Load reads the expectations of the app in dir, and adds those approved on the
// dashboard for other requests. Every error is a *report.InputError.
func Load(dir string, approved []byte) (*Set, error) {
	s := newSet()
	if err := s.findSource(dir); err != nil {
		return nil, err
	}
	own, err := Parse(s.source.Path, s.source.Content)
	if err != nil {
		return nil, err
	}
	if s.source.Path != "" && len(own.Declarations) == 0 {
		s.notes = append(s.notes, s.source.Path+" declares nothing.")
	}
	fromDashboard, err := Parse(ApprovedName, approved)
	if err != nil {
		return nil, err
	}
	s.add(own, s.source.Path, false)
	s.add(fromDashboard, "the dashboard's file", true)
	if len(s.entries) > maxDeclaredRequests {
		tooMany := fmt.Errorf("%d requests are declared, and a run checks at most %d", len(s.entries), maxDeclaredRequests)
		return nil, &report.InputError{File: cmp.Or(s.source.Path, ApprovedName), Err: tooMany}
	}
	return s, nil
}

func (s *Set) findSource(dir string) error {
	for _, name := range slices.Concat(fileNames, misnamed) {
		content, err := textfile.ReadBytes(dir, name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case s.source.Path != "":
			s.notes = append(s.notes, fmt.Sprintf("%s was not read, since %s comes first.", name, s.source.Path))
		case err != nil:
			return err
		case slices.Contains(misnamed, name):
			return &report.InputError{File: name, Err: fmt.Errorf("expectations are read from %s, as JSON; rename this file", fileNames[0])}
		default:
			s.source = Source{name, content}
		}
	}
	return nil
}

func (s *Set) add(f *File, name string, approved bool) {
	drafts := 0
	for _, d := range f.Declarations {
		if d.Draft {
			drafts++
			continue
		}
		for i, key := range d.keys {
			e, label := entry{Declaration: d, approved: approved}, d.Label()
			if d.requests != nil {
				e.request, label = d.requests[i], d.requests[i].label()
			}
			if !approved {
				s.own[key] = true
			} else if s.own[key] {
				s.notes = append(s.notes, fmt.Sprintf("%s: %s overrides what was approved on the dashboard.", label, s.source.Path))
				continue
			}
			s.entries = append(s.entries, e)
			switch {
			case !e.isPlain():
			case e.request.open:
				shape := s.shapes.add(e.request.Route)
				s.open[shape] = append(s.open[shape], e)
			default:
				s.exact[e.request.Key()] = append(s.exact[e.request.Key()], e)
			}
		}
	}
	for _, w := range f.Contradictions() {
		s.notes = append(s.notes, fmt.Sprintf("In %s, on line %d, %s.", name, w.Line, w.Message))
	}
	if drafts > 0 {
		s.notes = append(
			s.notes,
			fmt.Sprintf(`%s in %s decided nothing. To approve one, remove its "draft": true.`, report.Count(drafts, "draft"), name),
		)
	}
}

// key ignores the names of parameters that have no value.
func (d *Declaration) key(r declaredRequest) string {
	params := map[string]string{}
	for _, name := range d.template.Names {
		if params[name] = r.params[name]; params[name] == "" {
			params[name] = "\x00"
		}
	}
	path, _ := d.template.Fill(params)
	_, query := r.split()
	r.Target = joinTarget(path, query)
	return r.Key()
}

// Source gives the app's own file.
func (s *Set) Source() Source {
	if s == nil {
		return Source{}
	}
	return s.source
}

func (s *Set) inForce() []entry {
	if s == nil {
		return nil
	}
	return s.entries
}

// isPlain says that e is a GET by the default actor.
func (e entry) isPlain() bool { return e.requests != nil && !e.request.scripted() }

func (s *Set) plain() []entry {
	return slices.DeleteFunc(slices.Clone(s.inForce()), func(e entry) bool { return !e.isPlain() })
}

// Requests lists the plain GETs that must be fired, each once.
func (s *Set) Requests() []Request {
	var requests []Request
	seen := map[string]bool{}
	for _, e := range s.plain() {
		if key := e.request.Key(); !e.request.open && !seen[key] {
			seen[key] = true
			requests = append(requests, e.request.Request)
		}
	}
	return requests
}

// Declares says whether an owner expects that status of that request, so that a declared 5xx is no crash.
func (s *Set) Declares(r Request, status int) bool {
	answer := Answer{Request: r, Route: r.Route}
	declares := func(e entry) bool { return e.allows(status) && s.applies(e, answer) }
	return s != nil && (slices.ContainsFunc(s.exact[r.Key()], declares) || slices.ContainsFunc(s.openFor(r), declares))
}

// openFor lists the open entries whose route a request could fit.
func (s *Set) openFor(r Request) (entries []entry) {
	for _, shape := range s.shapesOf(r) {
		entries = append(entries, s.open[shape]...)
	}
	return entries
}

func (s *Set) shapesOf(r Request) []string {
	if s == nil {
		return nil
	}
	return s.shapes.fitting(r)
}

// applies lets a declaration of one very request come before an open one.
func (s *Set) applies(e entry, a Answer) bool {
	return e.covers(e.request, a) && (!e.request.open || !s.yields(e, a))
}

// yields says whether a has a declaration of its own that sets e aside: one in
// the app's file when e is from the dashboard, or one that expects an error.
func (s *Set) yields(e entry, a Answer) bool {
	key := a.Request.Key()
	return e.approved && s.own[key] || !a.succeeded() && slices.ContainsFunc(s.exact[key], func(other entry) bool { return other.statuses != nil })
}
