package ui_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/a-h/templ"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"reprobe/engine/report"
	"reprobe/web/browsertest"
	"reprobe/web/static"
	"reprobe/web/ui"
)

func TestMain(m *testing.M) {
	code := m.Run()
	browsertest.Close()
	os.Exit(code)
}

func with(parent templ.Component, children ...templ.Component) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		return parent.Render(templ.WithChildren(ctx, templ.Join(children...)), w)
	})
}

func gallery() templ.Component {
	var verdicts []templ.Component
	for _, verdict := range report.Verdicts() {
		verdicts = append(verdicts, ui.Verdict(verdict, "probed 5 of 9 discovered", report.Scope{Probed: 5, Discovered: 9}))
	}
	return with(
		ui.Layout(ui.Page{
			Title: "Components", Lead: "One of each.", Project: &ui.Project{ID: 1, Name: "orders"}, Tab: ui.TabRuns,
			Actions: ui.PostButton("/", ui.Button{Label: "Run", Icon: "play", Kind: ui.Primary}),
		}),
		ui.VerdictBanner(report.Fixed, "probed 2 of 9 discovered", report.Scope{Probed: 2, Discovered: 9}),
		with(ui.Card(ui.Section{Title: "Verdicts"}), verdicts...),
		with(ui.Form("/", "That did not work."), ui.Field(ui.Input{Name: "name", Label: "Name", Hint: "Any name.", Error: "It is taken."})),
		ui.Diff(
			"--- a/a.js\n+++ b/a.js\n@@ -1,2 +1,2 @@\n // sum\n-const n = list.length + 1 + '' // old\n+const n = (list ?? []).length + 1 + '' // new\n",
		),
		ui.Copyable("curl localhost"),
		ui.Time(time.Date(2026, 3, 1, 12, 30, 0, 0, time.UTC)),
	)
}

func TestTheShellInABrowser(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/static/", http.StripPrefix("/static/", static.Handler()))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", ui.ContentSecurityPolicy("abc"))
		assert.NoError(t, gallery().Render(ui.WithRequest(r.Context(), ui.Request{User: "Admin"}), w))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	page := browsertest.Open(t)
	page.Go(server.URL)
	page.Screenshot("components")
	page.CheckAccessibility()

	page.Press(kb.Tab)
	assert.Equal(t, "Skip to content", page.Text(":focus"))

	page.Click(".menu summary")
	page.Fill("[data-preference=theme]", "dark")
	page.Fill("[data-preference=zone]", "utc")
	page.Press(kb.Escape)
	page.Wait(`!document.querySelector(".menu").open`)
	page.Go(server.URL)
	page.Wait(`getComputedStyle(document.documentElement).colorScheme === "dark"`)
	assert.Contains(t, page.Text("time"), "12:30 UTC")
}
