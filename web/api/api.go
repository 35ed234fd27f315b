// Package api answers programs, in JSON. The route table of package web says who may
// call each handler, and has checked that before a Call is made.
package api

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"
	"go.yaml.in/yaml/v4"

	"reprobe/store"
)

// Call is one request, with what the server has found out about it.
type Call struct {
	echo.Context
	Store *store.Store
	// User is nil on a route that is open to anyone.
	User *store.User
	// Project and Run are those that the path names, if it does.
	Project *store.Project
	Run     *store.Run
	// Manages says that User is an admin or an owner of Project.
	Manages bool
	// Visible is the projects that the answer may tell of.
	Visible store.Visible
	// Root is the dashboard's address from elsewhere, and ends in BasePath.
	Root, BasePath string
	// DataDir may be no part of a project's source.
	DataDir string
}

func (c *Call) ctx() context.Context { return c.Request().Context() }

// Error is the body of every JSON answer that is no success.
type Error struct {
	Error string `json:"error"`
	Field string `json:"field,omitempty"`
}

//go:embed openapi.yaml
var openAPISource []byte

// Describe describes the API, at the address under which it was asked for.
func Describe(c *Call) error {
	var document map[string]any
	if err := yaml.Unmarshal(openAPISource, &document); err != nil {
		return err
	}
	document["servers"] = []map[string]any{{"url": c.BasePath + "/api/v1"}}
	return c.JSON(http.StatusOK, document)
}

// page is one page of a list. Next is the cursor of the page that follows, if one does.
type page[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next"`
}

// cursor is 0 for the first page.
func (c *Call) cursor() (before int64, err error) {
	if echo.QueryParamsBinder(c).Int64("cursor", &before).BindError() != nil {
		return 0, echo.NewHTTPError(http.StatusBadRequest, "The cursor must be the `next` of an earlier answer.")
	}
	return before, nil
}

// readJSON reads the request's body, which may be empty. A misspelt key is
// refused when strict, since it would otherwise be dropped in silence.
func (c *Call) readJSON(into any, strict bool) error {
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
