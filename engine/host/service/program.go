package service

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"reprobe/engine/host/proc"
)

const (
	pollInterval  = 5 * time.Millisecond
	startPatience = 2 * time.Minute
)

// usualFolders are where packages put a server without adding it to everyone's PATH.
var usualFolders = []string{"/usr/sbin", "/usr/libexec", "/usr/local/mysql/bin", "/opt/mongodb/bin", "/opt/homebrew/bin", "/usr/local/bin"}

// findProgram gives the path of the first of these programs that the machine has, or "".
func findProgram(names ...string) string {
	for _, name := range names {
		for _, dir := range slices.Concat(filepath.SplitList(os.Getenv("PATH")), usualFolders) {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
				return path
			}
		}
	}
	return ""
}

// packageManagers are tried in order; the first that the machine has speaks for it.
var packageManagers = []struct{ command, mysql, redis string }{
	{"apt-get install -y", "mariadb-server", "redis-server"},
	{"dnf install -y", "mariadb-server", "valkey"},
	{"apk add", "mariadb mariadb-client", "redis"},
	{"zypper install -y", "mariadb", "redis"},
	{"pacman -S", "mariadb", "valkey"},
}

func notInstalled(name string) error {
	if runtime.GOOS == "darwin" {
		formula := map[string]string{MySQL: "mariadb", Redis: "redis", MongoDB: "mongodb/brew/mongodb-community"}[name]
		return &NotInstalledError{Name: name, Command: "brew install " + formula}
	}
	sudo := "sudo "
	if os.Geteuid() == 0 {
		sudo = ""
	}
	if name == MongoDB {
		// The distributions no longer package it.
		return &NotInstalledError{Name: name, Command: sudo + "micromamba create -y -p /opt/mongodb -c conda-forge mongodb"}
	}
	manager := packageManagers[0]
	for _, candidate := range packageManagers {
		if findProgram(strings.Fields(candidate.command)[0]) != "" {
			manager = candidate
			break
		}
	}
	return &NotInstalledError{Name: name, Command: sudo + manager.command + " " + map[string]string{MySQL: manager.mysql, Redis: manager.redis}[name]}
}

// runner lets a program write nowhere but in dir, whatever the app tells it to do.
func (s *site) runner(program, dir string) *proc.Runner {
	resolved, _ := filepath.EvalSymlinks(program)
	return &proc.Runner{
		Env:      []string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin:/usr/bin:/bin", "LC_ALL=C", "TZ=UTC", "HOME=" + dir, "TMPDIR=" + dir},
		Isolated: true, Hidden: s.Hidden, Writable: []string{dir}, ReadOnly: []string{filepath.Dir(filepath.Dir(resolved))},
	}
}

// daemon is a server's process, which listens on a Unix socket in its folder and nowhere else.
type daemon struct{ process *proc.Process }

func (s *site) socket() string { return filepath.Join(s.dir, "s.sock") }

func (s *site) dial(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", s.socket())
}

// launch starts a server, which lasts as long as ctx, and waits until ready succeeds.
func (d *daemon) launch(ctx context.Context, s *site, words []string, ready func() error) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	var err error
	command := proc.Command{Shell: "exec " + proc.Quote(words...) + " >server.log 2>&1", Dir: s.dir}
	if d.process, err = s.runner(words[0], s.dir).Start(ctx, command); err != nil {
		return err
	}
	if err := d.await(ctx, ready); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "server.log"))
		return fmt.Errorf("%s: %w\n%s", filepath.Base(words[0]), err, lastLines(string(log)))
	}
	return nil
}

// await tries until it succeeds, or the server has ended.
func (d *daemon) await(ctx context.Context, try func() error) error {
	patience := time.After(startPatience)
	for {
		err := try()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-d.process.Done():
			return fmt.Errorf("it ended with %s", d.process.ExitStatus())
		case <-patience:
			return err
		case <-time.After(pollInterval):
		}
	}
}

func (d *daemon) close() error {
	if d.process != nil {
		d.process.Stop()
	}
	return nil
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-5):], "\n")
}
