package rules

import (
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/nginx"
)

var indexFallback = rule{
	title:       "nginx answers unknown paths with index.html",
	explanation: "Otherwise a reload or a shared link on any page but the first gives a 404.",
	advice:      "End the try_files of `location /` with /index.html.",
	check: eachSite(func(site *nginx.Directive) []finding {
		if fallsBack(site) {
			return nil
		}
		return []finding{atDirective(site, "no try_files for / ends in index.html")}
	}),
	fix: mendEachSite(addFallback),
}

var nginxHealth = rule{
	title:       "nginx has a health path that needs no bundle",
	explanation: "A probe of / gets index.html whatever the state of things, and downloads it every few seconds.",
	advice:      "Add a location such as /health that answers with `return 200`.",
	check: eachSite(func(site *nginx.Directive) []finding {
		if slices.ContainsFunc(site.All("location"), answersHealth) {
			return nil
		}
		return []finding{atDirective(site, "no location such as /health answers by itself with `return 200`")}
	}),
	fix: mendEachSite(addHealthLocation),
}

var nginxLogs = rule{
	title:       "nginx logs to stdout and stderr",
	explanation: "A container's files are lost with it; only its two streams reach the host's logs.",
	check: eachSite(func(site *nginx.Directive) (found []finding) {
		for _, log := range silentLogs(site) {
			found = append(found, atDirective(site, "%s does not go to %s", log, logStreams[log]))
		}
		return found
	}),
	fix: mendEachSite(logToStreams),
}

const (
	fallbackFiles    = "try_files $uri $uri/ /index.html;"
	fallbackLocation = "location / {\n    " + fallbackFiles + "\n}"
	healthLocation   = "location = /health {\n    access_log off;\n    default_type text/plain;\n    return 200 \"ok\\n\";\n}"
)

func fallsBack(site *nginx.Directive) bool {
	block := rootLocation(site)
	if block == nil {
		block = site
	}
	isIndex := func(target string) bool {
		target, _, _ = strings.Cut(strings.TrimSuffix(target, "$is_args$args"), "?")
		return strings.HasSuffix(target, "/index.html") && !strings.Contains(target, "$uri")
	}
	for _, try := range block.Own("try_files") {
		if slices.ContainsFunc(try.Args, isIndex) {
			return true
		}
		for _, named := range site.Own("location") {
			if named.Arg(0) == try.Arg(-1) &&
				slices.ContainsFunc(named.Block, func(d *nginx.Directive) bool { return slices.ContainsFunc(d.Args, isIndex) }) {
				return true
			}
		}
	}
	return slices.ContainsFunc(block.InForce("error_page"), func(page *nginx.Directive) bool {
		return slices.Contains(page.Args, "404") && strings.HasPrefix(page.Arg(-2), "=") && isIndex(page.Arg(-1))
	})
}

func addFallback(d *draft, site *nginx.Directive) error {
	switch top := rootLocation(site); {
	case fallsBack(site):
	case top == nil:
		d.addToBlock(site, "", fallbackLocation)
	case len(top.Own("proxy_pass")) > 0:
		return leave("`location /` at %s:%d passes requests on, and does not serve the app", top.File, top.Line)
	case len(top.Own("try_files")) > 0:
		try := top.Own("try_files")[0]
		d.splice(try.File, try.Start, try.End, fallbackFiles)
	default:
		d.addToBlock(top, fallbackFiles)
	}
	return nil
}

func answersHealth(location *nginx.Directive) bool {
	return isHealthPath(strings.Trim(location.Arg(-1), "^$=")) && (len(location.Own("stub_status")) > 0 ||
		slices.ContainsFunc(location.Own("return"), func(d *nginx.Directive) bool { return strings.HasPrefix(d.Arg(0), "20") }))
}

func addHealthLocation(d *draft, site *nginx.Directive) error {
	if slices.ContainsFunc(site.All("location"), answersHealth) {
		return nil
	}
	location := healthLocation
	if slices.ContainsFunc(site.All("location"), func(l *nginx.Directive) bool { return l.Arg(-1) == "/health" }) {
		location = strings.Replace(location, "/health", "/healthz", 1)
	}
	d.addToBlock(site, "", location)
	return nil
}

var logStreams = map[string]string{"access_log": "/dev/stdout", "error_log": "/dev/stderr"}

func silentLogs(site *nginx.Directive) []string {
	return slices.DeleteFunc([]string{"access_log", "error_log"}, func(log string) bool {
		return slices.ContainsFunc(site.InForce(log), func(d *nginx.Directive) bool {
			target := d.Arg(0)
			return slices.Contains([]string{"/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2"}, target) ||
				target == "stderr" && log == "error_log" || strings.HasPrefix(target, "/proc/") && strings.Contains(target, "/fd/")
		})
	})
}

func logToStreams(d *draft, site *nginx.Directive) error {
	var lines []string
	for _, log := range silentLogs(site) {
		line := log + " " + logStreams[log] + ";"
		if own := site.Own(log); len(own) > 0 && own[0].Arg(0) == "off" {
			d.splice(own[0].File, own[0].Start, own[0].End, line)
		} else {
			lines = append(lines, line)
		}
	}
	if len(lines) > 0 {
		d.addToBlock(site, lines...)
	}
	return nil
}
