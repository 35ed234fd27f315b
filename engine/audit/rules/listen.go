package rules

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var portFromEnvironment = rule{
	title:       "The environment chooses the port",
	explanation: "Hosts give each instance its port in PORT, and never find an app that listens on another.",
	advice:      "Listen on process.env.PORT, with the present port to fall back on.",
	reads:       server,
	check:       checkPort,
	fix:         fixPort,
}

var drainsOnSigterm = rule{
	title:       "SIGTERM drains open connections",
	explanation: "Every deploy sends SIGTERM, and an app that just dies cuts off the requests that it was answering.",
	advice:      "On SIGTERM, call close() on the server that listen() gave, and exit in its callback.",
	reads:       server,
	check:       checkShutdown,
	fix:         addShutdown,
}

const neverListens = "the app does not listen by itself; its host does"

// listenCalls leaves out calls that are plainly on something other than an HTTP server.
func (a *app) listenCalls() []syntax.Node {
	return slices.DeleteFunc(a.code.Calls("listen"), func(call syntax.Node) bool {
		receiver := call.Receiver()
		pkg, value := a.code.Package(receiver), a.code.Value(receiver)
		known := slices.Contains([]string{"express", "http", "https", "http2", "spdy", "stoppable"}, pkg)
		unknown := pkg == "" && receiver.Exists() && !a.code.Value(call.Callee()).IsFunction() && !value.IsClass()
		return !known && !unknown || a.code.OffInProduction(call)
	})
}

func (a *app) portOf(listen syntax.Node) syntax.Node {
	if port := a.code.Option(listen.Argument(0), "port"); port.Exists() {
		return port
	}
	return listen.Argument(0)
}

var namesPort = regexp.MustCompile(`(?i)port|sock|listen|bind|addr|url`)

func checkPort(_ context.Context, a *app) (result appResult) {
	calls := a.listenCalls()
	if len(calls) == 0 {
		return skips(neverListens)
	}
	for _, call := range calls {
		port := a.portOf(call)
		// In `3000 || process.env.PORT` the environment is never asked.
		value := a.code.Value(port)
		if !a.code.FromEnvironment(port) || value.IsFallback() && a.code.Value(value.Field("left")).Is("number") {
			result.findings = append(result.findings, at(call, "the port does not come from the environment"))
		} else if keys := a.code.EnvKeysIn(port); len(keys) > 0 && !slices.ContainsFunc(keys, namesPort.MatchString) {
			result.findings = append(result.findings, unsure(call, "the port is made from %s, and from no key that names a port", keys[0]))
		}
	}
	return result
}

func fixPort(d *draft, found []finding) error {
	var ports []syntax.Node
	var candidates []string
	for _, f := range found {
		for _, n := range d.code.Ingredients(d.portOf(f.node)) {
			text, isString := n.Literal()
			if !isString {
				text = n.Text()
			}
			// Smaller numbers on the way, such as parseInt's radix, are no ports.
			if number, err := strconv.Atoi(text); err == nil && number >= 80 && !slices.Contains(ports, n) {
				ports, candidates = append(ports, n), append(candidates, text+" at "+n.Location())
			}
		}
	}
	switch {
	case len(ports) == 0:
		return leave("the port is not a number in the source")
	case len(ports) > 1:
		return choice("it is not settled which of the ports PORT should choose", candidates)
	}
	port, template := ports[0], "Number(process.env.PORT) || %s"
	example := port.Text()
	if port.IsString() {
		example, _ = port.Literal()
		template = "process.env.PORT || %s"
	}
	if parent := port.Parent(); parent.IsFallback() && port.FieldName() == "left" {
		d.replace(parent, written(port.File(), template, port.Text()))
	} else if parent.Is("binary_expression", "as_expression") {
		d.replace(port, written(port.File(), "("+template+")", port.Text()))
	} else {
		d.replace(port, written(port.File(), template, port.Text()))
	}
	d.needEnv(envKey{name: "PORT", example: example})
	return nil
}

var shutdownPackages = []string{"@godaddy/terminus", "http-graceful-shutdown", "lightship", "close-with-grace"}

