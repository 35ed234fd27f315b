package compare

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/scenario/execute"
)

func TestOtherRecordsInALongListHideNoChangeInItsWords(t *testing.T) {
	pageOf := func(text string) []Answer {
		transcript := &execute.Transcript{}
		transcript.Exchanges = []*execute.Exchange{
			{Status: 200, Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(text), Transcript: transcript},
		}
		return AnswersOf(transcript, "/copy", func(string) bool { return false })
	}
	base, again, head := pageOf("Post by ada today"), pageOf("Post by bob today"), pageOf("Post by today")
	found := Differences(base[0], head[0])
	require.Len(t, found, 1)
	long, short := Noise{}, Noise{}
	long.LearnFromLong(base, again)
	short.Learn(base, again)
	assert.False(t, long.Explains(base[0], found[0]))
	assert.True(t, short.Explains(base[0], found[0]))
}
