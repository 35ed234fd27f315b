package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/check/expect"
	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web/browsertest"
)

// anotherOwner is the same shop, as somebody else sees it.
func (s *draftedShop) anotherOwner() *draftedShop {
	other := *s
	other.client = s.As(store.Owner)
	s.Name(s.project, other.client.User, store.MayManage)
	return &other
}

func (s *draftedShop) mustSave(text string) {
	s.t.Helper()
	require.Equal(s.t, http.StatusOK, s.save(s.state().Version.Number, text).Status)
}

// runAnswering records a run that applies what is approved, and gets these bodies from /tax.
func (s *draftedShop) runAnswering(bodies map[string]string) {
	set, err := expect.Load(s.t.TempDir(), []byte(s.state().Version.Text))
	require.NoError(s.t, err)
	var answers []expect.Answer
	for target, body := range bodies {
		answers = append(answers, expect.Answer{Request: expect.Request{Target: target}, Route: "GET /tax", Status: 200, Body: []byte(body)})
	}
	found := storetest.HealthyReport()
	found.Answers, _ = set.Judge(answers, nil)
	s.AddRun(s.project, store.Outcome{Report: found, Declared: &expect.Source{}, Recordings: set.Record(answers, nil)})
}

// editorView finds CodeMirror's view, as its own findFromDOM does.
const editorView = `(await import(document.querySelector("script[src*=expectation_file]").src.replace("js/expectation_file", "vendor/codemirror"))).EditorView.findFromDOM(document.querySelector(".cm-editor"))`

func editorText(page *browsertest.Page) (text string) {
	page.Eval(`(async () => `+editorView+`.state.doc.toString())()`, &text)
	return text
}

func typeOver(page *browsertest.Page, old, typed string) {
	page.Eval(fmt.Sprintf(`(async () => {
		const view = %s, from = view.state.doc.toString().indexOf(%q);
		view.dispatch({ changes: { from, to: from + %d, insert: %q } });
	})()`, editorView, old, len(old), typed), nil)
}

const twoAmounts = `[
  // agreed with finance
  { "route": "/tax?amount=100", "json": [{ "path": "total", "equals": 108 }] },
  { "route": "/tax?amount=200", /* the second */ "status": 200, "json": [{ "path": "total", "equals": 16 }] },
  { "route": "/stock", "status": 200 }
]
`

func TestCombiningKeepsBothOwnersWorkOrNamesTheClash(t *testing.T) {
	ada := newDraftedShop(t, "")
	bob := ada.anotherOwner()
	ada.mustSave(twoAmounts)
	first, second := ada.browse("/file"), bob.browse("/file")
	typeOver(first, `{ "route": "/stock"`, `// { "route": "/stock"`)
	typeOver(first, `16 }] },`, `216 }] }, // Ada's sum`)
	typeOver(first, `108`, `107`)
	first.Follow("#save")
	typeOver(second, `"status": 200, "json"`, `"status": "2xx", /* Bob's range */ "json"`)
	typeOver(second, `108`, `109`)
	second.Click("#save")
	second.WaitText(ada.client.User.Name + " saved version 2 while you were editing")
	second.Click("#combine")
	second.WaitText("Combined, but for what you both changed")
	assert.Contains(t, second.Text("#notices"), "/tax?amount=100 › total › equals: you wrote 109, and they wrote 107")
	assert.NotContains(t, second.Text("main"), "has both changes")
	second.Screenshot("expectation-clash")
	second.Follow("#save")
	for _, kept := range []string{"// agreed with finance", "109", "/* the second */", `"2xx", /* Bob's range */`, "216", "// Ada's sum", `// { "route": "/stock"`} {
		assert.Contains(t, ada.state().Version.Text, kept)
	}
	assert.Len(t, ada.state().Approved.Declarations, 2)

	importFile(second, `{ "route": "/tax?amount=200", "status": 201 } // imported`)
	second.WaitText("Took in 1 declaration")
	for _, kept := range []string{"/* the second */", "/* Bob's range */", "// imported"} {
		assert.Contains(t, editorText(second), kept)
	}
	typeOver(second, `"status": 201 }`, `"status": 201 }, { "route": "/tax?amount=200", "status": 404 }`)
	second.WaitText("the status contradicts")
	typeOver(second, `"status": 404`, `"stats": 404`)
	typeOver(second, `"equals": 109`, `"equal": 109`)
	second.WaitText(`unknown key "equal"`)
	second.WaitText(`unknown key "stats"`)

	first.Go(ada.URL + ada.base + "/versions/1")
	assert.NotContains(t, first.Text(".diff"), "Bob's range")
	first.Follow("#against-current")
	assert.Contains(t, first.Text(".diff"), "Bob's range")
}

