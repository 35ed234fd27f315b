package rules_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"reprobe/engine/rules"
)

// FuzzAuditAndFix holds that no file makes a checker or a fix panic.
func FuzzAuditAndFix(f *testing.F) {
	names := []string{"app.js", "Dockerfile", "nginx.conf", "package.json", "src/main.jsx", ".gitignore"}
	f.Add(uint8(0), "const app = require('express')();\napp.use(require('cors')(), [], ...x).get([], f).use((e, q, s, n) => s.json());\napp.listen()")
	f.Add(uint8(1), "ARG A\nFROM $A AS b\nWORKDIR\nCOPY\nUSER\nENV a")
	f.Add(uint8(2), "server { root; location { try_files; } include *; }")
	f.Add(uint8(3), `{"dependencies":{"express":1,"react":[],"vite":{}},"scripts":[],"engines":{"node":null}}`)
	f.Add(uint8(4), "import {Routes} from 'react-router';import D from 'react-dom';D.render(<Routes></Routes>);fetch(`http://a`)")
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		dir := project(t, smallest[rules.React])
		write(t, dir, map[string]string{"app.js": smallest[rules.Express]["app.js"], "package.json": `{"dependencies":{"express":"4","react":"19","vite":"7"}}`})
		write(t, dir, map[string]string{names[int(which)%len(names)]: content})
		loaded := load(t, dir)
		before := auditOf(t, loaded)
		plan, err := loaded.Plan(t.Context(), "", nil)
		require.NoError(t, err)
		fix, err := plan.Report(t.Context(), before)
		require.NoError(t, err)
		require.NotContains(t, fmt.Sprint(before.Rules, fix.Manual), "fault in Reprobe")
	})
}
