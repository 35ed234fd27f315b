package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"
)

// A few bytes of JSON, such as {}, can decode to hundreds, so a body's size does not bound its cost.
const (
	maxJSONItems  = 250_000
	maxJSONTokens = 3_000_000
)

// checkJSONSize counts a body's parts without keeping them. It leaves a fault of syntax to the decoding.
func checkJSONSize(body []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	inList, items := []bool{false}, 0
	for range maxJSONTokens {
		token, err := decoder.Token()
		switch {
		case err != nil:
			return nil //nolint:nilerr // It is the end, or a fault that the decoding reports.
		case token == json.Delim(']') || token == json.Delim('}'):
			inList = inList[:len(inList)-1]
			continue
		case inList[len(inList)-1]:
			items++
		}
		if items > maxJSONItems {
			return echo.NewHTTPError(http.StatusRequestEntityTooLarge, fmt.Sprintf("The body's lists have more than %d items in all.", maxJSONItems))
		}
		if token == json.Delim('[') || token == json.Delim('{') {
			inList = append(inList, token == json.Delim('['))
		}
	}
	return echo.NewHTTPError(http.StatusRequestEntityTooLarge, fmt.Sprintf("The body has more than %d keys and values.", maxJSONTokens))
}
