package expect

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

var (
	methods = []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}
	// looseRef also finds a placeholder that was typed with spaces.
	looseRef    = regexp.MustCompile(`\{\{\s*([\w.-]+)\s*\}\}`)
	captureName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
	openSegment = regexp.MustCompile(`/(:[A-Za-z_]\w*|\{\w+\})(/|$)`)
	// reservedNames mean something else in an expression.
	reservedNames = []string{"sent", "body", "query", "params", "item"}
)

// stepFields are the keys that a step shares with a declaration of its own.
func (p *parser) stepFields(d *Declaration, ask *asking) textfile.Fields {
	return textfile.Fields{
		"as":              func(n *node) { d.sends.As = p.actor(n, p.Text(n)) },
		"route":           func(n *node) { ask.route = p.route(d, n) },
		"method":          func(n *node) { p.method(d, n, p.Text(n)) },
		"params":          func(n *node) { ask.choices = append(ask.choices, p.choices(n, true)...) },
		"query":           func(n *node) { ask.choices = append(ask.choices, p.choices(n, false)...) },
		"headers":         func(n *node) { ask.header = p.requestHeader(n) },
		"send":            func(n *node) { p.send(d, n) },
		"sendForm":        func(n *node) { d.sends.SendForm = p.form(n) },
		"sendFiles":       func(n *node) { d.sends.SendFiles = p.files(n) },
		"sendText":        func(n *node) { d.sends.SendText = p.Text(n) },
		"page":            func(n *node) { d.sends.Page = p.path(n, p.Text(n)) },
		"capture":         func(n *node) { d.sends.Capture = p.captures(n) },
		"status":          func(n *node) { d.statuses = p.statuses(n) },
		"responseHeaders": func(n *node) { d.checks = append(d.checks, p.headerChecks(n)...) },
		"body":            func(n *node) { d.checks = append(d.checks, p.bodyChecks(n)...) },
		"json":            func(n *node) { d.checks = append(d.checks, p.jsonChecks(n)...) },
		"note":            func(n *node) { p.Text(n) },
	}
}

func (p *parser) actor(n *node, name string) string {
	if name = strings.TrimSpace(name); name == "" {
		p.Failf(n, `name an actor: anonymous, user, other, or one under "actors" in config.yaml`)
	}
	return name
}

func (p *parser) method(d *Declaration, n *node, typed string) {
	method := strings.ToUpper(strings.TrimSpace(typed))
	switch {
	case !slices.Contains(methods, method):
		p.Failf(n, "%q is no method; the methods are %s", typed, strings.Join(methods, ", "))
	case d.sends.Method != "" && d.sends.Method != method:
		p.Failf(n, `"method" and "route" name different methods`)
	}
	d.sends.Method = method
}

func (p *parser) route(d *Declaration, n *node) string {
	route := strings.TrimSpace(p.Text(n))
	if method, rest, found := strings.Cut(route, " "); found && !strings.ContainsAny(method, "/{") {
		p.method(d, n, method)
		route = strings.TrimSpace(rest)
	}
	return p.path(n, route)
}

func (p *parser) path(n *node, path string) string {
	isLink := p.names != nil && path != "" && looseRef.FindString(path) == path
	if !isLink && (!strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, "#")) {
		p.Failf(n, `%q must be a path of the app, such as /orders/:id, not %q`, n.Key, path)
	}
	return path
}

