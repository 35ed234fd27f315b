package rules_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"reprobe/engine/audit/rules"
	"reprobe/engine/report"
)

// A fixture is one case of an archive in testdata. It begins with a section
//
//	-- = SEC-002 fail exact: what the case shows --
//
// that names rules, their status and, for a failure, the kind of contract. In its
// body, "at FILE:LINE" expects a finding, "fixed FILE: TEXT" expects that text
// after the fix, and "says TEXT" expects it in the reason or the instruction.
// The sections that follow are files, laid over the smallest app of the rule's
// stack. A line that ends in a "want" comment expects a finding, and a section
// named "! commit" commits the files so far.
type fixture struct {
	name, id   string
	status     report.RuleStatus
	kind       rules.ContractKind
	directives []string
	files      []txtar.File
}

// madeUp keeps strings with the shape of a credential out of this repository.
var madeUp = map[string]string{
	"{{stripe}}":   "sk_" + "live_4eC39HqLyjW" + "Darjt7T1zdp7dc",
	"{{github}}":   "gh" + "p_R8kq2LmZ0vTn5YwB" + "c7XdJ3sHf9GaUe1Ko4Pi",
	"{{random}}":   "Zq7Lw2Xk9Rb4" + "Tn6Vc1Ym8Hd3" + "Js5Gf0PuAeWoNiKt",
	"{{password}}": "tr0ub4" + "dor!Zk",
}

var smallest = map[string]map[string]string{
	rules.Express: {
		"package.json": "{\n  \"dependencies\": {\n    \"express\": \"^4.21.0\"\n  }\n}\n",
		"app.js":       "const express = require('express');\nconst app = express();\napp.get('/notes', (req, res) => res.json([]));\napp.listen(3000);\n",
	},
	rules.React: {
		"package.json": "{\n  \"dependencies\": { \"react\": \"^19.0.0\" },\n  \"devDependencies\": { \"vite\": \"^7.0.0\" }\n}\n",
		"index.html":   "<div id=\"root\"></div>\n",
		"src/main.jsx": "import { createRoot } from 'react-dom/client';\nimport App from './App';\n\ncreateRoot(document.getElementById('root')).render(<App />);\n",
		"src/App.jsx":  "export default function App() {\n  return <p>Hello</p>;\n}\n",
	},
}

func stackOf(id string) string {
	if slices.Index(rules.IDs(), id) < slices.Index(rules.IDs(), "SEC-005") {
		return rules.Express
	}
	return rules.React
}

func readFixtures(t testing.TB) (fixtures []*fixture) {
	names, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		require.NoError(t, err)
		var open []*fixture
		for _, section := range archive.Files {
			head, isCase := strings.CutPrefix(section.Name, "= ")
			if !isCase {
				for _, f := range open {
					f.files = append(f.files, section)
				}
				continue
			}
			head, title, _ := strings.Cut(head, ": ")
			words := append(strings.Fields(head), "")
			open = nil
			for id := range strings.SplitSeq(words[0], ",") {
				open = append(
					open,
					&fixture{
						id + " " + title,
						id,
						report.RuleStatus(words[1]),
						rules.ContractKind(words[2]),
						strings.Split(string(section.Data), "\n"),
						nil,
					},
				)
			}
			fixtures = append(fixtures, open...)
		}
	}
	return fixtures
}

func (f *fixture) directed(verb string) (values []string) {
	for _, line := range f.directives {
		if value, ok := strings.CutPrefix(line, verb+" "); ok {
			values = append(values, value)
		}
	}
	return values
}

// lay writes the fixture's project, and gives the locations that it marks.
func (f *fixture) lay(t *testing.T) (dir string, wanted []string) {
	base := maps.Clone(smallest[stackOf(f.id)])
	if slices.Contains(f.directives, "from nothing") {
		base = nil
	}
	dir, wanted = project(t, base), f.directed("at")
	for _, file := range f.files {
		if file.Name == "! commit" {
			commit(t, dir)
			continue
		}
		lines := strings.Split(string(file.Data), "\n")
		for i, line := range lines {
			for _, mark := range []string{" // want", " # want"} {
				if code, marked := strings.CutSuffix(line, mark); marked {
					lines[i], wanted = code, append(wanted, fmt.Sprintf("%s:%d", file.Name, i+1))
				}
			}
		}
		write(t, dir, map[string]string{file.Name: strings.Join(lines, "\n")})
	}
	return dir, wanted
}

