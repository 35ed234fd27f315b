package web_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/store/storetest"
	"reprobe/web/browsertest"
)

const lastExpectedValue = "#checks li:last-child [name=operand]"

func (s *draftedShop) browse(path string) *browsertest.Page {
	page := browsertest.Open(s.t)
	page.SetCookies(s.URL, s.client.Cookies())
	page.Go(s.URL + s.base + path)
	return page
}

func (s *draftedShop) signInAgain(page *browsertest.Page) {
	page.WaitText("You are signed out")
	page.Follow("#sign-in-again")
	page.Fill("[name=email]", s.client.User.Email)
	page.Fill("[name=password]", storetest.Password)
	page.Follow("form button")
	page.WaitText("Your unsaved changes are back.")
}

func (s *draftedShop) expireSignIns() {
	require.NoError(s.t, s.SQL.Exec("DELETE FROM sessions").Error)
	s.client = s.SignedIn(s.client.User)
}

func pressAndLeave(page *browsertest.Page, key string) { page.Leave(func() { page.Press(key) }) }

// chooseCondition changes the last check, and gives the value that it then has.
func chooseCondition(page *browsertest.Page, operator string) (operand string) {
	page.Eval(fmt.Sprintf(`{
		const condition = document.querySelector("#checks li:last-child select");
		condition.value = %q;
		condition.dispatchEvent(new Event("input", { bubbles: true }));
		document.querySelector(%q).value;
	}`, operator, lastExpectedValue), &operand)
	return operand
}

func TestOwnerWorksThroughTheQueueByKey(t *testing.T) {
	shop := newDraftedShop(t, "")
	page := shop.browse("")
	page.WaitText("Draft 1 of 4")
	pressAndLeave(page, "s")
	assert.Equal(t, "GET /orders/7", page.Text("#sheet-title"))
	assert.NotContains(t, page.Text("main"), "t0ps3cret")

	page.Click(`[data-name="json lines[1].price"]`)
	page.Press("10" + kb.Enter)
	for _, step := range [][2]string{{"type", "number"}, {"exists", "true"}, {"equals", "10"}} {
		assert.Equal(t, step[1], chooseCondition(page, step[0]), "the value follows the condition %s", step[0])
	}
	page.WaitText("lines[1].price equals: expected 10, got 9")
	page.Press(kb.Escape + "x")
	page.Screenshot("expectation-draft")
	page.CheckAccessibility()
	page.Press("A")
	page.WaitText("You have unsaved changes to /orders/:id")
	pressAndLeave(page, "a")
	assert.Contains(t, shop.state().Version.Text, `{ "path": "lines[1].price", "equals": 10 }`)

	assert.Equal(t, "GET /stock", page.Text("#sheet-title"))
	pressAndLeave(page, "r")
	page.Press("x")
	pressAndLeave(page, "j")
	page.Press("x")
	page.WaitText("2 selected")
	pressAndLeave(page, "A")
	page.WaitText("Approved 2 drafts unchanged")
	assert.Contains(t, page.Text("#declared"), "Approved unchanged")
	state := shop.state()
	require.Len(t, state.Approved.Declarations, 3)
	assert.False(t, state.Unchanged(state.Approved.Declarations[0]))
	assert.Equal(t, "GET /stock", state.Rejected()[0].Route)
	assert.Equal(t, state.Version.Text, page.Download("#download", "expectations.json"))
	page.Screenshot("expectation-declared")

	page.Follow("#declared tr:last-child a.button")
	assert.Regexp(t, `^\d`, chooseCondition(page, "notEquals"), "the answer's value, in place of the name of its type")
	page.Click("#checks li:last-child [data-remove]")
	page.Follow("#approve")
	assert.Equal(t, "Changed /health", shop.state().Version.Summary)
	assert.NotContains(t, shop.state().Version.Text, "uptime")

	page.Go(shop.URL + shop.base + "/rejected")
	page.Follow("[value=restore]")
	assert.Equal(t, "GET /stock", page.Text("#sheet-title"))
}

func TestACorrectionSurvivesASignOutAndAConflict(t *testing.T) {
	shop := newDraftedShop(t, "")
	page := shop.browse(fmt.Sprintf("/drafts/%d", shop.state().Queue()[3].ID))
	page.Fill(lastExpectedValue, "amount * (1 +")
	page.WaitText("is not valid: unexpected end")
	page.Click("#approve")
	page.WaitText("Not saved")

	shop.expireSignIns()
	page.Fill(lastExpectedValue, "amount * (1 + rate)")
	shop.signInAgain(page)
	page.WaitText("total equalsExpr: expected 108, got 8")

	require.Equal(t, http.StatusOK, shop.save(0, `{"route": "/tax?amount=100", "status": 201}`).Status)
	page.Click("#approve")
	page.WaitText("declared this differently in version 1")
	page.Screenshot("expectation-draft-conflict")
	page.Follow("#save-mine")
	approved := shop.state().Approved
	require.Len(t, approved.Declarations, 1)
	assert.Contains(t, approved.Text, `{ "path": "total", "equalsExpr": "amount * (1 + rate)" }`)
}

// importFile hands the page's file chooser some bytes, as the browser's dialog would.
func importFile(page *browsertest.Page, content string) {
	page.Eval(fmt.Sprintf(`{
		const files = new DataTransfer(), chooser = document.querySelector("#import-file");
		files.items.add(new File([%q], "theirs.json"));
		chooser.files = files.files;
		chooser.dispatchEvent(new Event("change"));
	}`, content), nil)
}

func TestTheWholeFileInTheEditor(t *testing.T) {
	shop := newDraftedShop(t, `{"route": "/stock", "status": 200}`)
	page := shop.browse("/file#line-2")
	page.Press(`{"route": "/tax", "stats": 200}`)
	page.WaitText(`Line 2: unknown key "stats"; the nearest known key is "status"`)
	page.Wait(`document.querySelector(".cm-lintRange-error")?.closest(".cm-line").innerText.includes("stats")`)
	page.Screenshot("expectation-file")
	page.CheckAccessibility()

	shop.expireSignIns()
	for range len(`s": 200}`) {
		page.Press(kb.ArrowLeft)
	}
	page.Press("u")
	shop.signInAgain(page)
	assert.Contains(t, page.Text(".cm-content"), `{"route": "/tax", "status": 200}`)

	importFile(page, `{"route": "/a", "route": "/b"}`)
	page.WaitText(`Not imported: theirs.json:1: duplicate key "route"`)
	importFile(page, "\ufeff[\r\n  {\"route\": \"/stock\", \"status\": \"204\"},\r\n]")
	page.WaitText("Took in 1 declaration")
	page.WaitText("overrides this")

	require.Equal(t, http.StatusOK, shop.save(0, `{"route": "/health", "status": 200}`).Status)
	page.Click("#save")
	page.WaitText("saved version 1 while you were editing")
	page.Screenshot("expectation-file-conflict")
	page.Click("#combine")
	page.WaitText("The editor now has both changes")
	page.Follow("#save")
	page.WaitText("overrides it on /stock")
	page.Screenshot("expectation-override")
	var labels []string
	for _, d := range shop.state().Approved.Declarations {
		labels = append(labels, d.Label())
	}
	assert.Equal(t, []string{"/tax", "/stock", "/health"}, labels)

	page.Go(shop.URL + shop.base + "/versions")
	page.Screenshot("expectation-versions")
	page.Follow("#restore")
	page.WaitText("Went back to version 1")
}
