package value

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTemplates(t *testing.T) {
	for _, written := range []string{"/café/:id.json", "/café/{id}.json/", "/caf%C3%A9/<int:id>.json"} {
		template := ParseTemplate(written)
		params, fits := template.Match("/caf%C3%A9/a%2Fb.json")
		assert.True(t, fits && template.MayMatch("/caf%C3%A9/a%2Fb.json"), written)
		assert.Equal(t, map[string]string{"id": "a/b"}, params)
		_, fits = template.Match("/caf%C3%A9/a/b.json")
		assert.False(t, fits)
	}
	assert.Empty(t, ParseTemplate("/jobs:batch").Names)
	assert.Equal(t, ParseTemplate("/a/{x}/").Shape(), ParseTemplate("/a/:y").Shape())
}

func TestAContrastShowsTheDifference(t *testing.T) {
	long := strings.Repeat("tea ", 40)
	order := func(total any) any {
		return map[string]any{"lines": []any{map[string]any{"note": long, "total": total}}}
	}
	for want, pair := range map[string][2]any{
		`expected "5\u00a0kg", got "5 kg"`:           {"5\u00a0kg", "5 kg"},
		`expected "Zoe\u0308", got "Zoë"`:            {"Zoe\u0308", "Zoë"},
		`expected "…hot", got "…cold"`:               {long + "hot", long + "cold"},
		`at lines[0].total, expected "8", got null`:  {order("8"), order(nil)},
		`at pin, expected no such field, got string`: {map[string]any{}, map[string]any{"pin": long}},
		`at pin, expected true, but it is absent`:    {map[string]any{"pin": true}, order(nil)},
		`expected a list of 1, got one of 2`:         {[]any{long}, []any{long, long}},
	} {
		assert.Equal(t, want, Contrast(pair[0], pair[1]))
	}
}

func TestShorteningNeverLeavesHalfAWord(t *testing.T) {
	assert.Equal(t, `{"key":"…`, Show(map[string]any{"key": strings.Repeat("s", 200)}))
}

func TestANumberTooLargeToCompareIsNoPass(t *testing.T) {
	huge, err := Decode([]byte("1e99999999"))
	require.NoError(t, err)
	_, comparable := Number(huge)
	assert.False(t, comparable)

	schema, err := CompileSchema(map[string]any{"maximum": 1})
	require.NoError(t, err)
	mismatch, err := schema.Mismatch(huge)
	assert.True(t, mismatch != "" || err != nil)
}

// FuzzPath checks that the path written for a key finds that key, and that no path panics.
func FuzzPath(f *testing.F) {
	for _, key := range []string{"a", "a.b", "0", `"]`, "$..a[?@ > 1]"} {
		f.Add(key)
	}
	f.Fuzz(func(t *testing.T, key string) {
		key = strings.ToValidUTF8(key, "")
		document := map[string]any{key: true, key + "'": false}
		if path, err := ParsePath(key); err == nil {
			path.Select(document, "")
		}
		if path, err := ParsePath(Field("", key)); err == nil {
			require.Equal(t, []Found{{Field("", key), true}}, path.Select(document, ""))
		}
		ParseTemplate(key).Fill(nil)
	})
}
