package main

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheVersionIsTheBuilds(t *testing.T) {
	assert.Equal(t, "v1.2.0+dirty", versionOf(&debug.BuildInfo{Main: debug.Module{Version: "v1.2.0+dirty"}}, true))
	assert.Contains(t, versionOf(&debug.BuildInfo{Main: debug.Module{Version: "(devel)"}}, true), "unknown")
	assert.Contains(t, versionOf(nil, false), "unknown")
}
