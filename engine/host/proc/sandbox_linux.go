package proc

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const (
	bubblewrap = "bubblewrap"
	landlock   = "landlock"
)

// SandboxAvailable names the sandbox that this machine offers: "bubblewrap",
// "landlock", or "" for none. REPROBE_SANDBOX=landlock or off narrows the choice.
func SandboxAvailable() string {
	choice := os.Getenv("REPROBE_SANDBOX")
	switch {
	case choice == "off":
		return ""
	case choice != landlock && workingBubblewrap() != "":
		return bubblewrap
	case landlockVersion() >= oldestLandlock:
		return landlock
	default:
		return ""
	}
}

var (
	workingBubblewrap = sync.OnceValue(findBubblewrap)
	overlayWorks      = sync.OnceValue(func() bool { return bubblewrapWorks(workingBubblewrap(), true) })
	landlockVersion   = sync.OnceValue(askLandlockVersion)
)

// confine builds the sandbox for one command. With bubblewrap, Landlock still
// guards what mounts cannot: ports, signals and other processes' memory.
func (r *Runner) confine(dir string) (c confinement, err error) {
	switch r.Sandbox() {
	case bubblewrap:
		c.wrapper = bubblewrapArguments(workingBubblewrap(), r.view(), r.overlaysTemp(), dir)
		c.ruleset, err = landlockRuleset(nil, r.HiddenPorts)
	case landlock:
		c.ruleset, err = landlockRuleset(r.view(), r.HiddenPorts)
	}
	if err == nil && r.Supervisor != nil {
		if c.handover, err = handOver(r.Supervisor, r.Files()); err != nil {
			c.close()
		}
	}
	return c, err
}

// Files gives the view of the files that commands have.
func (r *Runner) Files() Files {
	v := r.view()
	return Files{
		Writable:  func(path string) bool { return v.at(path) == writeAccess },
		Landlock:  r.Sandbox() == landlock,
		EmptyTemp: r.Sandbox() == bubblewrap && r.Isolated && !r.overlaysTemp(),
	}
}

func (r *Runner) overlaysTemp() bool { return r.Isolated && r.SeesTemp && overlayWorks() }

// This name holds even when an upgrade has replaced the file.
func executable() (string, error) { return "/proc/self/exe", nil }

type access int

const (
	noAccess access = iota
	readAccess
	writeAccess
)

// view gives the access to each real path and to what is under it.
type view map[string]access

func (r *Runner) view() view {
	v := view{"/": writeAccess}
	if r.Isolated {
		v["/"] = readAccess
	}
	v.set(r.Writable, writeAccess)
	v.set(r.ReadOnly, readAccess)
	v.set(r.Hidden, noAccess)
	return v
}

func (v view) set(paths []string, a access) {
	for _, path := range paths {
		path, err := filepath.Abs(path)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err == nil {
			v[path] = a
		}
	}
}

// paths lists each folder before what it holds.
func (v view) paths() []string { return slices.Sorted(maps.Keys(v)) }

// at gives the access to path.
func (v view) at(path string) access {
	for {
		if a, ok := v[path]; ok {
			return a
		}
		if path == filepath.Dir(path) {
			return noAccess
		}
		path = filepath.Dir(path)
	}
}

// least gives the access that holds for path and for all that is under it.
func (v view) least(path string) access {
	least := v.at(path)
	for other, a := range v {
		if strings.HasPrefix(other, strings.TrimSuffix(path, "/")+"/") {
			least = min(least, a)
		}
	}
	return least
}
