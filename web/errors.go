package web

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/web/api"
)

const wrongKeyAdvice = "This project's secret was stored under another key than the server has. " +
	"An admin must put the old secret.key back, or replace the secret in the project's settings."

// handleError turns what a handler returned into a page, or into JSON for a program.
func (s *Server) handleError(err error, c echo.Context) {
	status, body := explain(err)
	if status >= http.StatusInternalServerError && contextOf(c).Err() == nil {
		s.log.Error("request failed", "method", c.Request().Method, "route", c.Path(), "error", err)
	}
	if c.Response().Committed {
		return
	}
	if wantsJSON(c) {
		err = c.JSON(status, body)
	} else {
		if userOf(c) == nil && status == http.StatusNotFound {
			// Only for the page's frame, which can do without.
			_ = s.identify(c)
		}
		err = render(c, status, errorPage(status, body.Error))
	}
	if err != nil {
		s.log.Debug("answer not sent", "error", err)
	}
}

func explain(err error) (int, api.Error) {
	if refused, ok := errors.AsType[*store.Invalid](err); ok {
		return http.StatusUnprocessableEntity, api.Error{Error: refused.Message, Field: refused.Field}
	}
	if tooBig, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, api.Error{Error: fmt.Sprintf("The request is larger than %d MB.", tooBig.Limit>>20)}
	}
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, echo.ErrNotFound) {
		return http.StatusNotFound, api.Error{Error: "There is nothing at this address. It may have been deleted."}
	}
	if errors.Is(err, store.ErrWrongKey) {
		return http.StatusServiceUnavailable, api.Error{Error: wrongKeyAdvice}
	}
	if known, ok := errors.AsType[*echo.HTTPError](err); ok {
		return known.Code, api.Error{Error: fmt.Sprint(known.Message)}
	}
	return http.StatusInternalServerError, api.Error{Error: "Reprobe failed to answer. The server's log has the cause."}
}

func recoverPanic(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			if fault := recover(); fault != nil {
				err = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
			}
		}()
		return next(c)
	}
}
