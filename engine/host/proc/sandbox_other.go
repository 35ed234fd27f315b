//go:build !linux

package proc

import "os"

// SandboxAvailable names the sandbox that this machine offers. Only Linux has one.
func SandboxAvailable() string { return "" }

func (r *Runner) confine(string) (confinement, error) { return confinement{}, nil }

// Files gives the view of the files that commands have.
func (r *Runner) Files() Files { return Files{Writable: func(string) bool { return true }} }

func executable() (string, error) { return os.Executable() }
