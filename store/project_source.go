package store

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// scpSyntax is git's short form of an SSH URL: git@host:owner/repo.git.
	scpSyntax  = regexp.MustCompile(`^\w[\w.-]*@(\w[\w.-]*):[^-\s]`)
	gitSchemes = []string{"https", "http", "ssh", "git", "file"}
	badBranch  = regexp.MustCompile(`^[-/.]|[/.]$|\.\.|//|/\.|@\{|[\s~^:?*\[\\]|\.lock$`)
	commitID   = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// IsCommitID tells a commit's full id from the name of a branch.
func IsCommitID(ref string) bool { return commitID.MatchString(ref) }

// IsGitURL says whether a source names a repository, as against a folder.
func IsGitURL(source string) bool {
	return !filepath.IsAbs(source) && (strings.Contains(source, "://") || scpSyntax.MatchString(source))
}

func gitHost(source string) string {
	if match := scpSyntax.FindStringSubmatch(source); match != nil {
		return match[1]
	}
	if parsed, err := url.Parse(source); err == nil {
		return parsed.Host
	}
	return ""
}

func (l *Location) clean() (err error) {
	if l.Source, err = oneLine("source", l.Source, 2000); err != nil {
		return err
	}
	if err := l.cleanSource(); err != nil {
		return err
	}
	if strings.TrimSpace(l.Name) == "" {
		l.Name = strings.TrimSuffix(filepath.Base(strings.ReplaceAll(l.Source, ":", "/")), ".git")
	}
	if l.Name, err = oneLine("name", l.Name, 100); err != nil {
		return err
	}
	if l.Branch, err = cleanBranch(l.Branch); l.Branch != "" && !IsGitURL(l.Source) {
		return invalid(
			"branch",
			"A folder is run as it stands, on whichever branch it is. To run %s, give the source as file://%s.",
			l.Branch,
			l.Source,
		)
	}
	return err
}

func (l *Location) cleanSource() error {
	switch {
	case filepath.IsAbs(l.Source):
		l.Source = filepath.Clean(l.Source)
		return nil
	case scpSyntax.MatchString(l.Source):
		return nil
	}
	parsed, err := url.Parse(l.Source)
	if err != nil || !IsGitURL(l.Source) || !slices.Contains(gitSchemes, parsed.Scheme) ||
		strings.HasPrefix(parsed.Host, "-") || parsed.Host == "" && parsed.Scheme != "file" {
		return invalid(
			"source",
			"Give the full path of a folder on the server, such as /srv/orders, or a git URL, such as https://github.com/acme/orders.git.",
		)
	}
	// A password in the URL would be shown on pages, so it joins the secrets.
	if parsed.User != nil && strings.HasPrefix(parsed.Scheme, "http") {
		if password, ok := parsed.User.Password(); ok {
			l.Git = GitCredentials{Username: parsed.User.Username(), Password: password}
		} else if l.Git.Password != "" {
			l.Git.Username = cmp.Or(l.Git.Username, parsed.User.Username())
		} else {
			l.Git.Password = parsed.User.Username()
		}
		parsed.User = nil
		l.Source = parsed.String()
	}
	return nil
}

func cleanBranch(branch string) (string, error) {
	if strings.TrimSpace(branch) == "" {
		return "", nil
	}
	branch, err := oneLine("branch", branch, 250)
	if err == nil && badBranch.MatchString(branch) {
		return "", invalid("branch", "%q is not a name that git allows for a branch.", branch)
	}
	return branch, err
}
