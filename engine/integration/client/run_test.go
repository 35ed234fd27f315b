package client

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBranchOfADetachedCheckout(t *testing.T) {
	t.Setenv("GITHUB_SHA", "aaa")
	t.Setenv("GITHUB_REF_NAME", "main")
	t.Setenv("CI_COMMIT_SHA", "bbb")
	t.Setenv("CI_COMMIT_BRANCH", "trunk")
	assert.Equal(t, "main", branchInCI("aaa"))
	assert.Equal(t, "trunk", branchInCI("bbb"))
	assert.Empty(t, branchInCI("ccc"), "a job on main that checked out a pull request did not run main")
}
