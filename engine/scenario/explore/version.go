package explore

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/scenario/generate"
)

var versionHeader = regexp.MustCompile(`(?i)['"]((?:x-)?(?:api|accept)-version|x-version)['"]`)

// tryVersions reads each route again as other versions of the API, where a header chooses among them.
func (e *explorer) tryVersions() {
	var headers [][2]string
	for _, variant := range e.executor.UnrunVariants() {
		version, isVersion := strings.CutPrefix(variant.Label, "version ")
		if isVersion && !slices.Contains(headers, [2]string{"Accept-Version", version}) {
			headers = append(headers, [2]string{"Accept-Version", version})
		}
	}
	if name := e.versionHeaderInSource(); name != "" {
		for _, version := range []string{"1", "2", "3", "v2", "2.0"} {
			headers = append(headers, [2]string{name, version})
		}
	}
	for _, op := range e.where((*operation).isWorthReading) {
		for _, header := range headers {
			variation := generate.HeaderVariation(header[0], header[1])
			e.do(op, &call{as: e.actorFor(op, e.mainActor), varied: true, onlyListed: true, variation: &variation})
		}
	}
}

func (e *explorer) versionHeaderInSource() string {
	if e.plan.Seeds == nil {
		return ""
	}
	for _, text := range e.plan.Seeds() {
		if strings.Contains(text, "-version") || strings.Contains(text, "-Version") {
			if m := versionHeader.FindStringSubmatch(text); m != nil {
				return m[1]
			}
		}
	}
	return ""
}
