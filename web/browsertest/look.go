package browsertest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type screen struct {
	name          string
	width, height int64
}

var desktop, phone = screen{"wide", 1280, 860}, screen{"phone", 390, 800}

// show returns once the page has been drawn anew, since a chart loses a click that comes before that.
func (p *Page) show(s screen, scheme string) {
	p.t.Helper()
	p.Do(chromedp.EmulateViewport(s.width, s.height))
	_, err := chromedp.Call(p.Ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"}},
	})
	require.NoError(p.t, err)
	p.Eval(`document.fonts.ready.then(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))))`, nil)
}

// Screenshot saves the page wide and on a phone, light and dark, into the
// folder that REPROBE_SCREENSHOTS names. Without that it does nothing.
func (p *Page) Screenshot(name string) {
	p.t.Helper()
	dir := os.Getenv("REPROBE_SCREENSHOTS")
	if dir == "" {
		return
	}
	require.NoError(p.t, os.MkdirAll(dir, 0o755))
	defer p.show(desktop, "light")
	for _, s := range []screen{desktop, phone} {
		for _, scheme := range []string{"light", "dark"} {
			p.show(s, scheme)
			picture, err := chromedp.Run(p.Ctx, chromedp.FullScreenshot(100))
			require.NoError(p.t, err)
			require.NoError(p.t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%s-%s.png", name, s.name, scheme)), picture, 0o644))
		}
	}
}

const seriousFindings = `axe.run(%s).then(({ violations }) => violations
	.filter((v) => v.impact === "serious" || v.impact === "critical")
	.flatMap((v) => v.nodes.slice(0, 3).map((node) => v.id + ": " + node.html + " " + node.failureSummary)))`

// CheckAccessibility fails the test on what axe-core finds serious, on poor
// contrast in the dark theme, and on a page that is wider than a phone.
func (p *Page) CheckAccessibility() {
	p.t.Helper()
	source, err := axeSource()
	require.NoError(p.t, err)
	p.Eval("if (!window.axe) {"+source+"\n}; true", nil)
	var light, dark []string
	p.Eval(fmt.Sprintf(seriousFindings, `{ resultTypes: ["violations"], preload: false }`), &light)
	assert.Empty(p.t, light)

	defer p.show(desktop, "light")
	p.show(phone, "dark")
	p.Eval(fmt.Sprintf(seriousFindings, `{ resultTypes: ["violations"], preload: false, runOnly: ["color-contrast"] }`), &dark)
	assert.Empty(p.t, dark, "in the dark theme")
	var overflow int
	p.Eval(`document.documentElement.scrollWidth - innerWidth`, &overflow)
	assert.LessOrEqual(p.t, overflow, 0, "the page is wider than a phone")
}

// axeSource reads axe-core from the root's npm packages, and installs them if need be.
var axeSource = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module's root: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(module)))
	file := filepath.Join(root, "node_modules", "axe-core", "axe.min.js")
	if _, err := os.Stat(file); errors.Is(err, os.ErrNotExist) {
		if output, err := exec.Command("npm", "ci", "--prefix", root, "--ignore-scripts", "--no-audit").CombinedOutput(); err != nil {
			return "", fmt.Errorf("install axe-core with npm ci: %w\n%s", err, output)
		}
	}
	source, err := os.ReadFile(file)
	return string(source), err
})
