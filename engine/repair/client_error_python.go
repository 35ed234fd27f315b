package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
)

// refusalCaught lets an HTTP error past an `except Exception` that would turn it into a 500.
func refusalCaught(c *crashContext) []fix {
	if !c.is("HTTPException", "NotFound", "BadRequest", "Unauthorized", "Forbidden", "Gone", "Http404", "BadRequestKeyError",
		"UnsupportedMediaType", "Conflict", "UnprocessableEntity") {
		return nil
	}
	const summary, assumes = "Let the app's own HTTP errors past the catch-all.", "A status that the app raises on purpose is the answer that it means."
	fixes := each(keep(c.InReach("except_clause"), code.CatchesAll), func(clause node) []fix {
		return always(summary, assumes, func(p *edit.Patch) {
			c.writer(p).LetThrough(clause.Parent().Field("body").Child(0), httpErrorClass(c, p, clause))
		})
	})
	for fn := range c.All("function_definition") {
		takesAll := slices.ContainsFunc(fn.Decorators(), func(d node) bool {
			return code.Named(d, "errorhandler", "app_errorhandler") && code.Named(d.Argument(0), "Exception")
		})
		if takesAll && !code.Mentions(fn, "HTTPException") {
			fixes = append(fixes, always(summary, assumes, func(p *edit.Patch) {
				err := code.Param(fn, 0).Text()
				p.Before(firstStatement(fn), edit.StyleOf(fn).If("isinstance("+err+", "+httpErrorClass(c, p, fn)+")", "return "+err)...)
			})...)
		}
	}
	return fixes
}

func httpErrorClass(c *crashContext, p *edit.Patch, at node) string {
	switch {
	case at.Lookup("HTTPException").Exists():
		return "HTTPException"
	case c.is("Http404"):
		return p.Import(at, "django.http", "Http404")
	case c.Uses("fastapi"):
		return p.Import(at, "fastapi", "HTTPException")
	}
	return p.Import(at, "werkzeug.exceptions", "HTTPException")
}

// raisedRefusal catches, in the view, the error with which a Python helper refuses.
func raisedRefusal(c *crashContext, raise node) []fix {
	status, class := statusMeant(c, raise), code.First(raise.Child(0).Callee(), raise.Child(0))
	if status == 0 || code.Name(class) != c.class || c.is("HTTPException") {
		return nil
	}
	message, constant := raise.Child(0).Argument(0).Literal()
	if !constant {
		message = map[int]string{400: "the request is not valid", 401: notSignedIn.Message, 404: "not found"}[status]
	}
	refusal := reply.Refusal{Status: status, Message: message}
	return attempt(refusalSummary(status), refusalAssumption, func(p *edit.Patch) bool {
		if c.IsRoute(raise.Function()) {
			lines := c.writer(p).Lines(raise, refusal)
			p.Replace(raise, strings.Join(lines, ""))
			return len(lines) == 1
		}
		call := c.Caller(raise.Function())
		for depth := 0; call.Exists() && !c.IsRoute(call.Function()) && depth < maxCallDepth; depth++ {
			call = c.Caller(call.Function())
		}
		if !call.Exists() {
			return false
		}
		name := class.Text()
		if home := c.Project.Resolve(class); home.IsClass() && !call.Lookup(name).Exists() {
			name = p.Import(call, moduleName(c, call.File(), home.File()), code.Name(class))
		}
		return catchAround(c, p, call, name, refusal, "result")
	})
}
