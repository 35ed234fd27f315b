package app

import "reprobe/engine/host/seal"

// Sealed says that the app can reach only its own processes and the run's
// throwaway services, and write only to the run's own folders.
func (a *App) Sealed() bool { return a.plan.Seal != nil }

// Unsealed says in one sentence why the app is not sealed. It is "" if it is.
func (a *App) Unsealed() string { return a.plan.Unsealed }

// Refusals lists the connections that the seal has refused in the whole run, oldest first.
// It only grows, so what lies between two lengths was tried between the two calls.
func (a *App) Refusals() []seal.Refusal { return a.plan.Refusals() }

// SetWriting closes the allowed hosts, and the connections to them, for as long as it is true.
func (a *App) SetWriting(writing bool) { a.plan.SetWriting(writing) }

// RefusedWrite gives the path outside the copy whose write the sandbox refused, going by an error's text, or "".
func (a *App) RefusedWrite(text string) (path string) { return a.plan.RefusedWrite(text) }

// followMoves lets the app's child processes find it at the ports that it asked for.
func (a *App) followMoves(p *Process) {
	if !a.Sealed() {
		return
	}
	moved := map[int]int{}
	for _, listener := range p.Witness.Listeners() {
		moved[listener.Asked] = listener.Port
	}
	a.plan.Seal.SetMoved(moved)
}
