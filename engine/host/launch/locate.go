package launch

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/config"
)

// evidence is how surely a folder holds a backend.
type evidence int

const (
	noApp evidence = iota
	// mayServe has a manifest and no sign of a server.
	mayServe
	// servesPages is a front end with a server of its own, such as Next.js without API routes.
	servesPages
	serves
)

type backend struct {
	folder
	language string
	evidence evidence
}

const deepestApp = 3

// Locate gives the folder of the backend, relative to root, and runs nothing.
// Its error is a *SetupError: there is none, or there are several.
func Locate(root string, cfg config.Config) (string, error) {
	found, err := locate(root, cfg)
	return found.dir, err
}

func locate(root string, cfg config.Config) (backend, error) {
	top := folder{root, cmp.Or(cfg.Dir, ".")}
	if !isFolder(top.abs()) {
		return backend{}, &SetupError{
			Cause: fmt.Sprintf("The config says `dir: %s`, and the app has no such folder.", cfg.Dir),
			Help:  []string{setting("dir: FOLDER", "with the path of the backend from the top of the app")},
		}
	}
	here := examine(top, cfg.Start)
	if here.evidence == serves || cfg.Start != "" && (cfg.Dir != "" || startsHere(cfg.Start, top)) {
		return here, nil
	}
	var below []backend
	if cfg.Dir == "" {
		below = surest(search(top, cfg.Start, deepestApp))
	}
	switch {
	case cfg.Start != "" && here.evidence > noApp && (len(below) != 1 || below[0].language != here.language):
		return here, nil
	case len(below) > 0 && below[0].evidence > here.evidence && !startsFromAbove(cfg.Start, below):
		return theOnly(below)
	case here.evidence > noApp || cfg.Start != "":
		return here, nil
	}
	return backend{}, &SetupError{
		Cause: fmt.Sprintf(
			"There is no Node.js or Python app in %s: no package.json, requirements.txt or pyproject.toml, and no file that starts a server.",
			top.name(),
		),
		Help: []string{
			setting("dir: FOLDER", "if the backend is in a folder that was passed over"),
			setting("start: COMMAND", "with the command that you start it with"),
		},
	}
}

// startsFromAbove reports whether the owner's command names the way down to a backend by itself.
func startsFromAbove(start string, below []backend) bool {
	return slices.ContainsFunc(below, func(b backend) bool {
		return strings.Contains(start, b.dir+"/") || strings.Contains(start, "cd "+b.dir) ||
			slices.ContainsFunc(calls(start), func(c call) bool {
				return path.Clean(c.option("--prefix", "--cwd", "--chdir", "--app-dir", "-C", "-w", "--workspace")) == b.dir
			})
	})
}

// startsHere reports whether the owner's command names a script, a file or a module of this folder.
func startsHere(start string, f folder) bool {
	m, _ := readManifest(f)
	return slices.ContainsFunc(calls(start), func(c call) bool {
		if slices.Contains([]string{"make", "turbo", "nx", "lerna"}, c.program()) || c.option("--filter") != "" || c.word(1) == "workspace" {
			return true
		}
		return slices.ContainsFunc(append(c.operands(), c.word(0)), func(word string) bool {
			module, _, _ := strings.Cut(word, ":")
			return m.script(word) != "" && runs(c.String(), "npm", "pnpm", "yarn") ||
				f.first(word, word+".js", strings.ReplaceAll(module, ".", "/")+".py") != ""
		})
	})
}

var pythonCommand = regexp.MustCompile(`\b(python[\d.]*|flask|gunicorn|uvicorn|hypercorn|daphne|waitress-serve|fastapi|uv|poetry|pipenv)\b|\.py\b`)

func examine(f folder, start string) backend {
	node, python := backend{f, languageNode, nodeEvidence(f)}, backend{f, languagePython, noApp}
	if node.evidence < serves || pythonCommand.MatchString(start) {
		python.evidence = pythonEvidence(f)
	}
	if pythonCommand.MatchString(start) || python.evidence > node.evidence {
		return python
	}
	return node
}

func search(f folder, start string, depth int) []backend {
	var found []backend
	for _, sub := range f.subfolders() {
		b := examine(sub, start)
		if b.evidence > noApp {
			found = append(found, b)
		}
		if b.evidence < servesPages && depth > 1 {
			found = append(found, search(sub, start, depth-1)...)
		}
	}
	return found
}

// surest keeps the backends with the best evidence.
func surest(found []backend) []backend {
	best := noApp
	for _, b := range found {
		best = max(best, b.evidence)
	}
	return slices.DeleteFunc(found, func(b backend) bool { return b.evidence < best })
}

func theOnly(found []backend) (backend, error) {
	if len(found) == 1 {
		return found[0], nil
	}
	dirs := make([]string, len(found))
	for i, b := range found {
		dirs[i] = b.dir
	}
	return backend{}, severalApps(dirs)
}

func severalApps(dirs []string) *SetupError {
	const most = 12
	names := strings.Join(dirs[:min(len(dirs), most)], ", ")
	if len(dirs) > most {
		names += fmt.Sprintf(" and %d more", len(dirs)-most)
	}
	return &SetupError{
		Cause: fmt.Sprintf("There are several apps here (%s), and a run takes one.", names),
		Help:  []string{setting("dir: "+path.Clean(dirs[0]), "or name another of them")},
	}
}
