package explore

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"reprobe/engine/config"
)

func TestExcludeHoldsHoweverAPathIsSpelt(t *testing.T) {
	cfg := config.Config{Exclude: []string{"/debug/*", "/users/{id}/export"}, Allow: []string{"/reports/refresh"}}
	for target, want := range map[string]bool{
		"/debug/heap/dump": false, "/DEBUG/x": false, "//debug/x": false, "/a/../debug/x": false, "/%64ebug/x": false,
		"/users/7/export/?as=csv": false, "/cache/refresh": false,
		"/debugger": true, "/users/7": true, "/reports/refresh": true,
	} {
		assert.Equal(t, want, Allows(cfg, target), target)
	}
}
