package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/web/browsertest"
)

func TestFromFirstStartToThePatch(t *testing.T) {
	t.Parallel()
	t.Cleanup(browsertest.Close)
	app := newGatedApp(t, report.PhaseReproduce)
	server := startProcess(t, "serve", "--data-dir", t.TempDir(), "--base-path", "/reprobe")
	page := browsertest.Open(t)

	page.Go(server.awaitOutput(`\S+/welcome/\w+`)[0])
	page.Fill("[name=name]", "First Admin")
	page.Fill("[name=email]", "admin@example.com")
	page.Fill("[name=password]", "a long enough password")
	page.Follow("main button")
	page.Follow(`main a[href$="/projects/new"]`)
	page.Fill("[name=source]", app.dir)
	page.Follow("button[value=run]")

	app.awaitHeld()
	const liveProgress = `document.querySelector("#live-phases .running")?.dataset.phase === "reproduce" &&
		document.querySelector("#live-routes").innerText.includes("/counts") &&
		document.querySelector("#log-lines").innerText.split("warming up <img src=x>").length > 1`
	page.Wait(liveProgress)
	page.Screenshot("first-run-live")
	streamed := page.Text("#log-lines")
	page.Go(server.url + "/runs/1")
	page.Wait(liveProgress)
	assert.Contains(t, page.Text("#log-lines"), streamed, "a reload misses nothing")

	close(app.release)
	page.Wait(`document.querySelector("#patch")`)
	assert.Contains(t, page.Text(".verdict-banner"), "probed 2 of 2 discovered")
	page.Screenshot("first-run-fixed")
	patch := page.Download(`#patch a[href$="/patch"]`, "reprobe-run-1.patch")
	apply := exec.Command("git", "apply", "--check")
	apply.Dir, apply.Stdin = app.dir, strings.NewReader(patch)
	complaint, err := apply.CombinedOutput()
	require.NoError(t, err, "%s", complaint)
	assert.Contains(t, patch, "order.items")
}
