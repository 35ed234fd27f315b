package proc

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestScrub(t *testing.T) {
	own := []string{
		"GITHUB_TOKEN=ghs_0123456789", "REPROBE_DATABASE_URL=postgres://qa:hunter2@db/qa", "REPROBE_MODEL_KEY=short",
		"REPROBE_WORKERS=2", "REPROBE_DATA_DIR=/srv/reprobe", "CI_JOB_TOKEN=glcbt-123456", "ACTIONS_RUNTIME_TOKEN=abcdefghij",
		"GITHUB_ENV=/runner/env",
		"COPY=short", "HEADER=Bearer ghs_0123456789", "DATABASE_URL=postgres://qa:hunter2@db/qa",
		"PIP_INDEX_URL=https://x:glcbt-123456@packages.example/simple",
	}
	tools := []string{
		"PATH=/bin",
		"HOME=/srv/reprobe",
		"https_proxy=http://proxy:3128",
		"NODE_EXTRA_CA_CERTS=/ca.pem",
		"npm_config_registry=https://npm.example",
	}
	others := []string{"RETRIES=2", "AWS_SECRET_ACCESS_KEY=theirs", "NOTE=shortly"}

	all := slices.Concat(own, tools, others)
	assert.Equal(t, slices.Concat(tools, others), scrub(all, false))
	assert.Equal(t, tools, scrub(all, true))
}
