package launch

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	hostsSetting = regexp.MustCompile(`(?i)(?:allowed|trusted)_?hosts\b[^\n\[]*(?:\[[^\]]*\])?`)
	hostsName    = regexp.MustCompile(`(ALLOWED|TRUSTED)_HOSTS$|^(SITE|BASE|APP|PUBLIC)_(URL|ROOT|DOMAIN)$|^(DOMAIN|SERVER_NAME)$`)
	quotedText   = regexp.MustCompile(`["']([^"'\n]+)["']`)
	hostInText   = regexp.MustCompile(`(?:\w+://)?(?:\*?\.)?([a-z0-9][a-z0-9.-]*)\S*`)
	listenCall   = regexp.MustCompile(`\.listen\s*\(`)
)

// HostNames are those that the app may insist on being called by, the likeliest first. It is empty for an app with no such check.
func (p *Plan) HostNames() []string {
	const most = 6
	var written []string
	checks := false
	for _, v := range p.settings() {
		if hostsName.MatchString(v.name) {
			written, checks = append(written, v.value), checks || strings.HasSuffix(v.name, "_HOSTS")
		}
	}
	for _, file := range slices.Sorted(maps.Keys(p.wanted.sources)) {
		if text := p.wanted.sources[file]; strings.Contains(text, "_HOSTS") || strings.Contains(text, "_hosts") || strings.Contains(text, "edHosts") {
			for _, setting := range hostsSetting.FindAllString(text, -1) {
				checks = true
				for _, quoted := range quotedText.FindAllStringSubmatch(setting, -1) {
					written = append(written, quoted[1])
				}
			}
		}
	}
	if !checks {
		return nil
	}
	names := []string{"localhost"}
	for word := range strings.FieldsFuncSeq(strings.Join(written, " "), func(r rune) bool { return strings.ContainsRune(` ,;"'[]`, r) }) {
		if match := hostInText.FindStringSubmatch(word); match != nil && match[0] == word {
			// A wildcard needs a name under it.
			if strings.HasPrefix(word, "*.") {
				match[1] = "www." + match[1]
			}
			names = append(names, match[1])
		}
	}
	names = distinct(names)
	return names[:min(len(names), most)]
}

// MayOpenSideServer says that the code listens in several places, and takes a port from $PORT.
func (p *Plan) MayOpenSideServer() bool {
	places := 0
	for file, text := range p.wanted.sources {
		if matchesAny(file[strings.LastIndexByte(file, '.')+1:], "*js", "*ts") {
			places += len(listenCall.FindAllString(text, -1))
		}
	}
	return places > 1 && p.wanted.mentions("env.PORT")
}
