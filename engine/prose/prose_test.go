package prose

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCutCountsRunes(t *testing.T) {
	assert.Equal(t, "éé", Cut("éé", 2))
	assert.Equal(t, "éé…", Cut("ééé", 2))
}

func TestLineDropsWhatSteersATerminal(t *testing.T) {
	assert.Equal(t, "a [2J b c", Line(" a\x1b[2J\r\n\tb\u202ec\u009b", 80))
}

func TestSingular(t *testing.T) {
	for plural, singular := range map[string]string{
		"orders": "order", "categories": "category", "movies": "movie", "pies": "pie", "boxes": "box", "classes": "class",
		"statuses": "status", "status": "status", "caches": "cache", "courses": "course", "heroes": "hero",
		"shelves": "shelf", "people": "person", "drives": "drive", "menus": "menu", "aliases": "alias", "alias": "alias",
	} {
		assert.Equal(t, singular, Singular(plural))
	}
}