func TestTwoOwnersEditTheSecondRequestOfARoute(t *testing.T) {
	ada := newDraftedShop(t, "")
	bob, cy := ada.anotherOwner(), ada.anotherOwner()
	ada.mustSave(twoAmounts)
	ada.runAnswering(map[string]string{"/tax?amount=100": `{"total": 108}`, "/tax?amount=200": `{"total": 216}`})
	state := ada.state()
	path := "/declared/" + state.ID(state.Approved.Declarations[1])
	first, second := ada.browse(path), bob.browse(path)
	assert.Contains(t, first.Text(".recorded"), `"total": 216`)
	first.Fill(lastExpectedValue, "216")
	first.Follow("#approve")
	assert.Equal(t, strings.Replace(twoAmounts, "16", "216", 1), ada.state().Version.Text)

	first.WaitText("No run can resolve 1 open incident")
	first.Screenshot("expectation-outdated")
	first.Follow("#outdated button")
	assert.Equal(t, []string{"closed"}, ada.incidentStates())

	cy.mustSave(strings.Replace(ada.state().Version.Text, "[\n", "[\n  { \"route\": \"/health\", \"status\": 200 },\n", 1))
	second.Fill(lastExpectedValue, "217")
	second.Click("#approve")
	second.WaitText(ada.client.User.Name + " changed this in version 2.")
	assert.NotContains(t, second.Text("[data-diff]"), "108")
	second.Follow("#save-mine")
	assert.Contains(t, ada.state().Version.Text, strings.Replace(twoAmounts[2:], "16", "217", 1))

	ada.runAnswering(map[string]string{"/tax?amount=100": `{"total": 108}`})
	first.Go(ada.URL + ada.base + path)
	first.WaitText("has no answer to this request")
}

func TestWhoeverDecidesADraftSecondIsTold(t *testing.T) {
	ada := newDraftedShop(t, "")
	bob := ada.anotherOwner()
	first, second := ada.browse(""), bob.browse("")
	first.Follow("#approve")
	pressAndLeave(second, "r")
	second.WaitText("Nothing was changed. " + ada.client.User.Name + " has approved /health, and it stays in force")
	assert.Empty(t, ada.state().Rejected())

	bob.client.Post(bob.base+"/drafts", url.Values{"decision": {"reject"}, "draft": {ada.state().Queue()[0].Handle()}})
	first.Click("#approve")
	first.WaitText(bob.client.User.Name + " rejected this draft.")
	first.Follow("#save-mine")
	assert.Len(t, ada.state().Approved.Declarations, 2)
	assert.Empty(t, ada.state().Rejected())
}

func TestUnsavedTextIsNotLost(t *testing.T) {
	shop := newDraftedShop(t, "")
	shop.mustSave(twoAmounts)
	page := shop.browse("/file")
	tab := page.NewTab()
	tab.Go(shop.URL + shop.base + "/file")
	typeOver(page, "finance", "the first tab")
	typeOver(tab, "finance", "the second tab")
	tab.Go(shop.URL + shop.base + "/file")
	tab.WaitText("Another tab has other unsaved changes")
	assert.Contains(t, editorText(tab), "the second tab")
	tab.Follow("#undo")
	assert.Equal(t, twoAmounts, editorText(tab))
	tab.Close()
	page.Go(shop.URL + shop.base + "/file")
	page.WaitText("Your unsaved changes are back.")

	page.Eval(`window.confirm = (question) => ((window.asked = question), false); true`, nil)
	page.Click("#undo")
	page.Wait(`window.asked === "Throw away your unsaved changes?"`)
	assert.Contains(t, editorText(page), "the first tab")

	const holdSave = `{
		const send = fetch;
		window.fetch = (url, options) => /\/(lint|try)$/.test(url) ? send(url, options) : new Promise((go) => (window.release = () => go(send(url, options))));
	} true`
	page.Eval(holdSave, nil)
	page.Click("#save")
	typeOver(page, "the second", "typed meanwhile")
	page.Leave(func() { page.Eval(`release(); true`, nil) })
	assert.Contains(t, shop.state().Version.Text, "the first tab")
	assert.Contains(t, editorText(page), "typed meanwhile")
	page.Follow("#save")
	assert.Contains(t, shop.state().Version.Text, "typed meanwhile")

	page.Go(shop.URL + shop.base + "/drafts")
	page.Eval(holdSave, nil)
	page.Click("#approve")
	page.Fill("#checks li:first-child [name=operand]", "204")
	page.Leave(func() { page.Eval(`release(); true`, nil) })
	page.WaitText("expected 204, got 200")
	page.Follow("#approve")
	assert.Equal(t, "Changed /health", shop.state().Version.Summary)
}
