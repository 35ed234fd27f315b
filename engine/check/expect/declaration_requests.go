package expect

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

const maxRequestsPerDeclaration = 200

// choice is the values that one parameter takes in turn. Each is a list, since
// a query may repeat a name or leave it out.
type choice struct {
	at     *node
	inPath bool
	values [][]string
}

func (p *parser) choices(n *node, inPath bool) []choice {
	var choices []choice
	for _, member := range p.Members(n) {
		c := choice{at: member, inPath: inPath}
		for _, item := range textfile.Each(member) {
			var texts []string
			switch {
			case inPath:
				if texts = []string{p.urlValue(item)}; item.Text == "" || item.Text == "." || item.Text == ".." {
					p.Failf(item, "%q cannot be the value of a path parameter", item.Text)
				}
			case item.Kind != textfile.Null:
				for _, repeated := range textfile.Each(item) {
					texts = append(texts, p.urlValue(repeated))
				}
			}
			c.values = append(c.values, texts)
		}
		if c.values == nil {
			p.Failf(member, "%q is an empty list, so no request would be made", member.Key)
		}
		choices = append(choices, c)
	}
	return choices
}

// urlValue is sent as it was typed, but for a number with an exponent, which few apps would read.
func (p *parser) urlValue(n *node) string {
	if number, ok := value.Number(n.Value()); ok && strings.ContainsAny(n.Text, "eE") {
		return value.Digits(number)
	}
	return p.Text(n)
}

// expand makes one request for each combination of values.
func (p *parser) expand(d *Declaration, ask *asking) {
	path, rawQuery, _ := strings.Cut(ask.route, "?")
	fixed, err := url.ParseQuery(strings.ReplaceAll(rawQuery, ";", "%3B"))
	if err != nil {
		p.Failf(d.node.Get("route"), "the query of this route cannot be read: %v", err)
	}
	d.template, d.hasQuery = value.ParseTemplate(path), len(fixed) > 0
	combinations := 1
	for _, c := range ask.choices {
		d.hasQuery = d.hasQuery || !c.inPath
		combinations = min(combinations*len(c.values), maxRequestsPerDeclaration+1)
		if c.inPath && !slices.Contains(d.template.Names, c.at.Key) {
			p.Failf(c.at, "the route %s has no parameter :%s; what follows the ? in an address goes under \"query\"", path, c.at.Key)
		} else if !c.inPath && fixed.Has(c.at.Key) {
			p.Failf(c.at, `duplicate key %q; it is also in the query of "route"`, c.at.Key)
		}
	}
	if combinations > maxRequestsPerDeclaration {
		p.Failf(d.node, "its lists of values make more than %d requests", maxRequestsPerDeclaration)
		return
	}
	route, _ := d.template.Fill(nil)
	for i := range combinations {
		params, query := combination(ask.choices, i)
		maps.Copy(query, fixed)
		filled, complete := d.template.Fill(params)
		request := d.asks()
		request.Target, request.Route, request.Header = joinTarget(filled, query), route, ask.header
		d.requests = append(d.requests, declaredRequest{request, params, !complete})
		d.keys = append(d.keys, d.key(d.requests[i]))
	}
}

func combination(choices []choice, index int) (map[string]string, url.Values) {
	params, query := map[string]string{}, url.Values{}
	for _, c := range slices.Backward(choices) {
		texts := c.values[index%len(c.values)]
		index /= len(c.values)
		if c.inPath {
			params[c.at.Key] = texts[0]
		} else if texts != nil {
			query[c.at.Key] = texts
		}
	}
	return params, query
}
