package generate

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"strings"

	"reprobe/engine/scenario"
)

// file makes a small upload of the kind that a media type, an extension or the field's name asks for.
func file(name, format string) scenario.File {
	wants := func(words ...string) bool {
		return scenario.FindWord(strings.TrimSpace(format), words...) != "" || format == "" && scenario.FindWord(name, words...) != ""
	}
	var picture bytes.Buffer
	square := image.NewGray(image.Rect(0, 0, 16, 16))
	switch {
	case wants("csv"):
		return scenario.File{Name: "sample.csv", Type: "text/csv", Content: []byte("name,value\nsample,1\n")}
	case wants("json"):
		return scenario.File{Name: "sample.json", Type: "application/json", Content: []byte("{}\n")}
	case wants("pdf"):
		return scenario.File{Name: "sample.pdf", Type: "application/pdf", Content: []byte("%PDF-1.4\n%%EOF\n")}
	case wants("txt", "text"):
		return scenario.File{Name: "sample.txt", Type: "text/plain", Content: []byte("A few plain words.\n")}
	case wants("jpeg", "jpg"):
		_ = jpeg.Encode(&picture, square, nil) // To memory, which cannot fail.
		return scenario.File{Name: "sample.jpg", Type: "image/jpeg", Content: picture.Bytes()}
	default:
		_ = png.Encode(&picture, square)
		return scenario.File{Name: "sample.png", Type: "image/png", Content: picture.Bytes()}
	}
}
