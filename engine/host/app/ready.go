package app

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"reprobe/engine/host/seal"
	"reprobe/engine/host/witness"
)

const (
	pollInterval = 3 * time.Millisecond
	// askPatience keeps a port that accepts and never answers from hiding the others.
	askPatience = 2 * time.Second
	// betterListenerWait is how long a port that does not look like the app waits for one that does.
	betterListenerWait = 2 * time.Second
	// afterDeathWait is how long a watcher may outlive its app before the boot counts as failed.
	afterDeathWait = 1500 * time.Millisecond
	// witnessWait is how long the offered port must answer without the witness before it is trusted.
	witnessWait = time.Second
	// sideServerWait is how long a server that may be a side one, for metrics or health, waits for the app's.
	sideServerWait = 15 * time.Second
	// hostPatience allows for an app that loads its routes at the first request.
	hostPatience = 30 * time.Second
)

// listening is what is known of the app's server before a boot.
type listening struct {
	// mayHaveSide says that the code opens more than one server.
	mayHaveSide bool
	// served is set once a boot has. Its server had asked for the offered port, or else for ownPort.
	served, onOffered bool
	ownPort           int
}

// mayBeSideServer reports whether the app's own server may be yet to come.
func (p *Process) mayBeSideServer(known listening, wantsTable bool) bool {
	switch {
	case p.AskedPort == p.offered:
		return false
	case known.served:
		return known.onOffered || p.AskedPort != known.ownPort && len(p.Table.Routes) == 0
	case len(p.Witness.Listeners()) > 1 && len(p.Table.Routes) > 0 && !p.Table.Routes[0].Unattached:
		return false
	}
	return known.mayHaveSide || wantsTable && (len(p.Table.Routes) == 0 || p.Table.Routes[0].Unattached)
}

// awaitServing waits until the app answers HTTP, since an open port is not
// readiness. Otherwise it says what happened instead.
func (p *Process) awaitServing(ctx context.Context, options Options, known listening, sealed *seal.Seal) (failure string) {
	ctx, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	began := time.Now()
	wantsTable := usesAny(options.Frameworks, "express", "fastify", "koa", "hono", "nest", "flask", "fastapi", "django")
	var firstAnswer, firstDeath time.Time
	for ; ctx.Err() == nil; p.wait(ctx, pollInterval) {
		if status := p.ExitStatus(); status != "" {
			return "ended (" + status + ") before it served"
		}
		if p.adoptBestListener(ctx, time.Since(began) > witnessWait, sealed) {
			if firstAnswer.IsZero() {
				firstAnswer = time.Now()
			}
			hasRoutes := len(p.Table.Routes) > 0
			looksLikeTheApp := hasRoutes && !p.Table.Routes[0].Unattached ||
				(hasRoutes || !wantsTable) && (p.AskedPort == p.offered || time.Since(firstAnswer) > betterListenerWait/4)
			waitsForMain := p.mayBeSideServer(known, wantsTable) && time.Since(firstAnswer) < min(sideServerWait, options.Timeout/4)
			if !waitsForMain && (looksLikeTheApp || time.Since(firstAnswer) > betterListenerWait) {
				return ""
			}
			p.wait(ctx, betterListenerWait/8)
			continue
		}
		if firstDeath.IsZero() && slices.ContainsFunc(p.Witness.Deaths(), isFailure) {
			firstDeath = time.Now()
		}
		if !firstDeath.IsZero() && time.Since(firstDeath) > afterDeathWait {
			return "died before it served"
		}
	}
	return fmt.Sprintf("did not answer within %s", options.Timeout)
}

// isFailure leaves out the tools that end themselves in good order on the way to the app.
func isFailure(death witness.Death) bool {
	return death.Error.Type != exitCall || death.Error.Stack != "" && !strings.HasSuffix(death.Error.Message, " 0")
}

// adoptBestListener points the process at the port with the most routes, if any answers.
func (p *Process) adoptBestListener(ctx context.Context, tryUnwitnessed bool, sealed *seal.Seal) (found bool) {
	listeners := p.Witness.Listeners()
	// Without the witness, only the port that was checked to be free can be the app's.
	if len(listeners) == 0 && tryUnwitnessed && !p.lostOffer {
		listeners = []witness.Listener{{Port: p.offered, Asked: p.offered}}
		if sealed != nil {
			// A server that asked for every address of both families has got only ::1.
			listeners[0].Host, _, _ = net.SplitHostPort(sealed.ListensAt(p.offered))
		}
	}
	best := -1
	for _, listener := range listeners {
		origin := originOf(listener)
		patience, cancel := context.WithTimeout(ctx, askPatience)
		table, witnessed, err := p.ask(patience, origin, witness.AskRoutes)
		cancel()
		// A port that the app has let go of again may be anybody's.
		if err != nil || !witnessed && listener.Asked == 0 {
			continue
		}
		if !witnessed && p.tree.StrangerListensOn(listener.Port) {
			p.lostOffer = p.lostOffer || listener.Port == p.offered
			continue
		}
		rank := 4 * len(table.Routes)
		if witnessed {
			rank += 2
		}
		if listener.Asked == p.offered {
			rank++
		}
		if rank > best {
			best, p.Origin, p.AskedPort, p.Table, p.Witnessed = rank, origin, listener.Asked, table, witnessed
		}
	}
	return best >= 0
}

func originOf(listener witness.Listener) url.URL {
	origin := url.URL{Scheme: "http", Host: net.JoinHostPort("127.0.0.1", strconv.Itoa(listener.Port))}
	if listener.Host == "::1" {
		origin.Host = net.JoinHostPort("::1", strconv.Itoa(listener.Port))
	}
	if listener.TLS {
		origin.Scheme = "https"
	}
	return origin
}

func usesAny(frameworks []string, names ...string) bool {
	return slices.ContainsFunc(frameworks, func(framework string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(strings.ToLower(framework), name) })
	})
}
