package rules

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/express"
	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var policyAndHTTPS = rule{
	title:       "Answers carry a Content-Security-Policy, and HTTPS is enforced",
	explanation: "The policy keeps injected scripts from running; without HTTPS, anyone on the way can read and change a session.",
	advice:      "Ahead of the routes, send a Content-Security-Policy (helmet does), and redirect plain HTTP or configure HSTS.",
	reads:       server,
	check:       eachServer(checkPolicyAndHTTPS),
	fix:         mendEachServer(checkPolicyAndHTTPS, addPolicyAndHTTPS),
}

// policyOff gives the setting by which a call of helmet leaves its policy out, or only reports on it.
func (a *app) policyOff(call syntax.Node) syntax.Node {
	setting := a.code.Option(call.Argument(0), "contentSecurityPolicy")
	if flow.Name(call.Callee()) == "contentSecurityPolicy" {
		setting = call.Argument(0)
	}
	if a.code.InProduction(a.code.ProductionValue(a.code.Option(a.code.ProductionValue(setting), "reportOnly"))) > 0 {
		return a.code.Option(setting, "reportOnly")
	}
	if a.code.InProduction(a.code.ProductionValue(setting)) < 0 {
		return setting
	}
	return syntax.Node{}
}

func (a *app) policyUnclear(handler syntax.Node) string {
	call := a.helmetCall(handler, "", "contentSecurityPolicy")
	if !call.Exists() {
		return a.headerUnclear(handler, "Content-Security-Policy")
	}
	policy, known := a.code.Setting(call.Argument(0), "contentSecurityPolicy")
	if flow.Name(call.Callee()) == "contentSecurityPolicy" {
		policy, known = call.Argument(0), true
	}
	if known && a.code.InProduction(policy) > 0 {
		return ""
	}
	reportOnly, readable := a.code.Setting(policy, "reportOnly")
	if !known || !readable || a.code.InProduction(policy) < 0 || reportOnly.Exists() && a.code.InProduction(reportOnly) >= 0 {
		return "whether its settings turn the policy off cannot be worked out"
	}
	return ""
}

func (a *app) headerUnclear(handler syntax.Node, header string) string {
	if values := a.valuesOfHeader(handler, header); len(values) > 0 && !slices.ContainsFunc(values, a.alwaysRuns) {
		return "it sets " + header + " only for some requests"
	}
	return ""
}

const hstsHeader = "Strict-Transport-Security"

func (a *app) hstsUnclear(handler syntax.Node) string {
	settings := []syntax.Node{a.helmetCall(handler, "hsts", "strictTransportSecurity").Argument(0)}
	for _, name := range []string{"hsts", "strictTransportSecurity"} {
		settings = append(settings, a.code.Option(a.helmetCall(handler, "").Argument(0), name))
	}
	for _, setting := range settings {
		if _, known := a.code.Setting(setting, "maxAge"); !known && a.code.InProduction(setting) <= 0 {
			return "whether its settings turn HSTS off cannot be worked out"
		}
	}
	if a.turnsAwayHTTP(handler) {
		return ""
	}
	return a.headerUnclear(handler, hstsHeader)
}

// lasts says that settings of HSTS do not turn it off.
func (a *app) lasts(settings syntax.Node) bool {
	maxAge, _ := a.code.Setting(settings, "maxAge")
	return a.code.InProduction(a.code.ProductionValue(settings)) >= 0 && maxAge.Text() != "0"
}

var noMaxAge = regexp.MustCompile(`(?i)max-age="?0+"?\s*(;|$)`)

func (a *app) sendsPolicy() func(syntax.Node) bool {
	byPackage := a.madeBy("helmet-csp", "express-csp-header")
	return remembered(func(handler syntax.Node) bool {
		call := a.helmetCall(handler, "", "contentSecurityPolicy")
		return call.Exists() && !a.policyOff(call).Exists() || byPackage(handler) || len(a.valuesOfHeader(handler, "Content-Security-Policy")) > 0
	})
}

// enforcesHTTPS takes HSTS only where the owner set it. helmet sends it unasked,
// and browsers ignore it on a site that still answers over plain HTTP.
func (a *app) enforcesHTTPS() func(syntax.Node) bool {
	byPackage := a.madeBy(
		"express-sslify",
		"heroku-ssl-redirect",
		"express-enforces-ssl",
		"express-force-ssl",
		"express-force-https",
		"express-https-redirect",
		"hsts",
	)
	return remembered(func(handler syntax.Node) bool {
		options := a.helmetCall(handler, "").Argument(0)
		configured := slices.ContainsFunc([]string{"hsts", "strictTransportSecurity"}, func(name string) bool {
			setting := a.code.Option(options, name)
			return setting.Exists() && a.lasts(setting)
		})
		alone := a.helmetCall(handler, "hsts", "strictTransportSecurity")
		byHand := slices.ContainsFunc(
			a.valuesOfHeader(handler, hstsHeader),
			func(n syntax.Node) bool { return !noMaxAge.MatchString(a.code.Spell(n)) },
		)
		return configured || alone.Exists() && a.lasts(alone.Argument(0)) || byPackage(handler) || byHand || a.turnsAwayHTTP(handler)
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
		return ofRequest && (name == "secure" || name == "protocol" && n.Parent().Is("binary_expression") && !n.Parent().HasToken("+")) ||
			strings.EqualFold(text, "x-forwarded-proto")
	})
	return looks && flow.Any(a.code.Reach(handler, "call_expression"), func(call syntax.Node) bool {
		return slices.Contains([]string{"redirect", "status", "sendStatus", "writeHead"}, flow.Name(call.Callee())) && !a.code.OffInProduction(call)
	})
}

func checkPolicyAndHTTPS(a *app, s *express.Server) []finding {
	return slices.Concat(
		a.protectedBy(s, protector{"a Content-Security-Policy", a.sendsPolicy(), a.policyUnclear, isOperational}),
		a.protectedBy(s, protector{"an enforcement of HTTPS", a.enforcesHTTPS(), a.hstsUnclear, isOperational}))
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
