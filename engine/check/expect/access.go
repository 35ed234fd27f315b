package expect

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

// The words that an access rule may have in place of statuses.
const (
	Allowed = "allowed"
	Refused = "refused"
)

// accessRule is what one actor should get from a route.
type accessRule struct {
	node  *node
	actor string
	// wanted is Allowed or Refused, or else statuses.
	wanted []string
}

func (p *parser) accessRules(n *node) []accessRule {
	var rules []accessRule
	for _, member := range p.Members(n) {
		rule := accessRule{node: member, actor: p.actor(member, member.Key), wanted: []string{strings.ToLower(strings.TrimSpace(member.Text))}}
		if word := rule.wanted[0]; word != Allowed && word != Refused {
			if member.Kind != textfile.List && !statusPattern.MatchString(word) {
				p.Failf(member, `%q must be "allowed", "refused" or a status, not %.40s`, member.Key, member.JSON())
			}
			rule.wanted = p.statuses(member)
		}
		p.collect()
		rules = append(rules, rule)
	}
	if n.Kind == textfile.Object && rules == nil {
		p.Failf(n, `"access" names no actor`)
	}
	return rules
}

func (p *parser) accessDeclaration(d *Declaration, ask *asking) {
	for _, member := range d.node.Items {
		if !slices.Contains([]string{"method", "route", "access", "draft", "note", "$schema"}, member.Key) {
			p.Failf(member, `%q cannot stand beside "access", which is about the requests that the run makes by itself`, member.Key)
		}
	}
	if strings.Contains(ask.route, "?") {
		p.Failf(d.node.Get("route"), `"access" is about a whole route, so it takes no query`)
	}
	d.template = value.ParseTemplate(ask.route)
	d.keys = []string{accessKey(d.sends.Method, ask.route)}
	d.sends.Route, _ = d.template.Fill(nil)
}

func accessKey(method, path string) string {
	return "access " + method + " " + value.ParseTemplate(path).Shape()
}

// Access gives what an access declaration wants of each actor, and nil for any other.
func (d *Declaration) Access() map[string]string {
	if d.access == nil {
		return nil
	}
	wanted := map[string]string{}
	for _, rule := range d.access {
		wanted[rule.actor] = strings.Join(rule.wanted, ", ")
	}
	return wanted
}

// AccessTo gives the declaration in force that says who may use a route, or nil.
func (f *File) AccessTo(method, path string) *Declaration {
	key := accessKey(method, path)
	for _, d := range f.Declarations {
		if !d.Draft && d.keys[0] == key {
			return d
		}
	}
	return nil
}

// DeclareAccess makes the declaration of a route's access, with the note of the one that it follows, if any.
func DeclareAccess(method, path string, wanted map[string]string, follows *Declaration) (*Declaration, error) {
	rules := objectNode("access")
	for _, actor := range slices.Sorted(maps.Keys(wanted)) {
		rule := statusNode(strings.Fields(strings.ReplaceAll(wanted[actor], ",", " ")))
		rule.Key = actor
		rules.Items = append(rules.Items, rule)
	}
	n := objectNode("", textNode("method", method), textNode("route", path), rules)
	if follows != nil && follows.node.Get("note") != nil {
		n.Items = append(n.Items, follows.node.Get("note"))
	}
	return parseDeclaration(n)
}

func (a Answer) showsAccess(method, path, actor string) bool {
	return (a.Request.As == actor || actor == "" && a.Access.ByDefault) && a.Request.Method == method &&
		accessKey(method, a.routePath()) == accessKey(method, path)
}

// RestsOn says whether a declaration is judged by an answer that has Access.
func (s *Set) RestsOn(a Answer) bool {
	return slices.ContainsFunc(s.inForce(), func(e entry) bool {
		return e.request.open && e.request.scripted() && a.showsAccess(e.sends.Method, e.request.Route, e.request.As) ||
			slices.ContainsFunc(e.access, func(rule accessRule) bool { return a.showsAccess(e.sends.Method, e.sends.Route, rule.actor) })
	})
}

// accessAnswer finds what the run's own request to a route got as an actor, or stands in for it.
func (j *judgement) accessAnswer(method, path, actor string) *reading {
	for _, a := range j.access {
		if a.showsAccess(method, path, actor) {
			return a
		}
	}
	why := fmt.Sprintf("the run made no such request as %s", cmp.Or(actor, "the default actor"))
	return &reading{Answer: Answer{Request: Request{Method: method, As: actor, Target: path}, Route: method + " " + path, Unreached: why}}
}

func (j *judgement) accessRules(e entry) {
	for _, rule := range e.access {
		a := j.accessAnswer(e.sends.Method, e.sends.Route, rule.actor)
		// The record's id may differ in each run, and the check is yet the same.
		named := &reading{Answer: Answer{Request: Request{Method: e.sends.Method, As: rule.actor, Target: e.sends.Route}, Route: a.Route}}
		j.record(named, e.origin(rule.node), rule.identity(), rule.judge(a.Answer).about("access"))
	}
}

func (r accessRule) identity() string { return "access " + strings.Join(r.wanted, " ") }

func (r accessRule) judge(a Answer) checkResult {
	got := fmt.Sprint(a.Status) + a.redirection()
	switch {
	case !a.reached():
		return unchecked("%s", cmp.Or(a.Unreached, "there was no answer"))
	case r.wanted[0] != Allowed && r.wanted[0] != Refused:
		return verdict(allows(r.wanted, a.Status), strings.Join(r.wanted, " or "), got)
	case a.Admission() == "":
		return unchecked("the answer, %s, shows neither that the request was allowed nor that it was refused", got)
	default:
		return verdict(a.Admission() == r.wanted[0], "it to be "+r.wanted[0], got)
	}
}

// Admission is Allowed or Refused, and empty for an answer that shows neither, such as a 422.
func (a Answer) Admission() string {
	switch {
	case !a.reached():
		return ""
	case a.Accepted:
		return Allowed
	case a.AskedForLogin, a.Status == http.StatusUnauthorized, a.Status == http.StatusForbidden, a.Status == http.StatusNotFound:
		return Refused
	default:
		return ""
	}
}
