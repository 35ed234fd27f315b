// Package textfile reads the files that people type: as JSON or YAML with the
// line of every value, and with errors that name it.
package textfile

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode reads UTF-8, or the UTF-16 that a byte-order mark announces, and ends each line with "\n".
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // It replaces what it cannot read.
	return lineEnds.Replace(string(text))
}
