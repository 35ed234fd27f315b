package github

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"reprobe/engine/report"
)

var (
	// plainRoute can stand in a title and a commit message, where nothing can be escaped.
	plainRoute    = regexp.MustCompile(`^[A-Z]+ /[\w/:.*-]{0,60}$`)
	notBranchSafe = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// branchFor is the same in every run for one app on one base.
func branchFor(base, app string) string {
	slug := strings.Trim(notBranchSafe.ReplaceAllString(base+"-"+app, "-"), "-")
	return fmt.Sprintf("reprobe/fix-%.60s-%.3x", slug, sha256.Sum256([]byte(base+"\x00"+app)))
}

func titleFor(run *report.Report) string {
	var routes []string
	for _, crash := range run.Crashes {
		if crash.Fixed {
			routes = append(routes, crash.Route)
		}
	}
	if len(routes) == 1 && plainRoute.MatchString(routes[0]) {
		return "Fix the crash on " + routes[0]
	}
	return "Fix " + report.Count(len(routes), "crash")
}

// markerFor recognises a patch in a pull request that was closed. Line numbers
// and context are left out, since they move with unrelated commits.
func markerFor(patch string) string {
	digest := sha256.New()
	for line := range strings.Lines(patch) {
		if line[0] == '+' || line[0] == '-' {
			digest.Write([]byte(line))
		}
	}
	return fmt.Sprintf("<!-- reprobe patch %.12x -->", digest.Sum(nil))
}

func (r *Repository) bodyFor(run *report.Report, marker string) (string, error) {
	var body strings.Builder
	if err := run.Digest(report.Place{}).WriteMarkdown(&body); err != nil {
		return "", err
	}
	fmt.Fprintf(&body, "\n---\n\nReprobe verified this patch on commit %s", run.App.Commit)
	if r.jobPage != "" {
		fmt.Fprintf(&body, " in [this job](%s)", r.jobPage)
	}
	fmt.Fprintf(&body, ". A later run replaces this text and the patch, unless somebody has pushed to the branch.\n\n%s\n", marker)
	return body.String(), nil
}
