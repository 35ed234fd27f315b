package launch

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

var (
	//go:embed fixed_random/preload.cjs
	fixedRandomForNode []byte
	//go:embed fixed_random/preload.py
	fixedRandomForPython []byte
)

// withFixedRandom has a seed make the same records on every run, so that two versions can be held against each other.
func (p *Plan) withFixedRandom(s step) (step, error) {
	name, file, source := "NODE_OPTIONS", "preload.cjs", fixedRandomForNode
	if p.Language == languagePython {
		name, file, source = "PYTHONPATH", "sitecustomize.py", fixedRandomForPython
	}
	path, err := p.placeFile(file, source)
	value := p.Runner.Getenv(name)
	for _, variable := range s.env {
		if own, isSet := strings.CutPrefix(variable, name+"="); isSet {
			value = own
		}
	}
	if p.Language == languagePython {
		value = strings.TrimPrefix(value+":"+filepath.Dir(path), ":")
	} else {
		value += fmt.Sprintf(" --require %q", path)
	}
	s.env = append(slices.Clip(s.env), name+"="+value)
	return s, err
}

// HasSetUpData says that a step filled the database, and so may fill it otherwise the next time.
func (p *Plan) HasSetUpData() bool { return p.ranSetUp }
