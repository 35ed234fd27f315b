package routes

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	linkedPage = `<A HREF=/a?x=1&amp;y=2#top></a><a href="#"></a><a href="mailto:a@b.c"></a><!-- <a href="/old"> -->
<script>"<a href='/script'>"</script><a href="/users/:id"></a><form method=post action="/save"></form>
<base href="/app/"><a href="b"></a><a href="b"></a>`
	linkedJSON = `{"file": "/etc/hosts", "next": "/items?page=2", "imageUrl": "/a.png", "users": "http://localhost/users/",
"_links": [{"href": "/items/1", "method": "delete"}, {"href": "/items/{id}"}, {"href": "/last"}, {"hr`
)

func TestLinks(t *testing.T) {
	assert.Equal(t, []Link{{"GET", "/a?x=1&y=2"}, {"POST", "/save"}, {"GET", "/app/b"}}, Links("text/html; charset=utf-8", []byte(linkedPage)))
	assert.Equal(t, []Link{{"GET", "/items?page=2"}, {"GET", "http://localhost/users/"}, {"DELETE", "/items/1"}, {"GET", "/last"}},
		Links("application/hal+json", []byte(linkedJSON)))
	assert.Empty(t, Links("text/plain", []byte(linkedPage)))
}

func FuzzLinks(f *testing.F) {
	f.Add([]byte(linkedPage))
	f.Add([]byte(linkedJSON))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, link := range Links("", body) {
			assert.NotEmpty(t, link.Method)
			assert.NotEmpty(t, link.Target)
		}
	})
}
