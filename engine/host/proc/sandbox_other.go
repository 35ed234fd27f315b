//go:build !linux

package proc

import "os"

// SandboxAvailable names the sandbox that this machine offers. Only Linux has one.
func SandboxAvailable() string { return "" }

func (r *Runner) confine(string) (confinement, error) { return confinement{}, nil }

func executable() (string, error) { return os.Executable() }
