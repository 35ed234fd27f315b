package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

const pollInterval = 25 * time.Millisecond

// Go loads a page.
func (p *Page) Go(url string) {
	p.t.Helper()
	p.Do(chromedp.Navigate(url))
}

// Click clicks with the mouse on the first match of a CSS selector, once it is visible.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.waitVisible(selector)
	p.Do(chromedp.Click(chromedp.CSS(selector)))
}

// Follow clicks a link or button, and waits for the page that it leads to.
func (p *Page) Follow(selector string) {
	p.t.Helper()
	p.Leave(func() { p.Click(selector) })
}

// Leave does something that leads to another page, and waits for that page.
func (p *Page) Leave(act func()) {
	p.t.Helper()
	p.Eval(`window.left = true`, nil)
	act()
	p.Wait(`!window.left && document.readyState === "complete"`)
}

// Fill sets the value of an input, a text area or a select.
func (p *Page) Fill(selector, value string) {
	p.t.Helper()
	p.waitVisible(selector)
	p.Eval(fmt.Sprintf(`{
		const field = document.querySelector(%q);
		field.focus();
		field.value = %q;
		for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
	}`, selector, value), nil)
}

// Press types keys, such as kb.Enter, into whatever has the focus.
func (p *Page) Press(keys string) {
	p.t.Helper()
	p.Do(chromedp.KeyEvent(keys))
}

// Text gives the visible text of the first match of a selector, once there is one.
func (p *Page) Text(selector string) (text string) {
	p.t.Helper()
	p.waitVisible(selector)
	p.Eval(fmt.Sprintf(`document.querySelector(%q).innerText`, selector), &text)
	return text
}

// WaitText waits until the page shows some text.
func (p *Page) WaitText(text string) {
	p.t.Helper()
	p.Wait(`document.body.innerText.includes(` + strconv.Quote(text) + `)`)
}

func (p *Page) waitVisible(selector string) {
	p.t.Helper()
	p.Wait(fmt.Sprintf(`document.querySelector(%q)?.checkVisibility()`, selector))
}

// Wait waits until a JavaScript expression is truthy, across page loads.
func (p *Page) Wait(condition string) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(pollInterval) {
		// An error only means that the page is between two documents.
		if result, _ := p.evaluate(`Boolean(` + condition + `)`); string(result) == "true" {
			return
		}
	}
	shown, err := p.evaluate(`location.href + "\n" + document.body.innerText`)
	p.t.Fatalf("waited in vain for %s (%v) on %s", condition, err, shown)
}

// Eval runs JavaScript, awaits it, and decodes its value into result unless that is nil.
func (p *Page) Eval(script string, result any) {
	p.t.Helper()
	value, err := p.evaluate(script)
	require.NoError(p.t, err)
	if result != nil {
		require.NoError(p.t, json.Unmarshal(value, result))
	}
}

func (p *Page) evaluate(script string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(p.Ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[[]byte](script, chromedp.EvalAwaitPromise))
}

// Download clicks a link, and gives the file that the browser saves under that name.
func (p *Page) Download(selector, name string) string {
	p.t.Helper()
	dir := p.t.TempDir()
	_, err := chromedp.CallBrowser(p.Ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir,
		BrowserContextID: chromedp.FromContext(p.Ctx).BrowserContextID,
	})
	require.NoError(p.t, err)
	p.Click(selector)
	var content []byte
	require.Eventually(p.t, func() bool {
		content, err = os.ReadFile(filepath.Join(dir, name))
		return err == nil && len(content) > 0
	}, patience, pollInterval, "%s was not downloaded", name)
	return string(content)
}
