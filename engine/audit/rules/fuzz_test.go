package rules_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"reprobe/engine/audit/rules"
)

// FuzzAuditAndFix holds that no file makes a checker or a fix panic. Each input
// has one rule fixed, since a plan for all of them is too slow to fuzz.
func FuzzAuditAndFix(f *testing.F) {
	names, ids := []string{"app.js", "Dockerfile", "nginx.conf", "package.json", "src/main.jsx", ".gitignore", "db.js", "src/App.jsx"}, rules.IDs()
	seed := func(id, name, content string) {
		if which := slices.Index(names, name); which >= 0 {
			f.Add(uint8(slices.Index(ids, id)), uint8(which), content)
		}
	}
	seed(
		"API-003",
		"app.js",
		"const app = require('express')();\napp.use(require('cors')(), [], ...x).get([], f).use((e, q, s, n) => s.json());\napp.listen()",
	)
	seed("BLD-006", "Dockerfile", "ARG A\nFROM $A AS b\nWORKDIR\nCOPY\nUSER\nENV a")
	seed("BLD-013", "nginx.conf", "server { root; location { try_files; } include *; }")
	seed("BLD-001", "package.json", `{"dependencies":{"express":1,"react":[],"vite":{}},"scripts":[],"engines":{"node":null}}`)
	seed("STR-004", "src/main.jsx", "import {Routes} from 'react-router';import D from 'react-dom';D.render(<Routes></Routes>);fetch(`http://a`)")
	for _, fixture := range readFixtures(f) {
		if fixture.kind == rules.Exact && len(fixture.files) > 0 {
			seed(fixture.id, fixture.files[0].Name, string(fixture.files[0].Data))
		}
	}
	f.Fuzz(func(t *testing.T, rule, which uint8, content string) {
		dir := project(t, smallest[rules.React])
		write(
			t,
			dir,
			map[string]string{
				"app.js":       smallest[rules.Express]["app.js"],
				"package.json": `{"dependencies":{"express":"4","react":"19","vite":"7"}}`,
			},
		)
		write(t, dir, map[string]string{names[int(which)%len(names)]: content})
		loaded := load(t, dir)
		contract, err := loaded.Contract(t.Context(), ids[int(rule)%len(ids)])
		require.NoError(t, err)
		require.NotContains(t, fmt.Sprint(auditOf(t, loaded).Rules, contract.Instruction), "fault in Reprobe")
	})
}
