//go:build !linux

package proc

// StrangerListensOn is always false, since there is no /proc to say who holds a port.
func (p *Process) StrangerListensOn(int) bool { return false }
