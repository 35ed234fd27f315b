package ui

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/a-h/templ"

	"reprobe/web/static"
)

var iconShapes = sync.OnceValues(func() (shapes map[string]string, err error) {
	err = json.Unmarshal(static.Icons, &shapes)
	return shapes, err
})

// Icon draws one of web/static/bundle/icons.txt, and nothing for "". It is
// hidden from screen readers, so put a word beside it.
func Icon(name string) templ.Component {
	if name == "" {
		return templ.NopComponent
	}
	shapes, err := iconShapes()
	if err == nil && shapes[name] == "" {
		err = fmt.Errorf("no icon is named %q: add it to web/static/bundle/icons.txt", name)
	}
	return templ.Raw(`<svg class="icon icon-`+name+`" viewBox="0 0 24 24" aria-hidden="true">`+shapes[name]+`</svg>`, err)
}
