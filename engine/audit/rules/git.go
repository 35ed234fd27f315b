package rules

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/folder"
)

var hasGitignore = rule{
	title:       "There is a .gitignore",
	explanation: "Without one, installed packages, build output and local settings end up in commits.",
	check: func(_ context.Context, a *app) appResult {
		result := a.lacks(".gitignore")
		for dir := a.dir; ; dir = path.Dir(dir) {
			if name := path.Join(dir, ".gitignore"); a.files.Has(name) {
				if text, err := a.files.Text(name); err != nil || folder.HasPatterns(text) {
					return appResult{err: err}
				}
				result = fails(inFile(name, 1, "it ignores nothing"))
			}
			if dir == "." {
				break
			}
		}
		if a.files.Repository.IgnoresFromAbove() {
			return appResult{}
		}
		return result
	},
	fix: func(d *draft, _ []finding) error {
		d.appendLines(d.path(".gitignore"), "node_modules/", "dist/", "coverage/", "*.log", ".env", ".env.local", ".env.production")
		return nil
	},
}

var envFilesIgnored = rule{
	title:       "Git ignores .env and .env.production",
	explanation: "These files hold the real credentials, and one `git add .` would publish them.",
	advice:      "Take the file out of git with `git rm --cached`, list it in .gitignore, and replace each credential that it held.",
	check: func(ctx context.Context, a *app) appResult {
		return a.ignores(ctx, false, ".env", ".env.production")
	},
	fix: ignoreThem,
}

func folderIgnored(name string) rule {
	return rule{
		title:       "Git ignores " + name,
		explanation: "It is made again from the source, and a committed copy goes stale and swells the history.",
		advice:      "Take the folder out of git with `git rm -r --cached`, and list it in .gitignore.",
		check:       func(ctx context.Context, a *app) appResult { return a.ignores(ctx, true, name) },
		fix:         ignoreThem,
	}
}

func (a *app) ignores(ctx context.Context, isDir bool, names ...string) appResult {
	place, found := a.files.Nearest(a.dir, ".gitignore")
	if !found {
		place = a.manifestPath()
	}
	var result appResult
	for _, name := range names {
		tracked, err := a.tracks(ctx, a.path(name))
		// `dist/*` keeps all that is in the folder out of git, though not the folder itself.
		ignored := a.files.Ignored(a.path(name), isDir) || isDir && a.files.Ignored(a.path(name+"/any"), false)
		switch {
		case err != nil:
			return cannotTell(err)
		case tracked:
			result.findings = append(result.findings, inFile(place, 1, "%s is committed, so no .gitignore has any effect on it", a.path(name)))
		case !ignored && isDir:
			result.findings = append(result.findings, inFile(place, 1, "git does not ignore %s", a.path(name)).about(name+"/"))
		case !ignored:
			result.findings = append(result.findings, inFile(place, 1, "git does not ignore %s", a.path(name)).about(name))
		}
	}
	return result
}

// tracks says whether git holds a file, or anything in a folder, of that name.
func (p *Project) tracks(ctx context.Context, name string) (bool, error) {
	if p.files.Repository == nil || !p.files.OnDisk(name) {
		return false, nil
	}
	p.trackedOnce.Do(func() {
		var listed string
		listed, p.trackedErr = p.files.Repository.Ask(ctx, "ls-files", "-z")
		p.tracked = slices.Sorted(strings.SplitSeq(listed, "\x00"))
	})
	_, found := slices.BinarySearch(p.tracked, name)
	next, _ := slices.BinarySearch(p.tracked, name+"/")
	return found || next < len(p.tracked) && strings.HasPrefix(p.tracked[next], name+"/"), p.trackedErr
}

// errCommitted is a fix that needs a git command, which no patch can carry.
var errCommitted = errors.New("it is already in git, which no edit can undo")

func isCommitted(err error) bool { return errors.Is(err, errCommitted) }

func ignoreThem(d *draft, found []finding) error {
	if slices.ContainsFunc(found, func(f finding) bool { return f.subject == "" }) {
		return errCommitted
	}
	name := found[0].File
	if path.Base(name) != ".gitignore" {
		name = d.path(".gitignore")
	}

	for _, f := range found {
		d.appendLines(name, f.subject)
	}
	return nil
}
