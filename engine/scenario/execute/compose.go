package execute

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"slices"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/page"
)

// pageValues is what a browser would take from a page into the request that follows it.
type pageValues struct {
	hidden map[string]string
	token  string
}

func (s *Session) openPage(ctx context.Context, c *client, target string) pageValues {
	if target == "" {
		return pageValues{}
	}
	x := &Exchange{Step: scenario.Get("", target), Sent: scenario.Get("", target), Transcript: s.transcript}
	if s.fire(ctx, x, c, pageValues{}); x.Died || x.Hung {
		s.stop()
	}
	if document, isJSON := scenario.ParseJSON(x.Body); isJSON {
		object, _ := document.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if page.IsTokenName(key) || key == "token" {
				return pageValues{token: scenario.Text(object[key])}
			}
		}
	}
	p := page.Parse(x.Body)
	// The other hidden fields of a form are the step's to give, or to leave out. A declared login cannot know them.
	maps.DeleteFunc(p.Hidden, func(name, _ string) bool { return !c.loggingIn && !page.IsTokenName(name) })
	return pageValues{hidden: p.Hidden, token: p.Token}
}

// tokenCookies gives the header in which scripts send back each cookie that holds a CSRF token.
var tokenCookies = map[string]string{"csrftoken": "X-CSRFToken", "XSRF-TOKEN": "X-XSRF-TOKEN", "csrf_access_token": "X-CSRF-TOKEN"}

func (s *Session) compose(sent scenario.Step, c *client, form pageValues) (http.Header, []byte) {
	header := http.Header{"Accept": {"*/*"}, "User-Agent": {"reprobe"}}
	kind, body := encode(sent, form.hidden)
	if kind != "" {
		header.Set("Content-Type", kind)
	}
	if form.token != "" {
		header.Set("X-CSRF-Token", form.token)
		header.Set("CSRF-Token", form.token)
	}
	for cookie, name := range tokenCookies {
		if token, err := url.PathUnescape(c.cookies[cookie]); err == nil && token != "" && !sent.HasSafeMethod() {
			header.Set(name, token)
		}
	}
	for _, headers := range []map[string]string{s.executor.options.Headers, c.headers, sent.Headers} {
		for name, value := range headers {
			header.Set(name, value)
		}
	}
	c.sendCookies(header)
	return header, body
}

// Encode gives the Content-Type and the body that a step sends.
func Encode(step scenario.Step) (contentType string, body []byte) { return encode(step, nil) }

func encode(step scenario.Step, hidden map[string]string) (contentType string, body []byte) {
	switch {
	case step.SendText != "":
		return "application/json", []byte(step.SendText)
	case step.Send != nil:
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(step.Send) // A step holds nothing but JSON values.
		return "application/json", bytes.TrimSpace(text.Bytes())
	case len(step.SendFiles) > 0:
		return encodeMultipart(formValues(step, hidden), step.SendFiles)
	case len(step.SendForm)+len(hidden) > 0:
		return "application/x-www-form-urlencoded", []byte(formValues(step, hidden).Encode())
	default:
		return "", nil
	}
}

func formValues(step scenario.Step, hidden map[string]string) url.Values {
	values := url.Values{}
	for name, value := range hidden {
		values.Set(name, value)
	}
	for name, value := range step.SendForm {
		values.Del(name)
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			values.Add(name, scenario.Text(item))
		}
	}
	return values
}

// encodeMultipart writes to memory, which cannot fail.
func encodeMultipart(values url.Values, files map[string]scenario.File) (string, []byte) {
	var body bytes.Buffer
	writer := multipart.NewWriter(&body)
	_ = writer.SetBoundary("reprobe-form-boundary")
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, value := range values[name] {
			_ = writer.WriteField(name, value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		part, _ := writer.CreatePart(textproto.MIMEHeader{
			"Content-Disposition": {multipart.FileContentDisposition(name, files[name].Name)}, "Content-Type": {files[name].Type},
		})
		_, _ = part.Write(files[name].Content)
	}
	_ = writer.Close()
	return writer.FormDataContentType(), body.Bytes()
}
