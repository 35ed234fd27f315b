package seal

import (
	"slices"
	"sync"
)

// Refusal is one attempt to reach something beyond the seal.
type Refusal struct {
	// Address is host:port, or the path of a Unix socket.
	Address string
	// Local is set for this machine or a compose name, as against an outside host.
	Local bool
}

// Past plentyOfRefusals, the log takes each address only once between two looks
// at it, and few of them. So an app that retries without end cannot fill the
// memory, and the log still grows between any two looks with an attempt between them.
const (
	plentyOfRefusals = 10_000
	mostBetweenLooks = 20
)

type refusalLog struct {
	mu      sync.Mutex
	entries []Refusal
	seen    int
}

func (l *refusalLog) add(r Refusal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	unseen := l.entries[l.seen:]
	if len(l.entries) < plentyOfRefusals || len(unseen) < mostBetweenLooks && !slices.Contains(unseen, r) {
		l.entries = append(l.entries, r)
	}
}

func (l *refusalLog) list() []Refusal {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seen = len(l.entries)
	return slices.Clip(l.entries)
}
