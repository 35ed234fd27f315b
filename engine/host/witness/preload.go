// Package witness is a preload inside the app under test, and the reader of
// what it reports: the port really bound, the live routes, whether a request's
// handler ran, and its exception.
package witness

import (
	"crypto/rand"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed node/*.cjs node/*.mjs python/*.py python/reprobe_witness/*.py
var preloads embed.FS

// Owns says that a file of a stack is the witness's own.
func Owns(file string) bool {
	return strings.Contains(file, "/witness/node/") || strings.Contains(file, "/reprobe_witness/")
}

// Preload is the witness's code, written where an app can load it.
type Preload struct {
	dir   string
	env   []string
	boots int
}

// Runtime describes the app that is to load the witness.
type Runtime struct {
	// Getenv gives the environment that the app would have had.
	Getenv func(name string) string
	// Hono says that the app uses Hono, which must be imported ahead of it.
	Hono bool
}

// Install writes the witness into dir.
func Install(dir string, runtime Runtime) (*Preload, error) {
	if err := os.CopyFS(dir, preloads); err != nil {
		return nil, fmt.Errorf("write the witness: %w", err)
	}
	options := fmt.Sprintf("--require %q", filepath.Join(dir, "node", "preload.cjs"))
	if runtime.Hono {
		options += fmt.Sprintf(" --import %q", filepath.Join(dir, "node", "hono.mjs"))
	}
	path := runtime.Getenv("PATH")
	if err := writeNodeShim(filepath.Join(dir, "bin"), path); err != nil {
		return nil, fmt.Errorf("write the witness: %w", err)
	}
	return &Preload{dir: dir, env: []string{
		"NODE_OPTIONS=" + joinSet(" ", options, runtime.Getenv("NODE_OPTIONS")),
		"REPROBE_NODE_OPTIONS=" + options,
		"PYTHONPATH=" + joinSet(":", filepath.Join(dir, "python"), runtime.Getenv("PYTHONPATH")),
		"PYTHONUNBUFFERED=1",
		"PATH=" + joinSet(":", filepath.Join(dir, "bin"), path),
	}}, nil
}

// nodeShim puts the preload back when a script has set NODE_OPTIONS itself.
const nodeShim = `#!/bin/sh
case "$NODE_OPTIONS" in
  *"$REPROBE_NODE_OPTIONS"*) ;;
  *) export NODE_OPTIONS="$REPROBE_NODE_OPTIONS $NODE_OPTIONS" ;;
esac
exec '%s' "$@"
`

func writeNodeShim(dir, path string) error {
	for _, entry := range filepath.SplitList(path) {
		node := filepath.Join(entry, "node")
		if info, err := os.Stat(node); err != nil || info.IsDir() || info.Mode()&fs.FileMode(0o111) == 0 {
			continue
		}
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, "node"), fmt.Appendf(nil, nodeShim, strings.ReplaceAll(node, "'", `'\''`)), 0o755)
	}
	return nil
}

func joinSet(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// Settings are those of one boot.
type Settings struct {
	// Root is the folder that holds the app's own code.
	Root string `json:"root"`
	// Port is free, and the only one that the app may keep if it asks for it.
	Port int `json:"port"`
	// Reads has the witness report the keys of a request that the app reads, and what its validators want.
	Reads bool `json:"reads"`
}

// Attach prepares for one boot. The caller must Close the Witness.
func (p *Preload) Attach(settings Settings) (*Witness, error) {
	p.boots++
	events, err := os.Create(filepath.Join(p.dir, fmt.Sprintf("events-%d", p.boots)))
	if err != nil {
		return nil, fmt.Errorf("attach the witness: %w", err)
	}
	token := rand.Text()
	encoded, err := json.Marshal(struct {
		Settings
		Events string `json:"events"`
		Token  string `json:"token"`
	}{settings, events.Name(), token})
	if err != nil {
		return nil, fmt.Errorf("attach the witness: %w", err)
	}
	env := append(slices.Clone(p.env), "REPROBE_WITNESS="+string(encoded))
	return &Witness{events: events, token: token, env: env, traces: map[string]*Trace{}}, nil
}
