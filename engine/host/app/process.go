package app

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"reprobe/engine/host/proc"
	"reprobe/engine/host/witness"
)

// questionPath is only ever seen by an app in which the witness does not work.
const questionPath = "/.reprobe-ready"

const maxTableBytes = 64 << 20

// Process is one boot of an app.
type Process struct {
	// Origin is where it serves, on loopback.
	Origin url.URL
	// AskedPort is the port on which the app believes that it serves.
	AskedPort int
	// Witnessed says that the witness answers from inside it.
	Witnessed bool
	Table     witness.Table
	Witness   *witness.Witness

	tree    *proc.Process
	log     *Log
	mark    int
	offered int
	// lostOffer says that another process has taken the offered port.
	lostOffer bool
	// hostName is what requests call the app, if not by its address.
	hostName string
}

// transport has no proxy, and no kept connection on which Go would repeat a request.
var transport = &http.Transport{
	DisableKeepAlives: true,
	// The peer is our own child on loopback, with a certificate for some other name.
	TLSClientConfig:        &tls.Config{InsecureSkipVerify: true},
	MaxResponseHeaderBytes: 1 << 20,
}

// Send sends one request to this process, whatever host the request names. It follows no redirect.
func (p *Process) Send(request *http.Request) (*http.Response, error) {
	request.URL.Scheme, request.URL.Host = p.Origin.Scheme, p.Origin.Host
	if request.Host == "" && p.hostName != "" {
		request.Host = net.JoinHostPort(p.hostName, p.Origin.Port())
	}
	return transport.RoundTrip(request)
}

// NamedOrigin is the Origin as the app's own links give it.
func (p *Process) NamedOrigin() string {
	if p.hostName == "" {
		return p.Origin.String()
	}
	return p.Origin.Scheme + "://" + net.JoinHostPort(p.hostName, p.Origin.Port())
}

// Stop ends the app and all that it started.
func (p *Process) Stop() {
	p.halt()
	p.Witness.Close()
}

func (p *Process) halt() {
	p.tree.Stop()
	p.log.flush()
}

// ExitStatus says how the start command ended, and is empty while it runs.
func (p *Process) ExitStatus() string { return p.tree.ExitStatus() }

// Death gives the serving process's own word that it is ending. A watcher may well outlive it.
func (p *Process) Death() (witness.Death, bool) {
	for _, death := range p.Witness.Deaths() {
		if death.PID == p.Table.PID || death.Request != "" {
			return death, true
		}
	}
	return witness.Death{}, false
}

// Ended says that the app is known to be gone.
func (p *Process) Ended() bool {
	_, died := p.Death()
	return died || p.ExitStatus() != ""
}

// unwitnessedSettle is the wait for left-over work that nothing can report on.
const unwitnessedSettle = 300 * time.Millisecond

// Settle waits for the work that requests left behind, and says whether the app survived it.
func (p *Process) Settle(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	if !p.Witnessed {
		p.wait(ctx, unwitnessedSettle)
	}
	_, _, err := p.ask(ctx, p.Origin, witness.AskSettle)
	return err == nil && !p.Ended()
}

// RefreshTable asks for the routes again, since an app may add some after it listens.
func (p *Process) RefreshTable(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	if !p.Witnessed {
		return
	}
	if table, witnessed, _ := p.ask(ctx, p.Origin, witness.AskRoutes); witnessed {
		p.Table = table
	}
}

// AwaitExit gives a dying app a moment to print its last words.
func (p *Process) AwaitExit(ctx context.Context) { p.wait(ctx, 300*time.Millisecond) }

func (p *Process) wait(ctx context.Context, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	case <-p.tree.Done():
	}
}

// ask fails only when nothing answers HTTP at the origin.
func (p *Process) ask(ctx context.Context, origin url.URL, question witness.Question) (table witness.Table, witnessed bool, err error) {
	origin.Path = questionPath
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, origin.String(), nil)
	if err != nil {
		return table, false, err
	}
	p.Witness.Ask(request.Header, question)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return table, false, err
	}
	defer response.Body.Close()
	witnessed = p.Witness.Answered(response.Header) && json.NewDecoder(io.LimitReader(response.Body, maxTableBytes)).Decode(&table) == nil
	return table, witnessed, nil
}