// sigtermHandlers lists the calls of process.on that take SIGTERM, alone or in a loop.
func (a *app) sigtermHandlers() []syntax.Node {
	return slices.DeleteFunc(a.code.Calls("on", "once", "addListener"), func(call syntax.Node) bool {
		if flow.Name(call.Receiver()) != "process" || a.code.OffInProduction(call) || flow.NeverRuns(call) {
			return true
		}
		signals := a.code.Literals(call.Argument(0))
		if loop := call.Function().Parent().Parent(); !call.Argument(0).IsString() && flow.Name(loop.Callee()) == "forEach" {
			signals = a.code.Literals(loop.Receiver())
		}
		return !slices.ContainsFunc(signals, func(n syntax.Node) bool { text, _ := n.Literal(); return text == "SIGTERM" })
	})
}

// drains says whether a handler closes a server, and does not exit before that is done.
func (a *app) drains(handler syntax.Node) bool {
	return flow.Any(a.code.Reach(a.code.Value(handler), "member_expression"), func(member syntax.Node) bool {
		object, name := member.Member()
		if name != "close" && name != "terminate" && name != "stop" {
			return false
		}
		isServer := slices.ContainsFunc(a.code.Ingredients(object), func(n syntax.Node) bool {
			made := flow.Name(n.Callee())
			return made == "listen" || made == "createServer" || n.Is("new_expression") && made == "Server"
		})
		return isServer && !exitsAtOnce(member)
	})
}

func exitsAtOnce(closing syntax.Node) bool {
	statement, err := statementOf(closing)
	if err != nil || statement.Child(0).Is("await_expression") {
		return false
	}
	for _, later := range statement.Parent().Children() {
		switch {
		case later.Start() <= statement.Start():
		case later.Child(0).Is("await_expression"):
			return false
		case later.Child(0).Callee().Dotted() == "process.exit":
			return true
		}
	}
	return false
}

func checkShutdown(_ context.Context, a *app) appResult {
	calls, handlers := a.listenCalls(), a.sigtermHandlers()
	switch {
	case len(calls) == 0:
		return skips(neverListens)
	case len(a.code.CallsInto(shutdownPackages...)) > 0, slices.ContainsFunc(handlers, func(on syntax.Node) bool { return a.drains(on.Argument(1)) }):
		return appResult{}
	case len(handlers) > 0:
		return fails(at(handlers[0], "this handler of SIGTERM does not wait for the server to close"))
	}
	return fails(at(calls[0], "nothing closes this server on SIGTERM"))
}

const shutdownCode = `process.once('SIGTERM', () => {
  %s.close(() => process.exit(0));
  setTimeout(() => process.exit(1), 25 * 1000).unref();
});`

func addShutdown(d *draft, _ []finding) error {
	calls := d.listenCalls()
	if handlers := d.sigtermHandlers(); len(handlers) > 0 {
		return leave("the app has a handler of SIGTERM at %s, whose work must be kept", handlers[0].Location())
	} else if len(calls) > 1 {
		return leave("the app listens in %d places, which must all close before it exits", len(calls))
	}
	call, file := calls[0], calls[0].File()
	// listen() gives the server, and so does on() after it.
	for call.Parent().Parent().Receiver() == call && flow.Name(call.Parent()) == "on" {
		call = call.Parent().Parent()
	}
	statement, err := statementOf(call)
	name := call.Parent().Field("name").Dotted() + call.Parent().Field("left").Dotted()
	switch pkg, _ := d.code.Maker(calls[0].Receiver()); {
	case call.FieldName() == "body":
		name = freshName(file, "server")
		_, indent := lineStart(d.text(file.Path), call.Start())
		d.splice(file.Path, call.Start(), call.Start(), "{\n"+indent+indentOf(file)+"const "+name+" = ")
		d.splice(file.Path, call.End(), call.End(), indented(written(file, ";\n"+shutdownCode, name), indent+indentOf(file))+"\n"+indent+"}")
		return nil
	case err != nil:
		return err
	case name != "":
	case (pkg == "http" || pkg == "https") && calls[0].Receiver().Dotted() != "":
		name = calls[0].Receiver().Text()
	case call.Parent() == statement && statement.Is("expression_statement"):
		name = freshName(file, "server")
		d.splice(file.Path, call.Start(), call.Start(), "const "+name+" = ")
	default:
		return leave("the server that listen() gives at %s has no name", call.Location())
	}
	d.insertAfter(statement, "\n"+written(file, shutdownCode, name))
	return nil
}
