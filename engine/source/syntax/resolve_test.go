package syntax

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStringValueFollowsNames(t *testing.T) {
	const exported = "export const v = '/ok'"
	for name, project := range map[string]files{
		"template":        {"a.js": "\ufeffconst a = 'o';\r\nsee(`/${a}` + '\\x6b')"},
		"shadowed":        {"a.js": "const a = 'no'; function f() { const a = '/ok'; { see(a) } }"},
		"destructured":    {"a.js": "const { x: [, y] } = require('./b'); see(y)", "b.js": "module.exports = { x: ['no', '/ok'] }"},
		"exports.name":    {"a.mjs": "import b from './b.js'; see(b.v)", "b.js": "exports.v = '/ok'"},
		"re-exported":     {"a.ts": "import { w } from './b'; see(w as string)", "b/index.ts": "export * from './c.js'", "b/c.ts": "export { v as w } from '../d'", "d.ts": exported},
		"default":         {"a.ts": "import c from './b'; see(c.a.b)", "b.ts": "const b = '/ok'; export default { a: { b } } as const"},
		"enum and class":  {"a.ts": "enum E { A = '/o' }; class C { static k = 'k' }; see(E.A + C.k)"},
		"path alias":      {"a.ts": "import { v } from '@x/b'; see(v)", "lib/b.ts": exported, "tsconfig.json": `{"extends": "./base"}`, "base.json": "{ // note\n\"compilerOptions\": {\"paths\": {\"@x/*\": [\"lib/*\"],}}}"},
		"baseUrl":         {"a.ts": "import * as b from 'b'; see(b.v)", "src/b.ts": exported, "tsconfig.json": `{"compilerOptions": {"baseUrl": "src"}}`},
		"package imports": {"a.js": "import { v } from '#lib/b'; see(v)", "x/b.js": exported, "package.json": `{"imports": {"#lib/*": {"default": "./x/*.js"}}}`},
		"workspace":       {"api/a.ts": "import { v } from '@acme/b'; see(v)", "b/src/index.ts": exported, "b/package.json": `{"name": "@acme/b", "main": "dist/index.js"}`},
		"f-string":        {"a.py": "A = 'o'\r\nsee(f'/{A}' 'k')"},
		"relative":        {"p/a.py": "from . import b\nsee(b.V)", "p/__init__.py": "from . import b", "p/b.py": "V = '/ok'"},
		"src layout":      {"run.py": "import p.b\nsee(p.b.s.V)", "src/p/b.py": "class S:\n    V: str = '/ok'\ns = S()"},
		"star":            {"a.py": "from b import *\nsee(V)", "b.py": "V = '/ok'"},
		"class scope":     {"a.py": "V = '/ok'\nclass C:\n    V = 'no'\n    def f(self):\n        see(V)"},
	} {
		t.Run(name, func(t *testing.T) {
			p := load(t, project)
			value, ok := p.StringValue(marked(t, p))
			assert.True(t, ok)
			assert.Equal(t, "/ok", value)
		})
	}
}

func TestStringValueAdmitsWhatItCannotKnow(t *testing.T) {
	for _, source := range []string{
		"let a = 'x'; a = 'y'; see(a)", "const a = b, b = a; see(a)", "const a = a + a; see(a)",
		"const a = 'x'; function f(a) { see(a) }", "see(process.env.A || 'x')",
	} {
		p := load(t, files{"a.js": source})
		_, ok := p.StringValue(marked(t, p))
		assert.False(t, ok, source)
	}
}

func TestOrigin(t *testing.T) {
	for _, c := range []struct{ file, source, pkg, name string }{
		{"a.js", "const { Router: R } = require('express'); see(R)", "express", "Router"},
		{"a.ts", "import fs from 'node:fs'; see(fs.promises.readFile)", "fs", "promises.readFile"},
		{"a.ts", "import e = require('express'); see(e)", "express", ""},
		{"a.js", "const app = require('express')(); see(app)", "", ""},
		{"a.py", "import os.path\nsee(os.path.join)", "os", "path.join"},
		{"a.py", "from os.path import join as j\nsee(j)", "os", "path.join"},
	} {
		p := load(t, files{c.file: c.source})
		pkg, name := p.Origin(marked(t, p))
		assert.Equal(t, []string{c.pkg, c.name}, []string{pkg, name}, c.source)
	}
}

func TestFunctionsAndBindings(t *testing.T) {
	p := load(t, files{"a.ts": "class C { @Get('x') @Auth() list(@Query() { page }: Q, n: number = 1, ...r) { see(page); return page } }"})
	page := marked(t, p)
	method := page.Function()
	parameters := method.Parameters()
	require.Len(t, parameters, 3)
	assert.Equal(t, []string{"n", "number", "1"}, []string{parameters[1].Name, parameters[1].Type.Text(), parameters[1].Default.Text()})
	assert.True(t, parameters[2].Rest)
	assert.Equal(t, "Query()", parameters[0].Node.Decorators()[0].Text())
	assert.Equal(t, "Get('x')", method.Decorators()[0].Text())
	assert.Equal(t, BoundParameter, page.Declaration().Kind)
	assert.Equal(t, []string{"page"}, page.Declaration().Path)
	assert.Equal(t, append([]Node{page}, method.Returns()...), page.Declaration().Uses())
}

func TestCheck(t *testing.T) {
	for name, source := range (files{"a.js": "return <a/>", "a.ts": "class A { f(@B() c: string) {} }", "a.py": "\ufeffx = 1\r\n", "a.json": "{}", "a.txt": "{"}) {
		assert.NoError(t, Check(t.Context(), name, []byte(source), ""), name)
	}
	for name, source := range (files{"a.js": "const a = 1\nconst a = 2", "a.py": "x = 1\n  y = 2", "a.json": "{\n,}"}) {
		var fault *ParseError
		require.ErrorAs(t, Check(t.Context(), name, []byte(source), ""), &fault, name)
		assert.Equal(t, 2, fault.Line, name)
	}
	assert.Error(t, Check(t.Context(), "a.py", nil, "no-such-python"))
}
