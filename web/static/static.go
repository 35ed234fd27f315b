// Package static embeds the dashboard's styles, scripts, fonts and icons.
// The vendor folder is written by `npm run build`.
package static

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

//go:embed css img js vendor
var embedded embed.FS

// Stylesheet names the one sheet that every file in css is joined into.
const Stylesheet = "css/all.css"

// Icons is a JSON object from an icon's name to its SVG shapes.
//
//go:embed vendor/icons.json
var Icons []byte

type asset struct {
	plain   []byte
	gzipped func() []byte
}

type collection struct {
	// version is one hash over all files, so that they can import each other by relative path.
	version string
	assets  map[string]asset
}

var load = sync.OnceValue(func() collection {
	assets, hash := map[string]asset{}, sha256.New()
	var styles []byte
	names, _ := fs.Glob(embedded, "*/*") // The pattern is valid.
	for _, name := range names {
		content, err := embedded.ReadFile(name)
		if err != nil {
			panic(err)
		}
		hash.Write([]byte(name))
		hash.Write(content)
		if path.Ext(name) == ".css" {
			styles = append(styles, content...)
		} else {
			assets[name] = newAsset(content)
		}
	}
	assets[Stylesheet] = newAsset(styles)
	return collection{hex.EncodeToString(hash.Sum(nil)[:6]), assets}
})

func newAsset(content []byte) asset {
	return asset{content, sync.OnceValue(func() []byte {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(content) // A bytes.Buffer cannot fail.
		_ = w.Close()
		return packed.Bytes()
	})}
}

// Path gives the content-hashed address of a file, below the dashboard's base path.
func Path(name string) string { return "/static/" + load().version + "/" + name }

// Handler serves the addresses that Path gives, with "/static/" stripped.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	version, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	file, found := load().assets[name]
	if !found {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	// During an upgrade another server's page may ask for its own version.
	header.Set("Cache-Control", "no-store")
	if version == load().version {
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	header.Set("Vary", "Accept-Encoding")
	content := file.plain
	if path.Ext(name) != ".woff2" && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Encoding", "gzip")
		content = file.gzipped()
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
