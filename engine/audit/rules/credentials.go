package rules

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/commits"
	"reprobe/engine/audit/rules/internal/folder"
	"reprobe/engine/secret/scan"
)

var noServerCredentials = rule{
	title:       "The source holds no credential",
	explanation: "Everyone who can read the repository, now or later, can use a credential that is written in it.",
	advice:      "Read the value from the environment, list its key in .env.example, and replace the credential, which must be taken as known.",
	check:       checkCredentials,
	fix:         moveCredentials,
}

// Moving a browser's credential to a VITE_ key would pass a scan and still publish it, so there is no exact fix.
var noBrowserCredentials = rule{
	title:       "The source holds no credential",
	explanation: "All that is in the bundle is sent to every visitor.",
	advice: "Move the call that needs the credential to the backend, and replace the credential. " +
		"Only a key that is meant to be public may be read from import.meta.env, since that is built into the bundle too.",
	keep:  "What the app shows to its users.",
	check: checkCredentials,
}

var cleanHistory = rule{
	title:       "No commit in the history holds a credential",
	explanation: "A credential that was deleted is still in every clone.",
	advice:      "Replace each credential, then rewrite the history (git filter-repo) or waive the rule, saying that they were replaced.",
	reads:       history,
	check:       checkHistory,
}

func checkCredentials(ctx context.Context, a *app) appResult {
	var result appResult
	for _, dir := range a.files.Unlisted {
		if folder.Within(a.dir, dir) && !a.files.Ignored(dir, true) {
			result.err = fmt.Errorf("the folder %s cannot be read", dir)
		}
	}
	for _, name := range a.files.Paths() {
		if ctx.Err() != nil {
			return cannotTell(ctx.Err())
		}
		if !a.answersFor(name) || a.isEnvFile(name) || a.staysLocal(ctx, name) {
			continue
		}
		found, err := a.secretsIn(name)
		if err != nil {
			result.err = err
		}
		for _, secret := range found {
			result.findings = append(result.findings, inFile(name, secret.Line, "a credential (%s) is written here", secret.Kind).about(secret.Value))
		}
	}
	return result
}

// staysLocal says whether a file is kept out of the repository. Listing a source
// file in .gitignore is not taken on trust where there is no git to confirm it.
func (a *app) staysLocal(ctx context.Context, name string) bool {
	if !a.files.Ignored(name, false) || a.files.Repository == nil && a.hasSource(name) {
		return false
	}
	tracked, err := a.tracks(ctx, name)
	return err == nil && !tracked
}

// answersFor says whether a file is this app's, or lies outside all apps and so concerns each.
func (a *app) answersFor(name string) bool {
	owner := a.owners[path.Dir(name)]
	claimed := false
	for _, other := range a.apps {
		if other == a || other.dir != owner {
			continue
		}
		// Of two stacks in one package, each answers for its own source and both for the rest.
		claimed = claimed || owner != a.dir || other.hasSource(name) && !a.hasSource(name)
	}
	return !claimed
}

func (a *app) hasSource(name string) bool {
	file := a.graph.File(name)
	if file == nil {
		return false
	}
	_, found := slices.BinarySearchFunc(a.code.Own, file, byPath)
	return found
}

// isEnvFile recognises the two files that another rule keeps out of git. That rule sees none in any other folder.
func (a *app) isEnvFile(name string) bool {
	return name == a.path(".env") || name == a.path(".env.production")
}

func (p *Project) secretsIn(name string) ([]scan.Secret, error) {
	unchanged := !p.files.Changed(name)
	if known, ok := p.scanned.Load(name); ok && unchanged {
		return known.([]scan.Secret), nil
	}
	var found []scan.Secret
	if file := p.graph.File(name); file != nil {
		found = scan.FileAndPasswords(name, string(file.Source))
	} else if scan.Worth(name) && !p.files.IsBinary(name) {
		text, err := p.files.Text(name)
		if err != nil {
			return nil, err
		}
		found = scan.FileAndPasswords(name, text)
	}
	if unchanged {
		p.scanned.Store(name, found)
	}
	return found, nil
}

func checkHistory(ctx context.Context, a *app) appResult {
	repository := a.files.Repository
	if repository == nil {
		return skips("the folder is not in a git repository")
	}
	a.historyOnce.Do(func() {
		shallow, err := repository.Ask(ctx, "rev-parse", "--is-shallow-repository")
		if a.historyErr = err; err == nil {
			a.history, a.historyErr = commits.Secrets(ctx, repository)
		}
		if shallow == "true" {
			a.historyErr = errors.New(
				"the git history is shallow; fetch all of it with `git fetch --unshallow`, or `fetch-depth: 0` in GitHub Actions",
			)
		}
	})
	result := appResult{err: a.historyErr}
	for _, secret := range a.history {
		if a.answersFor(secret.File) {
			result.findings = append(
				result.findings,
				inFile(secret.File, secret.Line, "commit %.10s added a credential (%s) here", secret.Commit, secret.Kind),
			)
		}
	}
	return result
}

func moveCredentials(d *draft, found []finding) error {
	for _, f := range found {
		file := d.graph.File(f.File)
		if file == nil || !d.hasSource(f.File) {
			return leave("%s is not source that could read the environment", f.File)
		}
		start := file.LineStart(f.Line)
		offset := strings.Index(string(file.Source[start:]), f.subject)
		literal := file.NodeAt(start+max(offset, 0)).Ancestor("string", "template_string")
		if _, plain := literal.Literal(); offset < 0 || !plain || literal.FieldName() == "key" {
			return leave("the credential at %s is not a plain string", f.Location())
		}
		if slices.Contains([]string{"==", "===", "!=", "!=="}, literal.Parent().Field("operator").Kind()) {
			return leave(
				"the credential at %s is compared with input, and a key that is not set would equal a password that is not sent",
				f.Location(),
			)
		}
		d.moveToEnvironment(literal, f.subject, keyNameFor(literal))
	}
	return nil
}
