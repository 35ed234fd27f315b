// Package browsertest drives the dashboard in Chromium. A test binary shares
// one browser, and each Page has its own cookies. A script error or a breach
// of the content security policy fails the test.
package browsertest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// patience is generous, so that a loaded machine fails no test.
const patience = 2 * time.Minute

var errNoBrowser = errors.New("no Chromium was found: install it, or name it in REPROBE_CHROMIUM")

var shared struct {
	sync.Mutex
	ctx  context.Context
	stop func()
}

func browser(t testing.TB) context.Context {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.ctx != nil {
		return shared.ctx
	}
	program, err := findChromium()
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)

	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stopBrowser := chromedp.NewContext(allocator)
	stop := func() { stopBrowser(); stopAllocator() }
	if err := chromedp.Do(ctx); err != nil {
		stop()
		t.Fatalf("start %s: %v", program, err)
	}
	shared.ctx, shared.stop = ctx, stop
	return ctx
}

func findChromium() (string, error) {
	for _, name := range []string{
		os.Getenv("REPROBE_CHROMIUM"), "chromium", "chromium-browser", "google-chrome",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	} {
		if program, err := exec.LookPath(name); err == nil {
			return program, nil
		}
	}
	return "", errNoBrowser
}

// Close ends the browser, if one was started. Call it from TestMain.
func Close() {
	shared.Lock()
	defer shared.Unlock()
	if shared.ctx != nil {
		shared.stop()
		shared.ctx = nil
	}
}
