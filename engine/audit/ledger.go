package audit

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"reprobe/engine"
	"reprobe/engine/report"
)

// Ledger keeps the baselines of fixes in progress, one file for each project,
// so that they outlive a restart. Several processes may share its folder.
type Ledger struct {
	// Dir must lie outside every project, where an agent's edits do not reach it.
	Dir    string
	Engine engine.Options
	// moved has the steps of each contract handed out. The credentials in them are never written down.
	moved sync.Map
}

// page is all that the ledger knows of one project.
type page struct {
	Project string `json:"project"`
	// Baselines and Manual are by rule; the latter says why a person is needed.
	Baselines map[string]*baseline `json:"baselines"`
	Manual    map[string]string    `json:"manual"`
	// Claims has the latest ones, each beside its outcome.
	Claims []report.JudgedClaim `json:"claims"`
}

// baseline is a project as it was when a rule's instruction was first handed out.
type baseline struct {
	Apps     []report.AuditApp            `json:"apps"`
	Statuses map[string]report.RuleStatus `json:"statuses"`
	Waivers  map[string]string            `json:"waivers"`
	Routes   []string                     `json:"routes"`
	Answers  answers                      `json:"answers"`
	// Unfixable says why no change to the files could pass the rule.
	Unfixable string `json:"unfixable,omitempty"`
	// Fewest is the lowest number of findings so far, and Stalled counts the tries since.
	Fewest   int  `json:"fewest"`
	Stalled  int  `json:"stalled"`
	Resolved bool `json:"resolved"`
}

func (p *page) manualReview() []string {
	return append([]string{}, slices.Sorted(maps.Keys(p.Manual))...)
}

// update holds the project's lock while change runs, and keeps what it did unless it failed.
func (l *Ledger) update(dir string, change func(*page) error) error {
	project, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return &report.InputError{Err: err}
	}
	if relative, err := filepath.Rel(dir, l.Dir); err == nil && filepath.IsLocal(relative) {
		return &report.InputError{Err: fmt.Errorf("baselines are kept in %s, inside the project; give --state-dir a folder outside it", l.Dir)}
	}
	name := filepath.Join(l.Dir, fmt.Sprintf("%x", sha256.Sum256([]byte(project)))[:32])
	held, err := lock(name + ".lock")
	if err != nil {
		return fmt.Errorf("lock the baselines: %w", err)
	}
	defer held.Close()
	p := &page{Project: project, Baselines: map[string]*baseline{}, Manual: map[string]string{}}
	content, err := os.ReadFile(name + ".json")
	if err == nil {
		err = json.Unmarshal(content, p)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read the baselines in %s.json, which a person may delete: %w", name, err)
	}
	if err := change(p); err != nil {
		return err
	}
	if content, err = json.Marshal(p); err == nil {
		err = os.WriteFile(name+".new", content, 0o600)
	}
	if err == nil {
		err = os.Rename(name+".new", name+".json")
	}
	if err != nil {
		return fmt.Errorf("keep the baselines: %w", err)
	}
	return nil
}

// lock is released when the file is closed.
func lock(name string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(name, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Keep stores a claim beside its outcome.
func (l *Ledger) Keep(dir string, claim report.JudgedClaim) error {
	const kept = 200
	return l.update(dir, func(p *page) error {
		p.Claims = append(p.Claims[max(len(p.Claims)-kept+1, 0):], claim)
		return nil
	})
}

// Forget drops a project's baselines and its list for manual review, and says how many baselines there were.
func (l *Ledger) Forget(dir string) (count int, err error) {
	err = l.update(dir, func(p *page) error {
		count = len(p.Baselines)
		clear(p.Baselines)
		clear(p.Manual)
		return nil
	})
	return count, err
}
