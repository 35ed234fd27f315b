package rules

import (
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/nginx"
)

var staticHeaders = rule{
	title:       "The static server sends a Content-Security-Policy and its companion headers",
	explanation: "They keep injected scripts from running, other sites from framing the app, and browsers from guessing a file's type.",
	advice:      "Send Content-Security-Policy, X-Content-Type-Options and X-Frame-Options from the server block, and from each location that has an add_header of its own.",
	check: eachSite(func(site *nginx.Directive) (found []finding) {
		for _, block := range headerBlocks(site) {
			if missing := missingHeaders(block); len(missing) > 0 {
				found = append(found, atDirective(block, "this %s does not send %s%s", block.Name, strings.Join(missing, ", "), overrideNote(block)))
			}
		}
		return append(found, unreadHeaders(site)...)
	}),
	fix: mendEachSite(addHeaders),
}

var securityHeaders = []string{"Content-Security-Policy", "X-Content-Type-Options", "X-Frame-Options"}

var headerValues = map[string]string{
	"Content-Security-Policy": "default-src 'self'; connect-src 'self' https: wss:; img-src 'self' data: https:; style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'self'",
	"X-Content-Type-Options":  "nosniff",
	"X-Frame-Options":         "SAMEORIGIN",
}

func headerLines(names []string) []string {
	var lines []string
	for _, name := range names {
		lines = append(lines, "add_header "+name+` "`+headerValues[name]+`" always;`)
	}
	return lines
}

func (d *draft) assumePolicy() {
	d.assume(
		"The page has no inline script, and loads scripts, styles and fonts from its own origin only; otherwise widen the Content-Security-Policy.",
	)
}

// headerBlocks lists the blocks whose headers a browser gets with the page.
func headerBlocks(site *nginx.Directive) []*nginx.Directive {
	var blocks []*nginx.Directive
	if top := rootLocation(site); top == nil || len(top.Own("add_header")) == 0 {
		blocks = append(blocks, site)
	}
	for _, location := range site.All("location") {
		servesPage := location == rootLocation(site) || location.Arg(-1) == "/" || strings.Contains(location.Arg(-1), "html")
		if servesPage && len(location.Own("add_header")) > 0 {
			blocks = append(blocks, location)
		}
	}
	return blocks
}

func missingHeaders(block *nginx.Directive) []string {
	sent := map[string]string{}
	for _, header := range block.InForce("add_header") {
		sent[strings.ToLower(header.Arg(0))] = header.Arg(1)
	}
	if strings.Contains(sent["content-security-policy"], "frame-ancestors") {
		sent["x-frame-options"] = "by the policy"
	}
	return slices.DeleteFunc(slices.Clone(securityHeaders), func(name string) bool { return sent[strings.ToLower(name)] != "" })
}

// unreadHeaders finds a header whose whole value is a variable, which nginx drops when that is empty,
// and an include in the page's location that is not in the repository, where one add_header would drop them all.
func unreadHeaders(site *nginx.Directive) (found []finding) {
	for _, block := range headerBlocks(site) {
		for _, header := range block.InForce("add_header") {
			needed := slices.ContainsFunc(securityHeaders, func(name string) bool { return strings.EqualFold(name, header.Arg(0)) })
			if needed && strings.HasPrefix(header.Arg(1), "$") && !strings.Contains(header.Arg(1), " ") {
				found = append(found, atDirective(header, "the value of %s is a variable", header.Arg(0)).inDoubt())
			}
		}
	}
	if top := rootLocation(site); top != nil && len(top.Own("add_header")) == 0 {
		for _, include := range top.Own("include") {
			if name := include.Arg(0); !strings.HasSuffix(name, "mime.types") && !strings.HasSuffix(name, "_params") {
				found = append(
					found,
					atDirective(include, "%s is not in the repository, and an add_header in it would drop the server's", name).inDoubt(),
				)
			}
		}
	}
	return found
}

func overrideNote(block *nginx.Directive) string {
	if block.Name == "location" {
		return "; an add_header here drops all those of the server"
	}
	return ""
}

func addHeaders(d *draft, site *nginx.Directive) error {
	for _, block := range headerBlocks(site) {
		missing := missingHeaders(block)
		if len(missing) == 0 {
			continue
		}
		// The first add_header of a block drops those that it inherits, and the owner's own values come before ours.
		var lines []string
		for _, header := range block.Parent.InForce("add_header") {
			at := slices.IndexFunc(missing, func(name string) bool { return strings.EqualFold(name, header.Arg(0)) })
			if at >= 0 || len(block.Own("add_header")) == 0 {
				lines = append(lines, d.text(header.File)[header.Start:header.End])
			}
			if at >= 0 {
				missing = slices.Delete(missing, at, at+1)
			}
		}
		if slices.Contains(missing, "Content-Security-Policy") {
			d.assumePolicy()
		}
		d.addToBlock(block, append(lines, headerLines(missing)...)...)
	}
	return nil
}
