// Package value compares and describes decoded JSON, with numbers kept exact.
package value

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// decimal bounds the exponent, since 1e999999 would take long to write out.
var decimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)

// Decode reads one JSON value, with json.Number for its numbers.
func Decode(data []byte) (any, error) {
	return jsonschema.UnmarshalJSON(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
}

// ParseNumber reads a decimal number exactly.
func ParseNumber(text string) (*big.Rat, bool) {
	if len(text) > 10_000 || !decimal.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// Number gives v as a number, if it is one.
func Number(v any) (*big.Rat, bool) {
	switch v := v.(type) {
	case json.Number:
		return ParseNumber(string(v))
	case *big.Rat:
		return v, true
	default:
		return nil, false
	}
}

// Equal compares deeply. 1 equals 1.0, and neither equals "1".
func Equal(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	}
	if x, ok := Number(a); ok {
		y, ok := Number(b)
		return ok && x.Cmp(y) == 0
	}
	return a == b
}

// Type names v's JSON type.
func Type(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case json.Number, *big.Rat:
		return "number"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	default:
		return "string"
	}
}

// Digits writes a number in decimal, rounded if it is no integer.
func Digits(n *big.Rat) string {
	if n.IsInt() {
		return n.Num().String()
	}
	nearest, _ := n.Float64()
	return strconv.FormatFloat(nearest, 'f', -1, 64)
}

// JSON writes v on one line, with the keys of objects sorted.
func JSON(v any) string {
	if n, ok := v.(*big.Rat); ok {
		return Digits(n)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // What was decoded from JSON always encodes.
	return strings.TrimSpace(out.String())
}
