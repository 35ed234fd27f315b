// Package localpg runs a private PostgreSQL server as a child of this process:
// the dashboard's default database, and an app's throwaway one.
package localpg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"reprobe/engine/host/workspace"
)

const stopPatience = 30 * time.Second

// Options says which server to start.
type Options struct {
	// Dir is a folder for this server alone. It holds the data and the password,
	// so hide it from apps under test. Nothing in it is ever wiped. A throwaway
	// server may leave it empty, and gets a folder that goes when it stops.
	Dir string
	// Throwaway trades durability for speed, and listens on a loopback port as
	// well, since many database drivers cannot use a Unix socket.
	Throwaway bool
	// Cache keeps a prepared cluster for a throwaway server to start from. It may be nil.
	Cache *workspace.Cache
	// BinDir holds initdb and postgres. Empty means $REPROBE_POSTGRES_BIN, and
	// failing that a search of the machine.
	BinDir string
	// Notice is told of slow steps, such as a download. It may be nil.
	Notice func(string)
}

// Server is a running Postgres. It ends with this process, even on kill -9.
type Server struct {
	programs installation
	account  account
	folder   *folder
	// runDir holds the socket, whose path must be short and reachable.
	runDir        string
	watchdog      *watchdog
	postgres      *exec.Cmd
	exited        chan struct{}
	superuser     string
	url, adminURL string
	stop          func() error
}

// Start creates the database if Dir has none, starts it, and waits until it
// takes queries. ctx bounds the start alone. If another process has a server
// on Dir, the error is ErrInUse.
func Start(ctx context.Context, o Options) (*Server, error) {
	if o.Dir == "" && !o.Throwaway {
		return nil, errors.New("the private Postgres needs a folder for its data")
	}
	s := &Server{superuser: "postgres"}
	s.stop = sync.OnceValue(s.shutDown)
	if err := s.start(ctx, o); err != nil {
		_ = s.Stop() // The first error is the one to report.
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, err
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, o Options) (err error) {
	if s.runDir, err = makeRunDir(); err != nil {
		return err
	}
	if s.watchdog, err = startWatchdog(s.runDir); err != nil {
		return err
	}
	if o.Dir == "" {
		o.Dir = filepath.Join(s.runDir, "db")
	}
	if s.folder, err = claim(ctx, o.Dir); err != nil {
		return err
	}
	major, err := s.folder.majorVersion()
	if err != nil {
		return err
	}
	s.account = accountFor(s.folder.path(dataName))
	if err := errors.Join(s.account.own(s.runDir), s.account.enter(s.folder.dir)); err != nil {
		return err
	}
	if s.programs, err = obtain(ctx, o, major, s.account); err != nil {
		return err
	}
	var password string
	if o.Throwaway && o.Cache != nil && major == 0 {
		s.superuser = preparedSuperuser
		password, err = s.copyPrepared(ctx, o.Cache)
	} else {
		password, err = s.prepareCluster(ctx, major == 0, o.Throwaway)
	}
	if err != nil {
		return err
	}
	return s.serve(ctx, password, o.Throwaway)
}

// URL connects as the owner of an ordinary database. That role may create more
// databases but is no superuser, so it can neither run programs nor read files.
// Its password is new at every start.
func (s *Server) URL() string { return s.url }

// AdminURL connects as the superuser. Keep it from apps under test.
func (s *Server) AdminURL() string { return s.adminURL }

// Program finds a client such as psql.
func (s *Server) Program(name string) (string, error) { return s.programs.find(name) }

// Done is closed when Postgres has ended, whether or not Stop was called.
func (s *Server) Done() <-chan struct{} { return s.exited }

// Stop closes every connection, shuts Postgres down and waits for it. It may
// be called more than once.
func (s *Server) Stop() error { return s.stop() }

func (s *Server) shutDown() error {
	var errs []error
	if s.postgres != nil {
		errs = append(errs, s.endPostgres())
	}
	if s.folder != nil {
		s.folder.release()
	}
	if s.watchdog != nil {
		s.watchdog.dismiss()
	}
	return errors.Join(append(errs, os.RemoveAll(s.runDir))...)
}

func (s *Server) endPostgres() error {
	_ = s.postgres.Process.Signal(syscall.SIGINT) // It may have ended already.
	select {
	case <-s.exited:
		return nil
	case <-time.After(stopPatience):
		_ = s.postgres.Process.Signal(syscall.SIGQUIT)
		<-s.exited
		return errors.New("the private Postgres had to be cut off; it will recover at its next start")
	}
}

// command runs one of Postgres's programs, away from our environment and from
// the terminal's Ctrl-C.
func (s *Server) command(ctx context.Context, program string, output io.Writer, args ...string) *exec.Cmd {
	cmd := s.account.command(ctx, filepath.Join(s.programs.Dir, program), args...)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.ExtraFiles = []*os.File{s.folder.handle}
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, s.watchdog.group()
	return cmd
}

func makeRunDir() (string, error) {
	// $TMPDIR comes second: it may be too long for a socket, or closed to the account.
	dir, err := os.MkdirTemp("/tmp", runDirPrefix)
	if err != nil {
		dir, err = os.MkdirTemp("", runDirPrefix)
	}
	if err != nil {
		return "", fmt.Errorf("make a folder for the Postgres socket: %w", err)
	}
	return dir, nil
}

const runDirPrefix = "reprobe-pg-"
