package verify

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheZeroProofProvesNothing(t *testing.T) {
	assert.False(t, Proof{}.Holds())
}
