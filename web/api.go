package web

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"
	"go.yaml.in/yaml/v4"

	"reprobe/web/ui"
)

//go:embed openapi.yaml
var openAPISource []byte

// apiDocument describes the API, at the address under which it was asked for.
func apiDocument(c echo.Context) error {
	var document map[string]any
	if err := yaml.Unmarshal(openAPISource, &document); err != nil {
		return err
	}
	document["servers"] = []map[string]any{{"url": ui.URL(contextOf(c), "/api/v1")}}
	return c.JSON(http.StatusOK, document)
}

// apiList is one page of a list. Next is the cursor of the page that follows, if one does.
type apiList[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next"`
}

// readJSON reads the request's body, which may be empty. A misspelt key is
// refused when strict, since it would otherwise be dropped in silence.
func readJSON(c echo.Context, into any, strict bool) error {
	body, err := io.ReadAll(c.Request().Body)
	if err != nil {
		return err
	}
	if err := checkJSONSize(body); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	if strict {
		decoder.DisallowUnknownFields()
	}
	err = decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return echo.NewHTTPError(http.StatusBadRequest, "The body cannot have a JSON "+mismatch.Value+" at ."+mismatch.Field)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return echo.NewHTTPError(http.StatusBadRequest, "The body is not the JSON that was expected: "+strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}
