package rules

import (
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/express"
	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var healthRoute = rule{
	title:       "There is a health route",
	explanation: "A host asks it before sending traffic to a new instance, and restarts one that stops answering.",
	advice:      "Add GET /health, ahead of any login.",
	reads:       server,
	check:       eachServer(checkHealth),
	fix: mendEachServer(checkHealth, func(d *draft, s *express.Server) error {
		place, err := d.afterHeaders(s)
		if err == nil {
			d.put(place, written(place.file(), "%s.get('/health', (_req, res) => {\n  res.json({ status: 'ok' });\n});", place.app))
		}
		return err
	}),
}

var metricsRoute = rule{
	title:       "There are metrics to scrape",
	explanation: "Without them, a leak or a stalled event loop is first noticed by users.",
	advice:      "Serve GET /metrics, for instance from prom-client.",
	reads:       server,
	check:       eachServer(checkMetrics),
	fix:         mendEachServer(checkMetrics, addMetrics),
}

var withoutDashes = strings.NewReplacer("-", "", "_", "")

var healthWords = []string{"health", "healthz", "healthcheck", "healthy", "livez", "readyz", "liveness", "readiness"}

// probeWords are a health path by themselves. After a resource's name they are not: /orders/status.
var probeWords = []string{"ping", "status", "ready", "live", "alive", "up", "heartbeat", "check"}

// healthParts may follow a health word. Any other makes it a resource's name: /health/records.
var healthParts = slices.Concat(
	healthWords,
	probeWords,
	[]string{"startup", "db", "database", "redis", "cache", "deep", "full", "detailed", "details", "info"},
)

func isHealthPath(path string) bool {
	var words []string
	for _, segment := range express.Segments(strings.ToLower(path)) {
		if word := withoutDashes.Replace(segment); word != "" && word != "api" && !isVersion(segment) {
			words = append(words, word)
		}
	}
	if len(words) == 0 || strings.Contains(path, ":") {
		return false
	}
	last := words[len(words)-1]
	return len(words) == 1 && slices.Contains(probeWords, last) ||
		slices.Contains(healthParts, last) && slices.ContainsFunc(words, func(word string) bool { return slices.Contains(healthWords, word) })
}

// metricsParents may come before /metrics. Under any other, the figures are a resource's: /sales/metrics.
var metricsParents = slices.Concat(
	healthWords,
	[]string{
		"",
		flow.Unknown,
		"api",
		"internal",
		"private",
		"admin",
		"actuator",
		"ops",
		"system",
		"status",
		"monitor",
		"monitoring",
		"observability",
		"telemetry",
		"management",
	},
)

func isMetricsPath(path string) bool {
	segments := slices.DeleteFunc(express.Segments(path), func(segment string) bool {
		return isVersion(segment) || slices.Contains(metricsParents, withoutDashes.Replace(segment))
	})
	return len(segments) > 0 && !slices.ContainsFunc(segments, func(segment string) bool {
		return !slices.Contains([]string{"metrics", "prometheus"}, withoutDashes.Replace(segment))
	})
}

// isOperational recognises the routes that hosts and monitors call.
func isOperational(route *express.Layer) bool {
	return onlyReads(route) && (isHealthPath(route.Paths[0]) || isMetricsPath(route.Paths[0]))
}

func onlyReads(route *express.Layer) bool {
	return !slices.Contains([]string{"post", "put", "patch", "delete"}, route.Method)
}

// endsInNotFound recognises the handler for unknown paths, past which no request gets.
func (a *app) endsInNotFound(layer *express.Layer) bool {
	handler := layer.Handlers[0]
	if !layer.OnApp || layer.Path.Exists() || !handler.IsFunction() || len(handler.Parameters()) > 3 || layer.Call.Ancestor("if_statement").Exists() {
		return false
	}
	mayPassOn := flow.Any(handler.Find("if_statement", "switch_statement", "ternary_expression", "call_expression"), func(n syntax.Node) bool {
		return !n.IsCall() || len(n.Arguments()) == 0 && n.Callee().Declaration().Kind == syntax.BoundParameter
	})
	return !mayPassOn && flow.Any(handler.Find("number", "member_expression"), namesStatus("404", "NOT_FOUND"))
}

// namesStatus recognises an HTTP status, written as its number or as a library's constant.
func namesStatus(number, constant string) func(syntax.Node) bool {
	return func(n syntax.Node) bool { return n.Text() == number || flow.Name(n) == constant }
}

// missingRoute reports that no request is answered on a path that passes the test.
func (a *app) missingRoute(s *express.Server, test func(path string) bool, example string) []finding {
	found := []finding{at(s.Creation, "the app has no route such as GET %s", example)}
	end := slices.IndexFunc(s.Middleware, a.endsInNotFound)
	for _, layer := range slices.Concat(s.Routes, s.Middleware) {
		if !slices.ContainsFunc(layer.Paths, test) || !a.answersGet(layer) {
			continue
		}
		switch {
		case end >= 0 && layer.Index > s.Middleware[end].Index:
			found = []finding{at(layer.Call, "%s comes after the handler for unknown paths, so it never answers", layer.Paths[0])}
		case len(s.Conditions(a.code, layer)) > 0:
			found = []finding{unsure(layer.Call, "%s is added only under a condition that the source does not settle", layer.Paths[0])}
		default:
			return nil
		}
	}
	return found
}

func (a *app) answersGet(layer *express.Layer) bool {
	if layer.Method == "" {
		return layer.Handlers[0].IsCall() || len(a.answersIn(layer.Handlers[0])) > 0
	}
	return layer.Method == "get" || layer.Method == "all"
}

func checkHealth(a *app, s *express.Server) []finding {
	byTerminus := slices.ContainsFunc(a.code.CallsInto("@godaddy/terminus"), func(call syntax.Node) bool {
		return a.code.Option(call.Argument(1), "healthChecks").Exists()
	})
	if byTerminus || len(s.Having(a.madeBy("express-actuator"))) > 0 || len(a.code.CallsInto("lightship")) > 0 {
		return nil
	}
	return a.missingRoute(s, isHealthPath, "/health")
}

func checkMetrics(a *app, s *express.Server) []finding {
	exporters := a.madeBy("express-prom-bundle", "express-prometheus-middleware", "prometheus-api-metrics", "swagger-stats", "express-actuator")
	if len(s.Having(exporters)) > 0 || len(a.code.CallsInto("@opentelemetry/exporter-prometheus")) > 0 {
		return nil
	}
	return a.missingRoute(s, isMetricsPath, "/metrics")
}

// metricsCode has a registry of its own, so that making the app twice, as tests do, registers nothing twice.
const metricsCode = `const %[2]s = new %[3]s();
%[4]s({ register: %[2]s });
%[1]s.get('/metrics', (_req, res, next) => {
  %[2]s.metrics().then((text) => res.type(%[2]s.contentType).send(text), next);
});`

func addMetrics(d *draft, s *express.Server) error {
	place, err := d.beforeRoutes(s)
	if err != nil {
		return err
	}
	if used := d.code.CallsInto("prom-client"); len(used) > 0 {
		return leave("the app has metrics of its own (%s at %s), which the route must serve", flow.Name(used[0].Callee()), used[0].Location())
	}
	file := place.file()
	client := d.importInto(file, "prom-client", "Registry", "Registry")
	collect := d.importInto(file, "prom-client", "collectDefaultMetrics", "collectDefaultMetrics")
	d.put(place, written(file, metricsCode, place.app, freshName(file, "metrics"), client, collect))
	d.assume("The proxy keeps /metrics from the public, or the process's memory and version may be known to it.")
	return d.needPackage("prom-client")
}
