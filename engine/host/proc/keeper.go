package proc

// This links keeper.c.

import "C"

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
)

// signalled is added to a signal's number to make an exit code, as shells do.
const signalled = 128

// confinement is what the keeper needs to put a command in the sandbox.
type confinement struct {
	// wrapper is a program and its arguments, to stand before the shell.
	wrapper []string
	// ruleset is a Landlock ruleset, or nil.
	ruleset *os.File
	// handover is a socket that brings a seccomp filter and takes its listener back, or nil.
	handover *os.File
	// greet is Command.Greet.
	greet int
}

func (c confinement) close() {
	for _, file := range []*os.File{c.ruleset, c.handover} {
		if file != nil {
			file.Close()
		}
	}
}

var shellName = regexp.MustCompile(`^[A-Za-z_]\w*=`)

// keeperCommand makes the process that runs script and ends it when lifeline closes.
//
// The keeper and the wrapper run outside the sandbox, so a variable such as
// LD_PRELOAD must not act on them: env travels under harmless names, and the
// shell unpacks it. That also keeps secrets off every command line.
func keeperCommand(script string, env []string, lifeline *os.File, c confinement) (*exec.Cmd, error) {
	self, err := executable()
	if err != nil {
		return nil, fmt.Errorf("find Reprobe's own binary: %w", err)
	}
	cmd := &exec.Cmd{
		Path:        self,
		Args:        []string{"reprobe-keeper"},
		ExtraFiles:  []*os.File{lifeline, c.ruleset, c.handover},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	var packed []string
	pack := func(name, value string) {
		packed = append(packed, name)
		cmd.Env = append(cmd.Env, name+"="+value)
	}

	prologue := `set -- "$REPROBE_SCRIPT"; `
	pack("REPROBE_SCRIPT", script)
	for i, variable := range env {
		if shellName.MatchString(variable) {
			pack(fmt.Sprintf("REPROBE_%d", i), variable)
			prologue += fmt.Sprintf(`export "$REPROBE_%d"; `, i)
		}
	}
	if c.ruleset != nil {
		pack("REPROBE_KEEPER_RULESET", "1")
		if c.wrapper == nil {
			pack("REPROBE_KEEPER_POWERLESS", "1")
		}
	}
	if c.handover != nil {
		pack("REPROBE_KEEPER_FILTER", "1")
	}
	if c.greet != 0 {
		pack("REPROBE_KEEPER_GREET", fmt.Sprint(c.greet))
	}
	arguments := append(c.wrapper, "/bin/sh", "-c", `eval "$REPROBE_PROLOGUE"; eval "shift; $1"`)
	pack("REPROBE_KEEPER", fmt.Sprint(len(arguments)))
	for i, argument := range arguments {
		pack(fmt.Sprintf("REPROBE_KEEPER_%d", i), argument)
	}
	pack("REPROBE_PROLOGUE", prologue+"unset REPROBE_PROLOGUE "+strings.Join(packed, " "))
	return cmd, nil
}