// stepTarget gives a step's one path and query, with its placeholders.
func (p *parser) stepTarget(d *Declaration, ask *asking) string {
	target := ask.route
	if ask.choices != nil {
		// Placeholders wait as plain words, which no escaping changes.
		var pairs []string
		hide := func(text string) string {
			return looseRef.ReplaceAllStringFunc(text, func(ref string) string {
				pairs = append(pairs, fmt.Sprintf("placeholder%dend", len(pairs)), ref)
				return pairs[len(pairs)-2]
			})
		}
		ask.route = hide(ask.route)
		for _, c := range ask.choices {
			if len(c.values) > 1 {
				p.Failf(c.at, "a step is one request, so %q takes one value", c.at.Key)
			}
			for i, text := range c.values[0] {
				c.values[0][i] = hide(text)
			}
		}
		if p.expand(d, ask); p.Err != nil {
			return ""
		}
		target, d.requests, d.keys = strings.NewReplacer(pairs...).Replace(d.requests[0].Target), nil, nil
	}
	if path, _, _ := strings.Cut(target, "?"); openSegment.MatchString(path) {
		p.Failf(
			d.node.Get("route"),
			"%s has no value; write one in its place, or {{name}} for what an earlier step captured",
			openSegment.FindStringSubmatch(path)[1],
		)
	}
	return target
}

func (p *parser) send(d *Declaration, n *node) {
	if d.sends.Send = n.Value(); n.Kind == textfile.Null {
		d.sends.SendText = "null"
	}
}

func (p *parser) refuseOddBodies(d *Declaration) {
	given := slices.DeleteFunc(
		[]*node{d.node.Get("send"), d.node.Get("sendText"), d.node.Get("sendForm"), d.node.Get("sendFiles")},
		func(n *node) bool { return n == nil },
	)
	switch {
	case len(given) > 1 && given[0].Key != "sendForm":
		p.Failf(given[1], "a request has one body, so it cannot have both %q and %q", given[0].Key, given[1].Key)
	case len(given) > 0 && d.node.Get("method") == nil && d.sends.Method == http.MethodGet:
		p.Failf(given[0], `%q needs a "method", such as POST`, given[0].Key)
	}
}

func (p *parser) form(n *node) map[string]any {
	form := map[string]any{}
	for _, member := range p.Members(n) {
		if member.Kind != textfile.List {
			form[member.Key] = p.Text(member)
			continue
		}
		texts := []any{}
		for _, item := range member.Items {
			texts = append(texts, p.Text(item))
		}
		form[member.Key] = texts
	}
	return form
}

func (p *parser) files(n *node) map[string]scenario.File {
	files := map[string]scenario.File{}
	for _, member := range p.Members(n) {
		file := scenario.File{Name: member.Key, Type: "application/octet-stream"}
		p.object(member, textfile.Fields{
			"name": func(n *node) { file.Name = p.Text(n) },
			"type": func(n *node) { file.Type = p.Text(n) },
			"base64": func(n *node) {
				var err error
				if file.Content, err = base64.StdEncoding.DecodeString(n.Text); err != nil && n.Kind != textfile.Null {
					p.Failf(n, "the file's content is not base64: %v", err)
				}
			},
		})
		files[member.Key] = file
	}
	return files
}

func (p *parser) captures(n *node) map[string]string {
	captures := map[string]string{}
	for _, member := range p.Members(n) {
		where := strings.TrimSpace(p.Text(member))
		if !captureName.MatchString(member.Key) || slices.Contains(reservedNames, member.Key) {
			p.Failf(member, "%q cannot name a capture; take letters and digits, and none of %s", member.Key, strings.Join(reservedNames, ", "))
		} else if err := validCapture(where); err != nil {
			p.Failf(member, "%q cannot be captured from %q: %v", member.Key, where, err)
		}
		p.collect()
		captures[member.Key] = where
	}
	return captures
}

func validCapture(where string) error {
	switch kind, rest, _ := strings.Cut(where, ":"); kind + ":" {
	case ":":
		return fmt.Errorf("give a path such as id, or $ for the whole answer")
	case scenario.FromHeader:
		return nil
	case scenario.FromLocation, scenario.FromFirstMatch, scenario.FromLastMatch, scenario.FromMail:
		pattern, err := regexp.Compile(rest)
		if err == nil && pattern.NumSubexp() == 0 {
			return fmt.Errorf(`put brackets around the part to keep, as in %s:/orders/(\d+)`, kind)
		}
		return err
	}
	_, err := value.ParsePath(where)
	return err
}
