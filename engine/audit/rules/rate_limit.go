package rules

import (
	"fmt"
	"regexp"
	"slices"

	"reprobe/engine/audit/rules/internal/express"
	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var rateLimited = rule{
	title:       "A rate limiter covers the public routes",
	explanation: "Without one, a single client can guess passwords or exhaust the app at the speed of its connection.",
	advice:      "Mount a rate limiter, such as express-rate-limit, ahead of every route that needs no login.",
	reads:       server,
	check:       eachServer(checkRateLimit),
	fix:         mendEachServer(checkRateLimit, addRateLimit),
}

var asksForLogin = regexp.MustCompile(
	`(?i)^(auth|authenticate|authorize|protect|(auth|jwt)(Middleware|Guard)|protectRoute|(require|ensure|is|check|verify|authenticate)(Auth\w*|Log\w*in|User|Admin|Token|Jwt)|auth\.required)$`,
)

var limiterPackages = []string{"express-rate-limit", "express-limiter", "express-brute", "express-rate-limiter", "rate-limiter-flexible"}

// limitersBehind lists the calls that make the limiters which a handler is or uses.
func (a *app) limitersBehind(handler syntax.Node) []syntax.Node {
	calls := a.callsBehind(handler)
	if handler.IsFunction() {
		for call := range a.code.Reach(handler, "call_expression") {
			if made := a.code.Value(call.Receiver()); made.IsCall() && flow.Name(call.Callee()) == "consume" {
				calls = append(calls, made)
			}
		}
	}
	return slices.DeleteFunc(calls, func(call syntax.Node) bool { return !slices.Contains(limiterPackages, a.code.Package(call.Callee())) })
}

func (a *app) limitsRate() func(syntax.Node) bool {
	return remembered(func(handler syntax.Node) bool {
		if limiters := a.limitersBehind(handler); len(limiters) > 0 {
			return slices.ContainsFunc(limiters, func(call syntax.Node) bool { return a.limiterFlaw(handler, call) == "" })
		}
		return handler.IsFunction() && len(handler.Parameters()) < 4 &&
			flow.Any(a.code.Reach(handler, "number", "member_expression"), namesStatus("429", "TOO_MANY_REQUESTS"))
	})
}

func (a *app) limiterSetting(call syntax.Node, names ...string) syntax.Node {
	for _, name := range names {
		if value, _ := a.code.Setting(call.Argument(0), name); value.Exists() {
			return value
		}
	}
	return syntax.Node{}
}

// madeForEachRequest says whether a handler itself makes what it uses.
func (a *app) madeForEachRequest(handler, call syntax.Node) bool {
	return handler.IsFunction() && flow.Any(a.code.Reach(handler, call.Kind()), func(n syntax.Node) bool { return n == call })
}

var neverTheSame = []string{"random", "randomUUID", "randomBytes", "now", "uuid", "uuidv4", "v4", "nanoid"}

// limiterFlaw says why a limiter lets every request through, if it does.
func (a *app) limiterFlaw(handler, call syntax.Node) string {
	skip, refusal := a.limiterSetting(call, "skip").Returns(), a.limiterSetting(call, "handler")
	isFresh := func(n syntax.Node) bool { return slices.Contains(neverTheSame, flow.Name(n.Callee())) }
	switch limit := a.limiterSetting(call, "limit", "max", "points"); {
	case a.madeForEachRequest(handler, call) && !a.limiterSetting(call, "store", "storeClient").Exists():
		return "is made anew for each request, so it never counts past one"
	case len(skip) > 0 && !slices.ContainsFunc(skip, func(n syntax.Node) bool { return a.code.InProduction(n) <= 0 }):
		return "skips every request"
	case slices.Contains([]string{"Infinity", "Number.MAX_SAFE_INTEGER", "Number.MAX_VALUE", "Number.POSITIVE_INFINITY"}, limit.Text()):
		return "has no limit"
	case slices.ContainsFunc(a.limiterSetting(call, "keyGenerator").Returns(), func(key syntax.Node) bool { return isFresh(a.code.Value(key)) }):
		return "counts each request under a new key"
	case refusal.IsFunction() && len(a.answersIn(refusal)) == 0 && a.onlyPassesOn(refusal):
		return "passes on the requests that are over its limit"
	}
	return ""
}

// onlyPassesOn recognises middleware that calls next() whatever happens, and hands the request to nothing else.
func (a *app) onlyPassesOn(handler syntax.Node) bool {
	passes := false
	for n := range handler.Find("call_expression", "throw_statement") {
		isParameter := func(n syntax.Node) bool { return n.Declaration().Kind == syntax.BoundParameter }
		switch {
		case isParameter(n.Callee()) && len(n.Arguments()) == 0 && a.alwaysRuns(n):
			passes = true
		case !n.IsCall(), isParameter(n.Callee()), slices.ContainsFunc(n.Arguments(), isParameter):
			return false
		}
	}
	return passes
}

func (a *app) limiterUnclear(handler syntax.Node) string {
	limiters := a.limitersBehind(handler)
	if len(limiters) == 0 {
		return "it is written by hand, and the source does not show that it counts"
	}
	for _, call := range limiters {
		skip, known := a.code.Setting(call.Argument(0), "skip")
		limit := a.limiterSetting(call, "limit", "max")
		switch {
		case !known:
			return "its settings cannot be followed"
		case a.madeForEachRequest(handler, call):
			return "it is made anew for each request"
		case skip.Exists() && (!skip.IsFunction() || slices.ContainsFunc(skip.Returns(), func(n syntax.Node) bool { return a.code.InProduction(n) >= 0 })):
			return "code decides which requests it skips"
		case limit.Text() == "0":
			return "a limit of 0 turns some versions of it off"
		case slices.ContainsFunc(a.code.Ingredients(limit), func(n syntax.Node) bool { return n.Text() == "Infinity" }):
			return "its limit may be Infinity"
		}
	}
	return ""
}

// needsNoLimit gives a test for probes, the front page, and what is behind a login.
func (a *app) needsNoLimit(s *express.Server) func(*express.Layer) bool {
	behindLogin := express.Behind(
		slices.DeleteFunc(slices.Clone(s.Middleware), func(layer *express.Layer) bool { return !a.hasLogin(layer.Written) }),
	)
	return func(route *express.Layer) bool {
		return isOperational(route) || isFrontPage(route) && onlyReads(route) || a.hasLogin(route.Written[:len(route.Written)-1]) ||
			behindLogin(route)
	}
}

func checkRateLimit(a *app, s *express.Server) []finding {
	found := a.protectedBy(s, protector{"a rate limiter", a.limitsRate(), a.limiterUnclear, a.needsNoLimit(s)})
	if !anyFault(found) {
		for _, f := range found {
			f.testable()
		}
		return found
	}
	for _, layer := range s.Middleware {
		for _, call := range a.limitersBehind(layer.Handlers[0]) {
			if flaw := a.limiterFlaw(layer.Handlers[0], call); flaw != "" {
				found[0].Message += fmt.Sprintf("; the one at %s %s", call.Location(), flaw)
			}
		}
	}
	return found
}

// hasLogin goes by a middleware's name, unless its source shows that it turns nobody away.
func (a *app) hasLogin(handlers []syntax.Node) bool {
	return slices.ContainsFunc(handlers, func(handler syntax.Node) bool {
		named := handler
		if handler.IsCall() {
			// passport.authenticate('local') is the login itself, which most needs a limit.
			if strategy, _ := handler.Argument(0).Literal(); strategy == "local" {
				return false
			}
			named = handler.Callee()
		}
		if !asksForLogin.MatchString(flow.Name(named)) && !asksForLogin.MatchString(named.Dotted()) {
			return false
		}
		source := a.code.Value(handler)
		return !source.IsFunction() || len(a.answersIn(source)) > 0 || !a.onlyPassesOn(source)
	})
}

func addRateLimit(d *draft, s *express.Server) error {
	place, err := d.beforeRoutes(s)
	if err != nil {
		return err
	}
	export := "rateLimit"
	if d.dependsOn("express-rate-limit") {
		// Old versions have no named export.
		export = "default"
	}
	limiter := d.importInto(place.file(), "express-rate-limit", export, "rateLimit")
	// `max` is the one name for the limit that every version of the package knows.
	d.put(
		place,
		written(place.file(), "%s.use(%s({ windowMs: 60 * 1000, max: Number(process.env.RATE_LIMIT_PER_MINUTE) || 1000 }));", place.app, limiter),
	)
	d.needEnv(envKey{name: "RATE_LIMIT_PER_MINUTE", example: "1000"})
	d.assume("Behind a proxy, Express's `trust proxy` is set; otherwise all clients share one limit.")
	return d.needPackage("express-rate-limit")
}
