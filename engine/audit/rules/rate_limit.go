package rules

import (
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

var asksForLogin = regexp.MustCompile(`(?i)^(auth|authenticate|authorize|protect|(auth|jwt)(Middleware|Guard)|protectRoute|(require|ensure|is|check|verify|authenticate)(Auth\w*|Log\w*in|User|Admin|Token|Jwt)|auth\.required)$`)

func (a *app) limitsRate() func(syntax.Node) bool {
	byPackage := a.madeBy("express-rate-limit", "express-limiter", "express-brute", "express-rate-limiter", "rate-limiter-flexible")
	return remembered(func(handler syntax.Node) bool {
		return byPackage(handler) && !slices.ContainsFunc(a.callsBehind(handler), a.limitsNothing) || handler.IsFunction() && len(handler.Parameters()) < 4 &&
			flow.Any(a.code.Reach(handler, "number", "member_expression"), namesStatus("429", "TOO_MANY_REQUESTS"))
	})
}

// limitsNothing recognises a limiter whose settings let every request through.
func (a *app) limitsNothing(call syntax.Node) bool {
	setting := func(name string) syntax.Node { return a.code.Value(a.code.Option(call.Argument(0), name)) }
	return setting("skip").Field("body").Is("true") || setting("max").Text() == "Infinity" || setting("limit").Text() == "Infinity"
}

func checkRateLimit(a *app, s *express.Server) []finding {
	behindLogin := express.Behind(slices.DeleteFunc(slices.Clone(s.Middleware), func(layer *express.Layer) bool { return !namesLogin(layer.Written) }))
	return guarded(s, "a rate limiter", a.limitsRate(), func(route *express.Layer) bool {
		return isOperational(route) || isFrontPage(route) && onlyReads(route) || namesLogin(route.Written[:len(route.Written)-1]) || behindLogin(route)
	})
}

func namesLogin(handlers []syntax.Node) bool {
	return slices.ContainsFunc(handlers, func(handler syntax.Node) bool {
		if handler.IsCall() {
			// passport.authenticate('local') is the login itself, which most needs a limit.
			if strategy, _ := handler.Argument(0).Literal(); strategy == "local" {
				return false
			}
			handler = handler.Callee()
		}
		return asksForLogin.MatchString(flow.Name(handler)) || asksForLogin.MatchString(handler.Dotted())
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
	d.put(place, written(place.file(), "%s.use(%s({ windowMs: 60 * 1000, max: Number(process.env.RATE_LIMIT_PER_MINUTE) || 1000 }));", place.app, limiter))
	d.needEnv(envKey{name: "RATE_LIMIT_PER_MINUTE", example: "1000"})
	d.assume("Behind a proxy, Express's `trust proxy` is set; otherwise all clients share one limit.")
	return d.needPackage("express-rate-limit")
}
