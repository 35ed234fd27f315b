package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// Set is the servers of one run. Each starts when it is first asked for. It is safe for concurrent use.
type Set struct {
	*Authority
	options Options
	life    context.Context
	end     context.CancelFunc
	traffic traffic

	mu        sync.Mutex
	instances map[string]*instance
	saved     bool
	passwords []string
}

// instance is a server with its front.
type instance struct {
	server  server
	front   *front
	version string
	// ready is closed when the start has ended, and err says how.
	ready chan struct{}
	err   error
}

// site is what a server is given.
type site struct {
	Options
	*Authority
	name, dir string
	// address is that of the front.
	address     string
	sawPassword func(string)
}

// NewSet starts nothing yet. The caller must Close the set.
func NewSet(o Options) *Set {
	s := &Set{Authority: newAuthority(), options: o, instances: map[string]*instance{}}
	s.traffic.waiting = map[*metered]time.Time{}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Warm begins to start a server, and does not wait for it.
func (s *Set) Warm(name string) { s.instance(name) }

// Start gives the loopback address of a service once it runs. The error may be a *NotInstalledError.
func (s *Set) Start(ctx context.Context, name string) (string, error) {
	in := s.instance(name)
	select {
	case <-in.ready:
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if in.err != nil {
		return "", in.err
	}
	return in.front.address(), nil
}

func (s *Set) instance(name string) *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.instances[name] == nil {
		in := &instance{ready: make(chan struct{})}
		s.instances[name] = in
		go func() {
			defer close(in.ready)
			if err := s.start(in, name); err != nil {
				in.err = fmt.Errorf("start a throwaway %s: %w", Title(name), err)
			}
		}()
	}
	return s.instances[name]
}

func (s *Set) start(in *instance, name string) (err error) {
	if err := s.life.Err(); err != nil {
		return err
	}
	at := &site{Options: s.options, Authority: s.Authority, name: name, dir: filepath.Join(s.options.Dir, name), sawPassword: s.sawPassword}
	in.server = map[string]server{
		Postgres: &postgres{site: at}, MySQL: &mysql{site: at}, Redis: &redis{site: at}, MongoDB: &mongodb{site: at}, SMTP: &mailbox{site: at},
	}[name]
	serve := in.server.serve
	if name != Redis && name != SMTP {
		serve = s.traffic.watch(serve)
	}
	if in.front, err = openFront(serve); err != nil {
		return err
	}
	at.address = in.front.address()
	in.version, err = in.server.start(s.life)
	s.mu.Lock()
	late := s.saved
	s.mu.Unlock()
	if err == nil && late {
		err = in.server.checkpoint(s.life)
	}
	if err != nil {
		_ = in.close() // The first error is the one to tell.
	}
	return err
}

func (in *instance) close() error { return errors.Join(in.front.close(), in.server.close()) }

// running waits for the starts that are under way, and gives those that worked.
func (s *Set) running() map[string]*instance {
	s.mu.Lock()
	all := maps.Clone(s.instances)
	s.mu.Unlock()
	maps.DeleteFunc(all, func(_ string, in *instance) bool {
		<-in.ready
		return in.err != nil
	})
	return all
}

// Version is that of a running server, or "".
func (s *Set) Version(name string) string {
	if in := s.running()[name]; in != nil {
		return in.version
	}
	return ""
}

func (s *Set) each(doing string, do func(name string, in *instance) error) error {
	var group errgroup.Group
	for name, in := range s.running() {
		group.Go(func() error {
			if err := do(name, in); err != nil {
				return fmt.Errorf("%s the throwaway %s: %w", doing, Title(name), err)
			}
			return nil
		})
	}
	return group.Wait()
}

// Checkpoint records the data, for Restore to return to. A server that starts later returns to being empty.
func (s *Set) Checkpoint(ctx context.Context) error {
	s.mu.Lock()
	s.saved = true
	s.mu.Unlock()
	defer s.traffic.reset()
	return s.each("checkpoint", func(_ string, in *instance) error {
		in.front.hangUp()
		return in.server.checkpoint(ctx)
	})
}

// Restore cuts every client off, and takes the data back to the checkpoint.
func (s *Set) Restore(ctx context.Context) error {
	defer s.traffic.reset()
	return s.each("restore", func(_ string, in *instance) error {
		in.front.hangUp()
		return in.server.restore(ctx)
	})
}

// Data gives a digest, such as "3 rows 9f2c…", for each table, collection and Redis database, keyed like "postgres:orders".
func (s *Set) Data(ctx context.Context) (map[string]string, error) {
	var mu sync.Mutex
	all := map[string]string{}
	err := s.each("read", func(name string, in *instance) error {
		found, err := in.server.data(ctx)
		mu.Lock()
		defer mu.Unlock()
		for table, d := range found {
			all[name+":"+table] = d.String()
		}
		return err
	})
	return all, err
}

func (s *Set) sawPassword(password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if password != "" && !slices.Contains(s.passwords, password) {
		s.passwords = append(s.passwords, password)
	}
}

// Passwords are those that clients logged in with. Postgres and MySQL never ask for one.
func (s *Set) Passwords() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.passwords)
}

// Close stops every server.
func (s *Set) Close() error {
	s.end()
	err := s.each("stop", func(_ string, in *instance) error { return in.close() })
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.instances)
	return err
}
