package reply

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/source/syntax"
)

var nestExceptions = map[int]string{
	400: "BadRequestException", 401: "UnauthorizedException", 404: "NotFoundException",
	409: "ConflictException", 422: "UnprocessableEntityException",
}

func (w Writer) javascript(at node, r Refusal) []string {
	style, fn, res := edit.StyleOf(at), at.Function(), Response(at)
	if w.Uses("@nestjs/common") && fn.Exists() {
		return w.Throw(at, r)
	}
	if !w.endsRequest(fn, res) {
		return nil
	}
	name, body := res.Text(), w.body(at, r)
	switch {
	case !res.Exists() && w.Uses("fastify"):
		if len(fn.Parameters()) == 0 {
			w.Patch.AddParam(fn, "request, reply")
		} else {
			w.Patch.AddParam(fn, "reply")
		}
		return []string{style.Return(fmt.Sprintf("reply.code(%d).send(%s)", r.Status, body))}
	case flow.IsMethodHandler(fn):
		class := "Response"
		if at.Lookup("NextResponse").Exists() {
			class = "NextResponse"
		}
		return []string{style.Return(fmt.Sprintf("%s.json(%s, { status: %d })", class, body, r.Status))}
	case !res.Exists():
		return nil
	case w.Uses("hono", "@hono") && code.Param(code.Binder(res), 0) == res:
		return []string{style.Return(fmt.Sprintf("%s.json(%s, %d)", name, body, r.Status))}
	case w.Uses("koa") && strings.Contains(string(at.File().Source), name+".throw("):
		return []string{style.Return(fmt.Sprintf("%s.throw(%d, %s)", name, r.Status, style.Quote(r.Message)))}
	case w.Uses("koa"):
		return []string{
			fmt.Sprintf("%s.status = %d%s", name, r.Status, style.Semicolon),
			name + ".body = " + body + style.Semicolon,
			style.Return(""),
		}
	case w.Uses("fastify"):
		return Stop(at, fmt.Sprintf("%s.code(%d).send(%s)", name, r.Status, body))
	}
	if call := w.throughHelper(at, name, r); call != "" {
		return Stop(at, call)
	}
	if _, listed := w.Project.DependsOn(at.File().Path, "next"); listed || w.Uses("express") {
		return Stop(at, fmt.Sprintf("%s.status(%d).json(%s)", name, r.Status, body))
	}
	head := fmt.Sprintf(
		"%s.writeHead(%d, { %s: %s })%s",
		name,
		r.Status,
		style.Quote("Content-Type"),
		style.Quote("application/json"),
		style.Semicolon,
	)
	return append([]string{head}, Stop(at, name+".end(JSON.stringify("+body+"))")...)
}

// Stop spells an answer after which the function goes no further. Typed
// handlers may have to return nothing, so they do unless the file shows otherwise.
func Stop(at syntax.Node, answer string) []string {
	style := edit.StyleOf(at)
	if ReturnsAnswers(at) {
		return []string{style.Return(answer)}
	}
	return []string{answer + style.Semicolon, style.Return("")}
}

// ReturnsAnswers says whether `return res.json()` is safe to write at a place.
func ReturnsAnswers(at syntax.Node) bool {
	if !at.File().IsTypeScript() {
		return true
	}
	fn := at.Function()
	if fn.Field("return_type").Exists() || code.Target(fn).Parent().Field("type").Exists() {
		return slices.ContainsFunc(fn.Returns(), Sends)
	}
	return code.Imports(at.File(), "fastify") ||
		slices.ContainsFunc(slices.Collect(at.File().Root().Find("return_statement", "arrow_function")), func(n node) bool {
			return Sends(code.First(n.Field("body"), n.Child(0)))
		})
}

// endsRequest says whether returning from a function leaves nothing that would answer again.
func (w Writer) endsRequest(fn, res node) bool {
	switch {
	case !fn.Exists() || code.Iterated(fn).Exists():
		return false
	case !res.Exists():
		return fn == w.Handler || flow.IsMethodHandler(fn) || code.IsCall(code.CallTaking(fn), "get", "all", "post", "put", "patch", "delete") &&
			code.CallTaking(fn).Argument(0).IsString()
	case code.Binder(res) != fn:
		// A callback that does the answering stands in for its handler.
		later := code.Key(code.AccessOn(code.CallTaking(fn))) == "then"
		return !later && code.CallTaking(fn).Exists() &&
			(slices.ContainsFunc(slices.Collect(fn.Find(code.Calls...)), Sends) || code.IsCall(code.CallTaking(fn), "catch"))
	}
	return !slices.ContainsFunc(w.Callers(fn), func(call node) bool {
		statement := code.Outer(call).Parent()
		return !code.IsResult(call) &&
			(!statement.Is("expression_statement") || code.Next(statement).Exists() && !code.Next(statement).Is(code.Jumps...))
	})
}

// throughHelper copies a call such as sendJson(res, 404, { error }), if the app answers that way.
func (w Writer) throughHelper(at node, res string, r Refusal) string {
	best := ""
	for call := range at.File().Root().Find("call_expression") {
		arguments := call.Arguments()
		status := slices.IndexFunc(arguments, func(n node) bool { return statusOf(n) != 0 })
		if status < 0 || len(arguments) != 3 || !Sends(call) || !w.Callee(call).Exists() || !code.VisibleAt(call.Callee(), code.Statement(at)) {
			continue
		}
		var texts []string
		for i, argument := range arguments {
			switch {
			case i == status:
				texts = append(texts, strconv.Itoa(r.Status))
			case argument.Text() == Response(call).Text():
				texts = append(texts, res)
			case argument.IsString():
				texts = append(texts, edit.StyleOf(at).Quote(r.Message))
			default:
				texts = append(texts, w.body(at, r))
			}
		}
		best = call.Callee().Text() + "(" + strings.Join(texts, ", ") + ")"
		if isRefusal(statusOf(arguments[status])) {
			break
		}
	}
	return best
}

// Throw spells an error that asks the framework for a status, for a helper that cannot answer by itself.
func (w Writer) Throw(at syntax.Node, r Refusal) []string {
	style := edit.StyleOf(at)
	message := style.Quote(r.Message)
	if thrown := w.Exception(at, r.Status, message); thrown != "" {
		return []string{"throw " + thrown + style.Semicolon}
	}
	if !w.Uses("express", "fastify", "koa") {
		return nil
	}
	return []string{fmt.Sprintf("throw Object.assign(new Error(%s), { %s: %d })%s", message, w.StatusField(), r.Status, style.Semicolon)}
}

// Exception makes the framework's own error for a status, where it has a class for that.
func (w Writer) Exception(at syntax.Node, status int, message string) string {
	switch {
	case w.Uses("@nestjs/common"):
		return "new " + w.Patch.Import(at, "@nestjs/common", nestExceptions[status]) + "(" + message + ")"
	case w.Uses("hono", "@hono"):
		return fmt.Sprintf("new %s(%d, { message: %s })", w.Patch.Import(at, "hono/http-exception", "HTTPException"), status, message)
	}
	return ""
}

// StatusField is the property of an error from which the app reads a status.
func (w Writer) StatusField() string {
	for access := range w.All("member_expression") {
		if code.Named(access, "status", "statusCode") && code.Named(code.Owner(access), "err", "error", "e") {
			return code.Key(access)
		}
	}
	if w.Uses("fastify") {
		return "statusCode"
	}
	return "status"
}
