package localpg

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

// installers are tried in order; the first whose program exists speaks for the machine.
var installers = []struct{ program, usual, versioned string }{
	{"apt-get", "apt-get install -y postgresql", "apt-get install -y postgresql-%d"},
	{"dnf", "dnf install -y postgresql-server", "dnf install -y postgresql%d-server"},
	{"apk", "apk add postgresql", "apk add postgresql%d"},
	{"zypper", "zypper install -y postgresql-server", "zypper install -y postgresql%d-server"},
	{"pacman", "pacman -S postgresql", ""},
}

// InstallCommand is the one command that installs any version of Postgres on this machine.
func InstallCommand() string { return installCommand(anyMajor) }

// installCommand is the one command that installs Postgres on this machine.
func installCommand(major int) string {
	if runtime.GOOS == "darwin" {
		return fmt.Sprintf("brew install postgresql@%d", cmp.Or(major, defaultMajor))
	}
	installer := installers[0]
	for _, candidate := range installers {
		if _, err := exec.LookPath(candidate.program); err == nil {
			installer = candidate
			break
		}
	}
	command := installer.usual
	if major != anyMajor && installer.versioned != "" {
		command = fmt.Sprintf(installer.versioned, major)
	}
	if os.Geteuid() != 0 {
		command = "sudo " + command
	}
	return command
}
