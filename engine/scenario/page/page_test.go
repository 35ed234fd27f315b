package page_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"reprobe/engine/scenario/page"
)

func TestOnlyAMessageIsAFormsError(t *testing.T) {
	parsed := page.Parse([]byte(`<nav><span class="badge text-bg-danger">0</span></nav>
		<form method="post">
			<p><label>Name <span class="text-danger">*</span></label><input name="name"></p>
			<p><input name="email"><span class="invalid-feedback">That address is taken.</span></p>
			<button class="btn-danger">Delete</button>
		</form>`))
	assert.Equal(t, []page.Error{{Field: "email", Text: "That address is taken."}}, parsed.Errors)
}
