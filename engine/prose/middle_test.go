package prose

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCutMiddleKeepsBothEnds(t *testing.T) {
	assert.Equal(t, "éaéb", CutMiddle("éaéb", 4))
	assert.Equal(t, "éa … éb", CutMiddle("éa-éb", 4))
}
