package launch

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"reprobe/engine/host/service"
	"reprobe/engine/textfile"
)

var (
	publishedPort = regexp.MustCompile(`(\d+)\}?:(\d+)(/tcp)?$`)
	// sideImage is a tool for a service, with that in its name.
	sideImage = regexp.MustCompile(`express|commander|insight|admin|exporter|postgrest|backup`)
)

func (n *needs) readCompose(app folder) {
	for _, f := range app.upward() {
		for _, file := range f.glob("*compose*.y*ml", "docker/*compose*.y*ml") {
			document, _ := textfile.ParseYAML(file, f.read(file)) // One that cannot be read tells nothing.
			for _, entry := range itemsOf(document.Get("services")) {
				image := textAt(entry, "image")
				if name := serviceIn(image); name != "" && !sideImage.MatchString(image) && !matchesAny(file, "*test*", "*prod*") {
					n.readContainer(f.sub(path.Dir(file)), entry, name)
				}
			}
		}
	}
}

func (n *needs) readContainer(f folder, entry *textfile.Node, name string) {
	kind := kindNamed(name)
	for _, port := range itemsOf(entry.Get("ports")) {
		if match := publishedPort.FindStringSubmatch(port.Text); match != nil && (name != service.SMTP || strings.HasPrefix(match[2], "1025")) {
			n.addPort(match[1], kind.name)
		}
	}
	for _, item := range itemsOf(entry.Get("environment")) {
		key, value, listed := strings.Cut(item.Text, "=")
		if item.Key != "" || !listed {
			key, value = item.Key, item.Text
		}
		if !strings.Contains(value, "$") {
			n.readSetting(variable{name: key, value: value}, nil)
		}
	}
	for _, volume := range itemsOf(entry.Get("volumes")) {
		source, target, _ := strings.Cut(cmp.Or(volume.Text, textAt(volume, "source")+":"+textAt(volume, "target")), ":")
		if !strings.HasPrefix(target, "/docker-entrypoint-initdb.d") || path.IsAbs(source) {
			continue
		}
		for _, file := range f.glob(source, path.Join(source, "*")) {
			if f.has(file) {
				n.initScripts[name] = distinct(append(n.initScripts[name], path.Join(f.dir, file)))
			}
		}
	}
}
