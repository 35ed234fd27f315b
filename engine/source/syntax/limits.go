package syntax

import (
	"errors"
	"fmt"
	"time"
)

// Each limit is far above what a person writes. Everything that reads a tree
// recurses over it, and a stack that overflows cannot be recovered from.
const (
	maxFileBytes = 4 << 20
	// maxDepth counts nodes: an `else if` or a chained call is two deep.
	maxDepth = 3_000
	// maxLooseTokens bounds what fits no rule of the grammar, as brackets that are never closed do.
	maxLooseTokens = 20_000
)

var (
	errTooLarge  = fmt.Errorf("it is larger than %d MB", maxFileBytes>>20)
	errTooDeep   = fmt.Errorf("it is nested more than %d levels deep", maxDepth)
	errTooBroken = errors.New("too much of it does not parse")
	errTooSlow   = errors.New("it took too long to parse")
)

// parseBudget is many times what valid code of a size takes, also on a busy machine.
func parseBudget(sourceBytes int) time.Duration {
	return 10*time.Second + time.Duration(sourceBytes)*5*time.Microsecond
}