func TestFixtures(t *testing.T) {
	for _, f := range readFixtures(t) {
		t.Run(f.name, func(t *testing.T) {
			dir, wanted := f.lay(t)
			loaded := load(t, dir)
			result := check(t, loaded, f.id)
			require.Equal(t, f.status, result.Status, "%s %v", result.Reason, result.Findings)
			assert.ElementsMatch(t, wanted, result.Locations, "%v", result.Findings)

			contract, err := loaded.Contract(t.Context(), f.id)
			require.NoError(t, err)
			for _, text := range f.directed("says") {
				assert.Contains(t, fmt.Sprint(result.Reason, contract.Instruction, contract.Candidates), text)
			}
			for _, secret := range madeUp {
				assert.NotContains(t, fmt.Sprint(result, contract.Instruction, contract.Edits, contract.Assumes), secret)
			}
			if f.status != report.RuleFail {
				return
			}
			require.Equal(t, f.kind, contract.Kind, contract.Instruction)
			if f.kind == rules.Exact {
				f.follow(t, dir, contract)
			}
		})
	}
}

// follow makes a contract's edits as a reader would, and expects that they are all that it takes.
func (f *fixture) follow(t *testing.T, dir string, contract *rules.Contract) {
	for _, edit := range contract.Edits {
		lines := slices.Collect(strings.Lines(read(dir, edit.File)))
		write(t, dir, map[string]string{edit.File: strings.Join(slices.Replace(lines, edit.Line-1, edit.Line-1+edit.Remove, edit.Insert), "")})
	}
	for _, expected := range f.directed("fixed") {
		name, text, _ := strings.Cut(expected, ": ")
		assert.Contains(t, read(dir, name), strings.ReplaceAll(text, "⏎", "\n"))
	}
	again, err := load(t, dir).Contract(t.Context(), f.id)
	require.NoError(t, err)
	assert.Equal(t, report.RulePass, again.Status)
	assert.Empty(t, again.Edits, "a second fix changes nothing")
}

func TestEveryRuleHasFixturesAndMostAnExactFix(t *testing.T) {
	seen, exact := map[string]bool{}, map[string]bool{}
	for _, f := range readFixtures(t) {
		seen[f.id+" "+string(f.status)] = true
		if f.kind == rules.Exact {
			exact[f.id] = true
		}
	}
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(rules.IDs()))), 50)
	for _, id := range rules.IDs() {
		assert.True(t, seen[id+" pass"] && seen[id+" fail"], "%s needs a passing and a failing fixture", id)
	}
	assert.Len(t, exact, 45)
}

func project(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	write(t, dir, files)
	return dir
}

func write(t testing.TB, dir string, files map[string]string) {
	for name, content := range files {
		for mark, secret := range madeUp {
			content = strings.ReplaceAll(content, mark, secret)
		}
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}

func read(dir, name string) string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return string(content)
}

func git(t *testing.T, dir string, args ...string) {
	cmd := exec.Command(
		"git",
		append([]string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"}, args...)...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func commit(t *testing.T, dir string) {
	git(t, dir, "init", "-q")
	git(t, dir, "add", "-A", "--force")
	git(t, dir, "commit", "-qm", "Work")
}

func load(t testing.TB, dir string) *rules.Project {
	loaded, err := rules.Load(t.Context(), dir, nil)
	require.NoError(t, err)
	return loaded
}

func check(t *testing.T, loaded *rules.Project, id string) report.RuleResult {
	audit, err := loaded.Audit(t.Context(), id)
	require.NoError(t, err)
	require.Len(t, audit.Rules, 1)
	return audit.Rules[0]
}
