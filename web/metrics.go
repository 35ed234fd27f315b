package web

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"reprobe/engine/report"
	"reprobe/store"
)

// The measures of the projects that the caller may see, which every server gives alike.
var (
	runsMetric     = prometheus.NewDesc("reprobe_runs", "Runs that have not ended.", []string{"state"}, nil)
	waitMetric     = prometheus.NewDesc("reprobe_queue_wait_seconds", "How long the oldest queued run has waited.", nil, nil)
	projectsMetric = prometheus.NewDesc("reprobe_projects", "Projects by the result of their main branch's last run.", []string{"result"}, nil)
)

type metrics struct {
	store    *store.Store
	requests *prometheus.HistogramVec
	process  *prometheus.Registry
}

func newMetrics(s *store.Store, h *hub) *metrics {
	m := &metrics{store: s, requests: prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "reprobe_http_request_duration_seconds", Help: "How long this server took to answer.",
	}, []string{"route", "status"})}
	viewers := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "reprobe_live_viewers", Help: "Websockets that are open on this server.",
	}, func() float64 { return float64(h.viewers()) })
	m.process = prometheus.NewRegistry()
	m.process.MustRegister(m.requests, viewers, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) serve(c echo.Context) error {
	census, err := m.store.Census(contextOf(c), visibleOf(c))
	if err != nil {
		return err
	}
	projects := prometheus.NewRegistry()
	projects.MustRegister(censusCollector(census))
	promhttp.HandlerFor(prometheus.Gatherers{m.process, projects}, promhttp.HandlerOpts{}).ServeHTTP(c.Response(), c.Request())
	return nil
}

func (m *metrics) count(c echo.Context, took time.Duration) {
	if status := c.Response().Status; status != http.StatusSwitchingProtocols {
		m.requests.WithLabelValues(cmp.Or(c.Path(), "none"), strconv.Itoa(status)).Observe(took.Seconds())
	}
}

type censusCollector store.Census

func (censusCollector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- runsMetric
	descriptions <- waitMetric
	descriptions <- projectsMetric
}

func (census censusCollector) Collect(measures chan<- prometheus.Metric) {
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		measures <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
	}
	gauge(runsMetric, float64(census.Queued), string(store.Queued))
	gauge(runsMetric, float64(census.Running), string(store.Running))
	gauge(waitMetric, census.LongestWait.Seconds())
	for _, result := range append(report.Verdicts(), report.Verdict(store.Failed), "none") {
		gauge(projectsMetric, float64(census.Projects[string(result)]), string(result))
	}
}
