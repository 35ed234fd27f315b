package seal

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFullLogStillShowsWhatWasTriedBetweenTwoLooks(t *testing.T) {
	var log refusalLog
	retried, other := Refusal{Address: "cache:6379", Local: true}, Refusal{Address: "pay.example:443"}
	for range 3 * plentyOfRefusals {
		log.add(retried)
	}
	before := len(log.list())
	assert.Equal(t, plentyOfRefusals, before)
	for range 3 {
		log.add(retried)
		log.add(other)
	}
	assert.Equal(t, []Refusal{retried, other}, log.list()[before:])
}
