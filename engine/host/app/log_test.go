package app

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFloodedLogKeepsItsBeginningAndItsEnd(t *testing.T) {
	told := 0
	log := &Log{OnLine: func(string) { told++ }}
	for i := range 50_000 {
		fmt.Fprintln(log, "line", i)
	}
	mark := log.Mark()
	fmt.Fprint(log, strings.Repeat("x", 10*logLineBytes), "\r\nlast words")

	assert.Equal(t, logHeadLines, told)
	assert.Equal(t, strings.Repeat("x", logLineBytes)+"\nlast words", log.Since(mark))
	whole := log.Since(0)
	assert.True(t, strings.HasPrefix(whole, "line 0\n"))
	assert.Contains(t, whole, fmt.Sprintf("[%d lines left out]", log.Dropped()))
	assert.LessOrEqual(t, strings.Count(whole, "\n"), logHeadLines+2*logTailLines+1)
}
