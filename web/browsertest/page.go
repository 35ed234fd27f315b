package browsertest

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Page is one tab. Its methods fail the test when they cannot do their job.
type Page struct {
	// Ctx is for chromedp actions that Page has no method for.
	Ctx context.Context
	// Close closes the tab before the test ends.
	Close func()
	t     testing.TB

	mu       sync.Mutex
	problems []string
}

// Open gives an empty tab, which is closed when the test ends. It accepts every confirmation.
func Open(t testing.TB) *Page {
	t.Helper()
	return open(browser(t), t, chromedp.WithNewBrowserContext())
}

// NewTab gives another tab with the same cookies and storage.
func (p *Page) NewTab() *Page {
	p.t.Helper()
	return open(p.Ctx, p.t, chromedp.WithExistingBrowserContext(chromedp.FromContext(p.Ctx).BrowserContextID))
}

func open(parent context.Context, t testing.TB, option chromedp.ContextOption) *Page {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(parent, option)
	p := &Page{Ctx: ctx, Close: closeTab, t: t}
	t.Cleanup(func() {
		closeTab()
		p.mu.Lock()
		defer p.mu.Unlock()
		assert.Empty(t, p.problems, "the browser's console has errors")
	})
	require.NoError(t, chromedp.Listen(ctx, p.hear))
	p.show(desktop, "light")
	return p
}

func (p *Page) hear(event any) {
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		p.note((&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" && len(e.Args) > 0 {
			p.note(string(e.Args[0].Value) + e.Args[0].Description)
		}
	case *log.EventEntryAdded:
		// Tests ask for refusals and dropped connections on purpose, but never for a missing asset.
		if e.Entry.Level == "error" && (e.Entry.Source != "network" || strings.Contains(e.Entry.URL, "/static/")) {
			p.note(e.Entry.Text + " " + e.Entry.URL)
		}
	case *page.EventJavascriptDialogOpening:
		go func() {
			// A dialog that stays open fails the step that waits behind it.
			_, _ = chromedp.Call(p.Ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}()
	}
}

func (p *Page) note(problem string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.problems = append(p.problems, problem)
}

// SetCookies gives the tab cookies for the whole host of url, such as those of a sign-in.
func (p *Page) SetCookies(url string, cookies []*http.Cookie) {
	p.t.Helper()
	for _, cookie := range cookies {
		_, err := chromedp.Call(p.Ctx, network.SetCookie, network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: url, Path: "/"})
		require.NoError(p.t, err)
	}
}

// Do runs chromedp actions.
func (p *Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.Ctx, patience)
	defer cancel()
	require.NoError(p.t, chromedp.Do(ctx, steps...))
}
