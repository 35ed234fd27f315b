package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A copy gets installed packages as real files of its own. Links into the cache
// would let an app change it, and would lead a workspace's packages and
// generated code out of the copy. Copying is slow, so a tree that a run left
// untouched is kept as a spare, which the next run takes with one rename.
type loan struct {
	key, path string
	lent      snapshot
	// copied is set when there was no spare to take.
	copied bool
}

const (
	sparesFolder  = "spares"
	maxSpares     = 24
	spareLifetime = 24 * time.Hour
)

// Borrow puts the content of from, a folder of the Cache, at path under the root.
func (c *Copy) Borrow(ctx context.Context, from, path string) error {
	info, err := os.Stat(from)
	if err != nil {
		return fmt.Errorf("copy the installed packages: %w", err)
	}
	l := loan{key: Key("spare", from, info.ModTime().String()), path: filepath.Join(c.Root(), path)}
	if err = c.vacate(l.path); err == nil && !c.takeSpare(l) {
		l.copied, err = true, copyTree(ctx, from, l.path)
	}
	if err == nil {
		l.lent, err = scan(l.path, nil)
	}
	if err != nil {
		return fmt.Errorf("copy the installed packages: %w", err)
	}
	c.loans = append(c.loans, l)
	return nil
}

// Take is Borrow for a folder that may change between runs, of which no spare is kept.
func (c *Copy) Take(ctx context.Context, from, path string) error {
	to := filepath.Join(c.Root(), path)
	err := c.vacate(to)
	if err == nil {
		err = copyTree(ctx, from, to)
	}
	if err != nil {
		return fmt.Errorf("copy the installed packages: %w", err)
	}
	return nil
}

func (c *Copy) vacate(path string) error {
	if !c.holds(filepath.Dir(path)) {
		return fmt.Errorf("%s is not a folder of the app", relative(c.Root(), filepath.Dir(path)))
	}
	c.loans = slices.DeleteFunc(c.loans, func(l loan) bool { return l.path == path })
	return removeTree(path)
}

// holds reports whether path exists with no link on the way to it.
func (c *Copy) holds(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && resolved == path && filepath.IsLocal(relative(c.Root(), path))
}

func (c *Copy) spares() string { return filepath.Join(c.Area(), sparesFolder) }

func (c *Copy) takeSpare(l loan) bool {
	spares, _ := os.ReadDir(c.spares())
	return slices.ContainsFunc(spares, func(spare os.DirEntry) bool {
		fits, _ := filepath.Match(l.key+"-*", spare.Name())
		return fits && os.Rename(filepath.Join(c.spares(), spare.Name()), l.path) == nil
	})
}

// returnLoans is best effort: what it cannot keep is removed with the copy.
func (c *Copy) returnLoans() {
	if len(c.loans) == 0 || os.MkdirAll(c.spares(), 0o700) != nil {
		return
	}
	for i, l := range c.loans {
		if now := time.Now(); c.holds(l.path) && l.tidy() && os.Chtimes(l.path, now, now) == nil {
			_ = os.Rename(l.path, filepath.Join(c.spares(), fmt.Sprintf("%s-%s-%d", l.key, filepath.Base(c.home), i)))
		}
	}
	// Only a run that was slow anyway adds a spare, so only such a run pays for removing one.
	if slices.ContainsFunc(c.loans, func(l loan) bool { return l.copied }) {
		c.dropOldSpares()
	}
	c.loans = nil
}

// tidy removes what was added to the tree, and reports whether it is then as it was lent.
func (l loan) tidy() bool {
	now, err := scan(l.path, nil)
	if err != nil || len(l.lent.unlike(now)) > 0 {
		return false
	}
	return !slices.ContainsFunc(now.unlike(l.lent), func(added string) bool {
		return removeTree(filepath.Join(l.path, added)) != nil
	})
}

// dropOldSpares moves them into this copy, so that nobody takes one that is half removed.
func (c *Copy) dropOldSpares() {
	spares, _ := os.ReadDir(c.spares())
	ages := map[string]time.Duration{}
	for _, spare := range spares {
		ages[spare.Name()] = age(filepath.Join(c.spares(), spare.Name()))
	}
	slices.SortFunc(spares, func(a, b os.DirEntry) int { return int(ages[a.Name()] - ages[b.Name()]) })
	for i, spare := range spares {
		if i >= maxSpares || ages[spare.Name()] > spareLifetime {
			_ = os.Rename(filepath.Join(c.spares(), spare.Name()), filepath.Join(c.home, spare.Name()))
		}
	}
}
