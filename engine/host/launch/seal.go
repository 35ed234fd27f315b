package launch

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
	"reprobe/engine/host/seal"
)

// proxySettings would send a sealed app's every request to the proxy, past its stubs and allowHosts.
var proxySettings = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"}

// whyLifted says which setting of the owner's lifts the seal, or is "".
func (p *Plan) whyLifted() string {
	switch {
	case p.config.Network.Open:
		return "The config says `network: open`."
	case p.config.AllowRemoteDatabase:
		return "The config says `allowRemoteDatabase: true`."
	default:
		return ""
	}
}

// makeSeal seals the run if a trial on this machine holds. The runner has its folders by now.
func (p *Plan) makeSeal(ctx context.Context) (err error) {
	if p.Unsealed = p.whyLifted(); p.Unsealed != "" {
		return nil
	}
	if err := seal.SelfTest(ctx, *p.Runner, filepath.Dir(p.copy.Root())); err != nil {
		p.Unsealed = fmt.Sprintf("This machine cannot seal a run: %s.", strings.ReplaceAll(err.Error(), "\n", "; "))
		return ctx.Err()
	}
	p.Seal, err = seal.New(seal.Options{Network: p.config.Network, Service: p.serviceAt, HiddenPorts: p.options.HiddenPorts})
	if err != nil {
		return fmt.Errorf("seal the run: %w", err)
	}
	p.sealed, p.Runner.Supervisor = true, p.Seal.ForApp()
	p.trust, err = p.Seal.Trust(p.copy.Scratch())
	return err
}

// phase is the kind of work that a command does, which decides what it may reach.
type phase int

const (
	serving phase = iota
	// installing covers builds too. They reach registries.
	installing
	// settingUp writes, so the allowed hosts are closed.
	settingUp
)

// enter begins a phase, and gives the function that ends it.
func (p *Plan) enter(next phase) (leave func()) {
	before := p.phase
	p.phase = next
	return func() { p.phase = before }
}

// Sealed gives r the network, and the environment for it, that suits the work in hand.
func (p *Plan) Sealed(r *proc.Runner) *proc.Runner {
	if !p.sealed {
		return r
	}
	sealed := *r
	// A name is to be asked for as it stands, before any search domain is added to it.
	sealed.Env = slices.Concat(r.Env, []string{"RES_OPTIONS=ndots:0"})
	if p.phase == installing {
		sealed.Supervisor = p.Seal.ForInstall(p.registries(r))
		return &sealed
	}
	if sealed.Supervisor = p.Seal.ForApp(); p.phase == settingUp {
		sealed.Supervisor = p.Seal.ForSetup()
	}
	sealed.Env = append(sealed.Env, p.trust...)
	for _, name := range proxySettings {
		if _, set := p.ownersEnv()[name]; !set && r.Getenv(name) != "" {
			sealed.Env = append(sealed.Env, name+"=")
		}
	}
	return &sealed
}

// Refusals lists what the seal has refused so far.
func (p *Plan) Refusals() []seal.Refusal {
	if !p.sealed {
		return nil
	}
	return p.Seal.Refusals()
}

// SetWriting closes the allowed hosts for as long as it is true.
func (p *Plan) SetWriting(writing bool) {
	if p.sealed {
		p.Seal.SetWriting(writing)
	}
}

// RefusedWrite gives the path outside the copy for whose sake an error with this text arose, or "".
func (p *Plan) RefusedWrite(text string) string {
	if !p.sealed {
		return ""
	}
	return p.Seal.RefusedWrite(text, p.app.abs(), p.Runner.Files())
}
