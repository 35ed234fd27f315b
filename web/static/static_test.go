package static

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func get(path, encoding string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("Accept-Encoding", encoding)
	http.StripPrefix("/static/", Handler()).ServeHTTP(response, request)
	return response
}

func TestOnlyTheCurrentVersionIsCached(t *testing.T) {
	assert.Contains(t, get(Path("js/app.js"), "").Header().Get("Cache-Control"), "immutable")
	assert.Equal(t, "no-store", get("/static/0123/js/app.js", "").Header().Get("Cache-Control"))
	assert.Equal(t, http.StatusNotFound, get(Path("js/absent.js"), "").Code)
}

func TestTextIsCompressedForThoseWhoAsk(t *testing.T) {
	response := get(Path(Stylesheet), "gzip, br")
	assert.Contains(t, response.Header().Get("Content-Type"), "text/css")
	reader, err := gzip.NewReader(response.Body)
	require.NoError(t, err)
	unpacked, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, get(Path(Stylesheet), "").Body.String(), string(unpacked))
}

func TestGreenIsUsedByTheHealthyVerdictAlone(t *testing.T) {
	uses := regexp.MustCompile(`.*var\(--healthy\).*`).FindAllString(get(Path(Stylesheet), "").Body.String(), -1)
	require.Len(t, uses, 1)
	assert.True(t, strings.HasPrefix(strings.TrimSpace(uses[0]), ".tone-healthy {"))
}
