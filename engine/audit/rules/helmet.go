package rules

import (
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/express"
	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var helmetFirst = rule{
	title:       "helmet is mounted ahead of the first route",
	explanation: "It sets the headers that make browsers refuse framing, sniffing and injected scripts; a route ahead of it gets none.",
	advice:      "Call app.use(helmet()) before any route or router is added.",
	reads:       server,
	check:       eachServer(checkHelmet),
	fix:         mendEachServer(checkHelmet, mountHelmet),
}

var policyAndHTTPS = rule{
	title:       "Answers carry a Content-Security-Policy, and HTTPS is enforced",
	explanation: "The policy keeps injected scripts from running; without HTTPS, anyone on the way can read and change a session.",
	advice:      "Ahead of the routes, send a Content-Security-Policy (helmet does), and redirect plain HTTP or configure HSTS.",
	reads:       server,
	check:       eachServer(checkPolicyAndHTTPS),
	fix:         mendEachServer(checkPolicyAndHTTPS, addPolicyAndHTTPS),
}

// helmetCall finds the call of helmet itself ("") or of one of its parts behind a handler.
func (a *app) helmetCall(handler syntax.Node, parts ...string) syntax.Node {
	for _, call := range a.callsBehind(handler) {
		if pkg, name := a.code.Origin(call.Callee()); pkg == "helmet" && slices.Contains(parts, name) {
			return call
		}
	}
	return syntax.Node{}
}

func (a *app) isHelmet() func(syntax.Node) bool {
	return remembered(func(handler syntax.Node) bool { return a.helmetCall(handler, "").Exists() })
}

func checkHelmet(a *app, s *express.Server) []finding {
	return guarded(s, "helmet", a.isHelmet(), noRoute)
}

func mountHelmet(d *draft, s *express.Server) error {
	start, err := atStart(s)
	if err != nil {
		return err
	}
	for _, late := range s.Having(d.isHelmet()) {
		statement, err := statementOf(late.Call)
		if err == nil && statement.Parent() == start.statement.Parent() && !late.Path.Exists() && len(late.Call.Arguments()) == 1 &&
			statement.Child(0) == late.Call && !flow.Receiver(late.Call).IsCall() && !usesLaterName(late.Call, start.statement) {
			d.remove(statement)
			d.put(start, statement.Text())
			return nil
		}
		if d.helmetCall(late.Handlers[0], "").Argument(0).Exists() {
			return leave("helmet has settings of its own at %s, and cannot simply be moved", late.Call.Location())
		}
	}
	d.put(start, written(start.file(), "%s.use(%s());", start.app, d.importInto(start.file(), "helmet", "default", "helmet")))
	d.assume("Pages that the app serves have no inline script and load none from another origin; otherwise configure helmet's contentSecurityPolicy.")
	return d.needPackage("helmet")
}

// usesLaterName says whether code names a variable that is not yet set at a statement.
func usesLaterName(code, statement syntax.Node) bool {
	return flow.Any(code.Find("identifier", "shorthand_property_identifier"), func(name syntax.Node) bool {
		binding := name.Declaration()
		return binding.Kind == syntax.BoundVariable && binding.Name.Start() > statement.End() && !code.Contains(binding.Name)
	})
}

// policyOff gives the setting by which a call of helmet leaves its policy out, or only reports on it.
func (a *app) policyOff(call syntax.Node) syntax.Node {
	setting := a.code.Option(call.Argument(0), "contentSecurityPolicy")
	if flow.Name(call.Callee()) == "contentSecurityPolicy" {
		setting = call.Argument(0)
	}
	if a.code.Value(a.code.Option(setting, "reportOnly")).Is("true") {
		return a.code.Option(setting, "reportOnly")
	}
	if a.code.Value(setting).Is("false") {
		return setting
	}
	return syntax.Node{}
}

func (a *app) sendsPolicy() func(syntax.Node) bool {
	byPackage := a.madeBy("helmet-csp", "express-csp-header")
	return remembered(func(handler syntax.Node) bool {
		call := a.helmetCall(handler, "", "contentSecurityPolicy")
		return call.Exists() && !a.policyOff(call).Exists() || byPackage(handler) || a.setsHeader(handler, "Content-Security-Policy")
	})
}

// enforcesHTTPS takes HSTS only where the owner set it. helmet sends it unasked,
// and browsers ignore it on a site that still answers over plain HTTP.
func (a *app) enforcesHTTPS() func(syntax.Node) bool {
	byPackage := a.madeBy("express-sslify", "heroku-ssl-redirect", "express-enforces-ssl", "express-force-ssl", "express-force-https", "express-https-redirect", "hsts")
	return remembered(func(handler syntax.Node) bool {
		options := a.helmetCall(handler, "").Argument(0)
		configured := slices.ContainsFunc([]string{"hsts", "strictTransportSecurity"}, func(name string) bool {
			setting := a.code.Option(options, name)
			return setting.Exists() && !a.code.Value(setting).Is("false") && a.code.Option(setting, "maxAge").Text() != "0"
		})
		alone := a.helmetCall(handler, "hsts", "strictTransportSecurity")
		return configured || alone.Exists() && a.code.Option(alone.Argument(0), "maxAge").Text() != "0" || byPackage(handler) ||
			a.setsHeader(handler, "Strict-Transport-Security") || a.turnsAwayHTTP(handler)
	})
}

func (a *app) turnsAwayHTTP(handler syntax.Node) bool {
	if !handler.IsFunction() {
		return false
	}
	looks := flow.Any(a.code.Reach(handler, "member_expression", "string"), func(n syntax.Node) bool {
		text, _ := n.Literal()
		object, name := n.Member()
		ofRequest := object.Declaration().Kind == syntax.BoundParameter
		return ofRequest && (name == "secure" || name == "protocol" && n.Parent().Is("binary_expression") && !n.Parent().HasToken("+")) || strings.EqualFold(text, "x-forwarded-proto")
	})
	return looks && flow.Any(a.code.Reach(handler, "call_expression"), func(call syntax.Node) bool {
		return slices.Contains([]string{"redirect", "status", "sendStatus", "writeHead"}, flow.Name(call.Callee())) && !a.code.OffInProduction(call)
	})
}

func checkPolicyAndHTTPS(a *app, s *express.Server) []finding {
	return slices.Concat(guarded(s, "a Content-Security-Policy", a.sendsPolicy(), isOperational), guarded(s, "an enforcement of HTTPS", a.enforcesHTTPS(), isOperational))
}

// redirectToHTTPS goes by the proxy's header alone, so that a request which reaches the app directly is answered as before.
const redirectToHTTPS = `%s.use((req, res, next) => {
  if (req.get('x-forwarded-proto') === 'http') {
    res.redirect(308, ` + "`https://${req.get('host')}${req.originalUrl}`" + `);
    return;
  }
  next();
});`

func addPolicyAndHTTPS(d *draft, s *express.Server) error {
	if len(guarded(s, "", d.sendsPolicy(), isOperational)) > 0 {
		mounted := s.Having(d.isHelmet())
		if len(mounted) == 0 {
			return leave("helmet, which sends the policy, is not mounted yet")
		}
		off := d.policyOff(d.helmetCall(mounted[0].Handlers[0], ""))
		if !off.Parent().Is("pair") {
			return leave("helmet at %s does not cover every route", mounted[0].Call.Location())
		}
		d.remove(off.Parent())
		d.assume("Whatever made the policy be turned off at %s has been mended, or the policy is widened for it.", off.Location())
	}
	if len(guarded(s, "", d.enforcesHTTPS(), isOperational)) == 0 {
		return nil
	}
	place, err := d.afterHeaders(s)
	if err == nil {
		d.put(place, written(place.file(), redirectToHTTPS, place.app))
		d.assume("A proxy in front of the app ends TLS and sets X-Forwarded-Proto.")
	}
	return err
}
