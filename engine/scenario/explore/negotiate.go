package explore

import (
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/generate"
)

var otherFormats = []string{"text/csv", "text/html", "application/xml", "text/plain"}

// validators gives, for the header with which a browser asks whether its copy is stale, the one that it echoes.
var validators = [][2]string{{"If-None-Match", "ETag"}, {"If-Modified-Since", "Last-Modified"}}

// negotiations asks for a read in other formats, and as a browser with a copy would, where the app heeds those headers.
func (e *explorer) negotiations(op *operation) (experiments []experiment) {
	if op.role != reads || op.accepted == nil {
		return nil
	}
	send := func(name, value string) {
		experiments = append(experiments, func(c *call) { c.variation = new(generate.HeaderVariation(name, value)) })
	}
	heeds := func(name string) bool {
		isNamed := func(text string) bool { return scenario.PlainName(text) == scenario.PlainName(name) }
		return slices.ContainsFunc(op.draft.Headers.Members, func(f *generate.Field) bool { return isNamed(f.Name) }) ||
			slices.ContainsFunc(strings.Split(strings.Join(op.accepted.Header.Values("Vary"), ","), ","), isNamed)
	}
	for _, format := range otherFormats {
		if heeds("Accept") && !strings.HasPrefix(op.accepted.Header.Get("Content-Type"), format) {
			send("Accept", format)
		}
	}
	// A library may read the header unseen.
	if !heeds("Accept") && !op.accepted.IsHTML() {
		send("Accept", "text/csv, application/xml, text/plain")
	}
	for _, pair := range validators {
		if heeds(pair[0]) && op.accepted.Header.Get(pair[1]) != "" {
			send(pair[0], op.accepted.Header.Get(pair[1]))
		}
	}
	return experiments
}
