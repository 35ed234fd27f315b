package repro

import (
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"reprobe/engine/scenario"
)

// boundary is also written in the helpers.
const boundary = "reprobe-form-boundary"

// request writes the commands that send one step, with the headers of its actor.
func (w *writer) request(step scenario.Step, actorsHeaders map[string]string, options ...string) {
	uses := slices.Concat(step.Uses(), scenario.Step{Headers: actorsHeaders}.Uses())
	if len(uses) > 0 {
		w.line(append([]string{"need"}, prefixed("", slices.Compact(slices.Sorted(slices.Values(uses))))...)...)
	}
	owner := step.Actor() + "."
	headers := map[string]string{}
	for _, set := range []map[string]string{actorsHeaders, step.Headers} {
		for name, value := range set {
			headers[http.CanonicalHeaderKey(name)] = value
		}
	}
	addHeaders := func(headers map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(headers)) {
			w.line("header", quote(name), w.text(headers[name], asText, owner+name).word())
		}
	}
	w.line("as", quote(step.Actor()))
	if step.Page != "" {
		addHeaders(actorsHeaders)
		w.line(append([]string{"open_page", w.target(step.Page, owner).word()}, options...)...)
	}
	if kind, body := w.body(step, owner); kind != "" {
		w.line("header Content-Type", quote(kind))
		w.line(body.commands(), "| body")
	}
	addHeaders(headers)
	w.line("send", quote(step.Method), w.target(step.Route, owner).word())
}

func (w *writer) target(route, owner string) template {
	if found := placeholder.FindString(route); found == route {
		return w.text(route, asLink, "")
	}
	path, query, hasQuery := strings.Cut(route, "?")
	target := w.text(escapeOdd(path), asPath, owner+"path")
	if hasQuery {
		separator := "?"
		for pair := range strings.SplitSeq(query, "&") {
			name, _, _ := strings.Cut(pair, "=")
			target, separator = slices.Concat(target, literal(separator), w.text(escapeOdd(pair), asQuery, owner+name)), "&"
		}
	}
	return target
}

// escapeOdd escapes what curl would refuse, or would not send.
func escapeOdd(target string) string {
	var escaped strings.Builder
	for _, c := range []byte(target) {
		if c <= ' ' || c > '~' || c == '#' {
			escaped.WriteString(strings.ReplaceAll(url.QueryEscape(string([]byte{c})), "+", "%20"))
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

func (w *writer) body(step scenario.Step, owner string) (contentType string, body template) {
	switch {
	case step.SendText != "":
		return "application/json", w.text(step.SendText, asText, owner+"body")
	case step.Send != nil:
		return "application/json", w.json(step.Send, owner+"body")
	case len(step.SendFiles) > 0:
		return "multipart/form-data; boundary=" + boundary, w.multipart(step, owner)
	case len(step.SendForm) > 0:
		separator := ""
		eachField(step, func(name, value string) {
			body, separator = slices.Concat(body, literal(separator+url.QueryEscape(name)+"="), w.text(value, asForm, owner+name)), "&"
		})
		return "application/x-www-form-urlencoded", slices.Concat(hiddenFields(step, "form"), body)
	case step.Page != "" && step.Method != http.MethodGet:
		return "application/x-www-form-urlencoded", hiddenFields(step, "form")
	}
	return "", nil
}

func (w *writer) multipart(step scenario.Step, owner string) template {
	body := hiddenFields(step, "multipart")
	add := func(head string, content template) {
		body = slices.Concat(body, literal("--"+boundary+"\r\nContent-Disposition: "+head+"\r\n\r\n"), content, literal("\r\n"))
	}
	eachField(step, func(name, value string) {
		add(`form-data; name="`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name)+`"`, w.text(value, asText, owner+name))
	})
	for _, name := range slices.Sorted(maps.Keys(step.SendFiles)) {
		file := step.SendFiles[name]
		add(multipart.FileContentDisposition(name, file.Name)+"\r\nContent-Type: "+file.Type, literal(string(file.Content)))
	}
	return append(body, literal("--"+boundary+"--\r\n")...)
}

func eachField(step scenario.Step, visit func(name, value string)) {
	for _, name := range slices.Sorted(maps.Keys(step.SendForm)) {
		items, isList := step.SendForm[name].([]any)
		if !isList {
			items = []any{step.SendForm[name]}
		}
		for _, item := range items {
			visit(name, scenario.Text(item))
		}
	}
}

// hiddenFields are those of the step's page, but for the ones that the step gives itself.
func hiddenFields(step scenario.Step, encoding string) template {
	if step.Page == "" {
		return nil
	}
	return template{
		{command: strings.Join(append([]string{"hidden_fields", encoding}, prefixed("", slices.Sorted(maps.Keys(step.SendForm)))...), " ")},
	}
}
