package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
)

var notJSON = reply.Refusal{Status: 400, Message: "the body must be JSON"}

// brokenJSON answers 400 to a body that cannot be parsed.
func brokenJSON(c *crashContext) []fix {
	sent := c.problem.Sent
	unreadable := !sent.HasSafeMethod() && sent.Method != "" && sent.Send == nil
	if !unreadable || !c.is("SyntaxError", "JSONDecodeError", "UnicodeDecodeError") && !c.says("FST_ERR_CTP") {
		return nil
	}
	const summary, assumes = "Answer 400 when the body is not JSON.", "A body that cannot be parsed is the caller's mistake."
	if len(bodyParsers(c)) == 0 {
		// The framework's parser gave its error a status, which the app's error handler ignores.
		return attempt(summary, assumes, func(p *edit.Patch) bool {
			honourStatus(c, p)
			return c.file == nil && (sent.SendText != "" || c.says("FST_ERR_CTP"))
		})
	}
	return attempt(summary, assumes, func(p *edit.Patch) bool {
		var done []node
		for _, failure := range append([]*crashContext{c}, others(c)...) {
			parsers := bodyParsers(failure)
			if failure.class != c.class || len(parsers) == 0 {
				continue
			}
			for _, site := range parseSites(failure, p, parsers[0], &done) {
				if !catchAround(failure, p, site, "ValueError", notJSON, "body") {
					return false
				}
				if !reply.CanAnswer(failure.Tracer, site) {
					honourStatus(failure, p)
				}
			}
		}
		return true
	})
}

func bodyParsers(c *crashContext) []node {
	if parsers := keep(
		c.near(code.Calls...),
		c.ParsesBody,
	); len(parsers) > 0 ||
		c.file != nil && len(keep(c.near(code.Calls...), func(call node) bool {
			return isJSONParser(c, call.Callee())
		})) > 0 {
		return parsers
	}
	return keep(c.InReach(code.Calls...), c.ParsesBody)
}

// parseSites gives the calls, not yet done, around which a parser's failure can be caught
// and answered. A promise that parses in a listener is first made to reject.
func parseSites(c *crashContext, p *edit.Patch, parser node, done *[]node) []node {
	sites := []node{parser}
	helper := parser.Function()
	for helper.Function().Exists() && helper.FunctionName() == "" && !reply.CanAnswer(c.Tracer, parser) {
		if code.IsCall(code.CallTaking(helper), "Promise") && helper != parser.Function() && !code.CatchAllAround(parser).Exists() &&
			!slices.Contains(*done, parser) {
			*done = append(*done, parser)
			rejectOnFailure(p, helper, parser)
		}
		helper = helper.Function()
	}
	if !reply.CanAnswer(c.Tracer, parser) && (helper != parser.Function() || !c.Uses("express", "fastify", "koa", "hono")) {
		// Several routes may share one handler, as they do with node:http.
		sites = keep(c.Callers(helper), func(call node) bool { return slices.Contains(c.InReach(code.Calls...), call) })
	}
	sites = keep(sites, func(site node) bool { return !slices.Contains(*done, site) })
	*done = append(*done, sites...)
	return sites
}

func rejectOnFailure(p *edit.Patch, executor, parser node) {
	reject := code.Param(executor, 1).Text()
	if reject == "" {
		reject = "reject"
		p.AddParam(executor, reject)
	}
	p.NestBody(parser.Function(), []string{"try {"}, []string{"} catch (error) {", "\t" + reject + "(error)" + edit.StyleOf(parser).Semicolon, "}"})
}
