package rules

import (
	"encoding/json"
	"slices"
	"strings"

	"reprobe/engine/textfile"
)

// packageRanges are the versions that fixes are written for. All run on Node 18 and later.
var packageRanges = map[string]string{
	"helmet":             "^8.0.0",
	"express-rate-limit": "^7.5.0",
	"pino":               "^9.5.0",
	"prom-client":        "^15.1.0",
}

// needPackage adds a package to the app's dependencies.
func (d *draft) needPackage(name string) error {
	if d.dependsOn(name) {
		return nil
	}
	if wanted := name + "@" + packageRanges[name]; !slices.Contains(d.packages, wanted) {
		d.packages = append(d.packages, wanted)
	}
	return d.setInManifest("dependencies", name, packageRanges[name])
}

// needEnv lists a key that the fix reads in .env.example.
func (d *draft) needEnv(key envKey) {
	if !slices.ContainsFunc(d.env, func(known envKey) bool { return known.name == key.name }) {
		d.env = append(d.env, key)
	}
	if name, listed, _ := d.exampleKeys(); !listed[key.name] {
		d.appendLines(name, key.name+"="+key.example)
	}
}

// setInManifest sets one string in a section of package.json, and leaves the rest as it was typed.
func (d *draft) setInManifest(section, key, value string) error {
	if d.manifestErr != nil {
		return d.manifestErr
	}
	name := d.manifestPath()
	member := quoteJSON(key) + ": " + quoteJSON(value)
	switch holder := d.manifest.Get(section); {
	case holder == nil:
		d.addMember(d.manifest, section, quoteJSON(section)+": {\n"+d.indentUnit()+member+"\n}", false)
	case holder.Kind != textfile.Object:
		return leave("%q in %s is not an object", section, name)
	case holder.Get(key) != nil:
		d.splice(name, holder.Get(key).Start, holder.Get(key).End, quoteJSON(value))
	default:
		d.addMember(holder, key, member, section == "dependencies")
	}
	return nil
}

func (d *draft) addMember(object *textfile.Node, key, member string, sorted bool) {
	name := d.manifestPath()
	text := d.text(name)
	_, outer := lineStart(text, object.Start)
	inner := outer + d.indentUnit()
	if len(object.Items) == 0 {
		d.splice(name, object.Start, object.End, "{"+indented("\n"+member, inner)+"\n"+outer+"}")
		return
	}
	entry := indented("\n"+member, inner)
	if !strings.Contains(text[object.Start:object.End], "\n") {
		entry = " " + strings.ReplaceAll(strings.ReplaceAll(member, "\n"+d.indentUnit(), " "), "\n", " ")
	}
	before := len(object.Items)
	for sorted && before > 0 && object.Items[before-1].Key > key {
		before--
	}
	if before == 0 {
		d.splice(name, object.Start+1, object.Start+1, entry+",")
	} else {
		d.splice(name, object.Items[before-1].End, object.Items[before-1].End, ","+entry)
	}
}

func (d *draft) indentUnit() string {
	if len(d.manifest.Items) > 0 {
		if _, indent := lineStart(d.text(d.manifestPath()), d.manifest.Items[0].Start); indent != "" {
			return indent
		}
	}
	return "  "
}

func quoteJSON(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Strings and lists of them always encode.
	return strings.TrimSpace(out.String())
}
