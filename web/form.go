package web

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/web/ui"
)

// formState is a form that was refused: what was typed, and what was wrong with it.
// Its zero value is a form that is shown for the first time.
type formState struct {
	typed   url.Values
	refused store.Invalid
}

// input puts back what was typed in a field, with its error. A secret is never put back.
func (f formState) input(in ui.Input) ui.Input {
	if f.typed.Has(in.Name) && in.Type != "password" {
		in.Value = f.typed.Get(in.Name)
	}
	if f.refused.Field == in.Name {
		in.Error = f.refused.Message
	}
	if f.refused.Message != "" {
		in.Autofocus = in.Error != ""
	}
	return in
}

// problem is the error that belongs to no field of the form.
func (f formState) problem() string {
	if f.typed.Has(f.refused.Field) {
		return ""
	}
	return f.refused.Message
}

func (f formState) status() int {
	if f.refused.Message == "" {
		return http.StatusOK
	}
	return http.StatusUnprocessableEntity
}

// formAfter gives the state in which a failure leaves the posted form. It
// returns the failure itself when that is not about what was typed.
func formAfter(c echo.Context, failure error) (formState, error) {
	refused, ok := errors.AsType[*store.Invalid](failure)
	if !ok {
		return formState{}, failure
	}
	typed, _ := c.FormParams()
	return formState{typed, *refused}, nil
}

// showAgain shows a form's page with its error. Any other error is passed on.
func showAgain(c echo.Context, failure error, page func(formState) templ.Component) error {
	form, err := formAfter(c, failure)
	if err != nil {
		return err
	}
	return render(c, form.status(), page(form))
}
