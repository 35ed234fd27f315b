package rules

import (
	"context"
	"path"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/folder"
	"reprobe/engine/audit/rules/internal/nginx"
)

var hasNginx = rule{
	title:       "There is an nginx configuration for the built app",
	explanation: "Vite's own servers are for development; in production a static server must serve the bundle.",
	advice:      "Add an nginx configuration with a server block whose root is the built app.",
	check:       eachSite(func(*nginx.Directive) []finding { return nil }),
	fix: func(d *draft, _ []finding) error {
		d.assumePolicy()
		if slices.ContainsFunc(d.apps, func(other *app) bool { return other.stack == Express && other.dir == d.dir }) {
			d.assume(
				"nginx is deployed with this file, beside the Express app. If Express serves the bundle, the file protects nothing: waive the nginx rules instead.",
			)
		}
		return d.create(d.path("nginx.conf"), newSite)
	},
}

var newSite = `server {
    listen 8080;
    root /usr/share/nginx/html;

    access_log /dev/stdout;
    error_log /dev/stderr;

    ` + indented(strings.Join(headerLines(securityHeaders), "\n"), "    ") + `

    ` + indented(healthLocation, "    ") + `

    ` + indented(fallbackLocation, "    ") + `
}
`

// eachSite makes a checker of a test on one server block.
func eachSite(check func(site *nginx.Directive) []finding) func(context.Context, *app) appResult {
	return func(_ context.Context, a *app) appResult {
		sites, err := a.sites()
		switch {
		case err != nil:
			return cannotTell(err)
		case len(sites) == 0:
			return a.lacks("nginx configuration that serves the built app")
		}
		var result appResult
		for _, site := range sites {
			result.findings = append(result.findings, check(site)...)
		}
		return result
	}
}

// mendEachSite makes a fix of an edit to one server block.
func mendEachSite(mend func(d *draft, site *nginx.Directive) error) func(*draft, []finding) error {
	return func(d *draft, _ []finding) error {
		sites, err := d.sites()
		if err == nil && len(sites) == 0 {
			err = leave("there is no nginx configuration yet")
		}
		for i := 0; err == nil && i < len(sites); i++ {
			err = mend(d, sites[i])
		}
		return err
	}
}

func atDirective(d *nginx.Directive, format string, args ...any) finding {
	return inFile(d.File, d.Line, format, args...)
}

// sites lists the server blocks that serve files: those in the app's folder, or
// else those that lie outside every app.
func (a *app) sites() ([]*nginx.Directive, error) {
	var own, shared []string
	for _, name := range a.files.Paths() {
		if !looksLikeNginx(name) || !a.answersFor(name) || inAny(name, notDeployedDirs) {
			continue
		}
		if folder.Within(a.dir, name) {
			own = append(own, name)
		} else {
			shared = append(shared, name)
		}
	}
	sites, err := a.sitesIn(own, slices.Concat(own, shared))
	if err == nil && len(sites) == 0 {
		return a.sitesIn(shared, shared)
	}
	return sites, err
}

func looksLikeNginx(name string) bool {
	extension := path.Ext(strings.TrimSuffix(strings.TrimSuffix(name, ".template"), ".tmpl"))
	return extension == ".conf" || extension == ".nginx" || extension == ".inc" && strings.Contains(name, "nginx")
}

func (a *app) sitesIn(names, includable []string) ([]*nginx.Directive, error) {
	var roots, sites []*nginx.Directive
	included := map[string]bool{}
	for _, name := range names {
		root, err := a.readNginx(name, includable, included, nil)
		if err == nil {
			roots = append(roots, root)
		} else if text, _ := a.files.Text(name); strings.Contains(name, "nginx") || strings.Contains(text, "location ") {
			// Other programs have .conf files too.
			return nil, err
		}
	}
	for _, root := range roots {
		for _, site := range root.All("server") {
			if !included[root.File] && len(site.All("root"))+len(site.All("try_files"))+len(site.All("alias")) > 0 && !onlyRedirects(site) {
				sites = append(sites, site)
			}
		}
	}
	return sites, nil
}

func onlyRedirects(site *nginx.Directive) bool {
	if top := rootLocation(site); top != nil && len(top.Own("return")) > 0 {
		return true
	}
	return len(site.Own("return")) > 0
}

// readNginx follows includes by the names of their files, since the folders are those of the image.
func (a *app) readNginx(name string, includable []string, included map[string]bool, above []string) (*nginx.Directive, error) {
	text, err := a.files.Text(name)
	if err != nil {
		return nil, err
	}
	root, err := nginx.Parse(name, text)
	if err != nil {
		return nil, err
	}
	above = append(slices.Clip(above), name)
	const deepest = 3
	root.Expand(func(pattern string) (block []*nginx.Directive) {
		for _, other := range includable {
			matched, _ := path.Match(path.Base(pattern), path.Base(other))
			elsewhere := strings.Contains(pattern, "*") && path.Base(path.Dir(pattern)) != "conf.d" &&
				path.Base(path.Dir(pattern)) != path.Base(path.Dir(other))
			if !matched || elsewhere || slices.Contains(above, other) || len(above) > deepest {
				continue
			}
			if inner, failure := a.readNginx(other, includable, included, above); failure == nil {
				included[other], block = true, append(block, inner.Block...)
			}
		}
		return block
	})
	return root, nil
}

func rootLocation(site *nginx.Directive) *nginx.Directive {
	for _, location := range site.Own("location") {
		if location.Arg(-1) == "/" && location.Arg(0) != "=" {
			return location
		}
	}
	return nil
}

// addToBlock puts directives at the end of a block.
func (d *draft) addToBlock(block *nginx.Directive, lines ...string) {
	text := d.text(block.File)
	_, indent := lineStart(text, block.Start)
	end := len(strings.TrimRight(text[:block.End-1], " \t\n"))
	d.splice(block.File, end, block.End-1, indented("\n"+strings.Join(lines, "\n"), indent+"    ")+"\n"+indent)
}
