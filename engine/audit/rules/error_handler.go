package rules

import (
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/express"
	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var oneErrorHandler = rule{
	title:       "One error handler, after the routes, answers in one shape and without a stack trace",
	explanation: "Express's own handler answers in HTML, and a stack trace shows an attacker the app's files and packages.",
	advice:      "Keep one middleware with four parameters, after every route, that logs the error and always answers with the same keys.",
	reads:       server,
	check:       eachServer(checkErrorHandler),
	fix:         mendEachServer(checkErrorHandler, fixErrorHandler),
}

// answersIn lists the calls by which a handler answers.
func (a *app) answersIn(handler syntax.Node) (answers []syntax.Node) {
	for call := range a.code.Reach(handler, "call_expression") {
		head := call.Receiver()
		for head.IsCall() {
			head = head.Receiver()
		}
		if slices.Contains(
			[]string{"json", "jsonp", "send", "write", "end", "render", "sendStatus", "sendFile", "redirect"},
			flow.Name(call.Callee()),
		) &&
			head.Declaration().Kind == syntax.BoundParameter &&
			!a.code.OffInProduction(call) {
			answers = append(answers, call)
		}
	}
	return answers
}

// errorHandlers leaves out those that only log or convert an error and pass it on.
func (a *app) errorHandlers(s *express.Server) []*express.Layer {
	return s.Having(func(handler syntax.Node) bool {
		pkg, _ := a.code.Maker(handler)
		return len(handler.Parameters()) == 4 && len(a.answersIn(handler)) > 0 || pkg == "errorhandler"
	})
}

// shapeOf spells the keys of an answer's body, less those that only some errors have. It is empty when unknown.
func (a *app) shapeOf(answer syntax.Node) string {
	body := a.code.Value(answer.Argument(0))
	if (body.IsString() || flow.Name(body) == "message") && flow.Name(answer.Callee()) != "render" {
		return "text"
	}
	var keys []string
	for entry := range body.Each() {
		key := entry.Key() + entry.Field("key").Key()
		if body.Is("object") && key != "" && !slices.Contains([]string{"stack", "details", "issues"}, key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return strings.Join(keys, ", ")
}

func misplaced(s *express.Server, handler *express.Layer) []*express.Layer {
	return slices.DeleteFunc(slices.Clone(s.Routes), func(route *express.Layer) bool {
		return route.Index < handler.Index && (handler.Spans(route) || isOperational(route))
	})
}

func checkErrorHandler(a *app, s *express.Server) (found []finding) {
	handlers := a.errorHandlers(s)
	if len(handlers) == 0 {
		return []finding{at(s.Creation, "the app has no error handler that answers, so Express's own does")}
	}
	for _, extra := range handlers[:len(handlers)-1] {
		found = append(found, at(extra.Call, "this is one of %d error handlers that answer", len(handlers)))
	}
	last := handlers[len(handlers)-1]
	if missed := misplaced(s, last); len(missed) > 0 {
		found = append(found, at(last.Call, "the error handler does not come after %s, so it never sees its errors", routeName(missed[0])))
	}
	if last.Handlers[0].IsCall() {
		return append(found, at(last.Call, "the errorhandler package answers with the stack trace"))
	}
	for _, leak := range a.stackLeaks(last.Handlers[0]) {
		found = append(found, at(leak, "the stack trace is sent to the client"))
	}
	found = append(found, a.mayLeak(last.Handlers[0])...)
	if len(s.Conditions(a.code, last)) > 0 {
		found = append(found, unsure(last.Call, "the error handler is mounted only under a condition that the source does not settle"))
	}
	for _, leak := range a.leaksOfRoutes() {
		found = append(found, at(leak, "this handler sends the stack trace of what it caught"))
	}
	first := ""
	for _, answer := range a.answersIn(last.Handlers[0]) {
		if shape := a.shapeOf(answer); first == "" {
			first = shape
		} else if shape != "" && shape != first {
			found = append(found, at(answer, "this answer has the shape {%s}, and an earlier one {%s}", shape, first))
		}
	}
	return found
}

const errorHandlerCode = `const %[2]s«: import('express').ErrorRequestHandler» = (err, _req, res, next) => {
  if (res.headersSent) {
    next(err);
    return;
  }
  const given = Number(err.status || err.statusCode);
  const status = given >= 400 && given < 600 ? given : 500;
  if (status >= 500) %[3]s;
  res.status(status).json({ error: { status, message: status < 500 ? err.message : 'Internal Server Error' } });
};
%[1]s.use(%[2]s);`

func fixErrorHandler(d *draft, s *express.Server) error {
	handlers := d.errorHandlers(s)
	if len(handlers) > 1 {
		var candidates []string
		for _, handler := range handlers {
			candidates = append(candidates, handler.Call.Location())
		}
		return choice("it is not settled which of the error handlers is to stay", candidates)
	}
	end, err := atStart(s)
	if len(s.Layers) > 0 {
		end, err = beside(onApp(s, s.Layers[len(s.Layers)-1]), true)
	}
	if err != nil {
		return err
	}
	if len(handlers) == 0 {
		// The line is JSON, so that it is in keeping with whatever logger the app has or gets.
		log := written(end.file(), "console.error(JSON.stringify({ level: 'error', error: String(err.stack || err) }))")
		d.put(end, "\n"+written(end.file(), errorHandlerCode, end.app, freshName(end.file(), "handleError"), log))
		return nil
	}
	return d.mendErrorHandler(s, handlers[0], end)
}

func (d *draft) mendErrorHandler(s *express.Server, handler *express.Layer, end spot) error {
	statement, err := statementOf(handler.Call)
	moves := len(misplaced(s, handler)) > 0
	if moves &&
		(err != nil || !handler.OnApp || handler.Path.Exists() || statement.Parent() != end.statement.Parent() || statement.Child(0) != handler.Call) {
		return leave("the error handler at %s is not in the same block as the last route", handler.Call.Location())
	}
	for _, leak := range d.stackLeaks(handler.Handlers[0]) {
		switch parent := leak.Parent(); {
		case parent.Is("pair") && parent.Field("key").Key() == "stack":
			d.remove(parent)
		case leak.Is("shorthand_property_identifier"):
			d.remove(leak)
		default:
			d.replace(leak, written(leak.File(), "'Internal Server Error'"))
		}
	}
	if moves {
		moved := d.takeEdited(statement)
		d.remove(statement)
		d.put(end, moved)
	}
	return nil
}

// takeEdited gives a statement's text, unindented, with the edits within it, which it takes out of the draft.
func (d *draft) takeEdited(statement syntax.Node) string {
	name, text := statement.File().Path, statement.Text()
	slices.SortFunc(d.splices[name], func(a, b splice) int { return b.start - a.start })
	d.splices[name] = slices.DeleteFunc(d.splices[name], func(s splice) bool {
		within := s.start >= statement.Start() && s.end <= statement.End()
		if within {
			text = text[:s.start-statement.Start()] + s.text + text[s.end-statement.Start():]
		}
		return within
	})
	_, indent := lineStart(d.text(name), statement.Start())
	return strings.ReplaceAll(text, "\n"+indent, "\n")
}
