package github

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	api "github.com/google/go-github/v93/github"

	"reprobe/engine/report"
)

// Comment puts a comparison on the job's pull request, in place of the one that an earlier job left for the same app.
func (r *Repository) Comment(ctx context.Context, app string, digest *report.Digest) error {
	if r.pull == nil {
		return errors.New("this job does not run for a pull request")
	}
	if !strings.EqualFold(r.pull.GetHead().GetRepo().GetFullName(), r.fullName()) {
		return errors.New("the pull request comes from a fork, whose token is read-only; the result is in the job's summary")
	}
	marker := fmt.Sprintf("<!-- reprobe compare %.6x -->", sha256.Sum256([]byte(app)))
	var body strings.Builder
	body.WriteString(marker + "\n")
	if err := digest.WriteMarkdown(&body); err != nil {
		return err
	}
	fmt.Fprintf(&body, "\n---\n\nFor commit %s", r.pull.GetHead().GetSHA())
	if r.jobPage != "" {
		fmt.Fprintf(&body, ", in [this job](%s)", r.jobPage)
	}
	body.WriteString(". Each push brings this comment up to date.\n")

	earlier, err := r.findComment(ctx, marker)
	if err != nil {
		return err
	}
	text := api.IssueCommentRequest{Body: body.String()}
	_, err = call(ctx, r, "comment on the pull request", func() (*api.IssueComment, *api.Response, error) {
		if earlier != 0 {
			return r.client.Issues.UpdateComment(ctx, r.owner, r.name, earlier, text)
		}
		return r.client.Issues.CreateComment(ctx, r.owner, r.name, r.pull.GetNumber(), text)
	})
	return err
}

// findComment gives 0 when there is none. A quotation of the comment does not begin with the marker.
func (r *Repository) findComment(ctx context.Context, marker string) (int64, error) {
	const perPage = 100
	for page := 1; ; page++ {
		comments, err := call(ctx, r, "read the pull request's comments", func() ([]*api.IssueComment, *api.Response, error) {
			options := &api.IssueListCommentsOptions{ListOptions: api.ListOptions{Page: page, PerPage: perPage}}
			return r.client.Issues.ListComments(ctx, r.owner, r.name, r.pull.GetNumber(), options)
		})
		for _, comment := range comments {
			if strings.HasPrefix(comment.GetBody(), marker) {
				return comment.GetID(), nil
			}
		}
		if err != nil || len(comments) < perPage {
			return 0, err
		}
	}
}
