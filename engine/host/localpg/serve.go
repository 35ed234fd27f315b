package localpg

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// owner names both the ordinary role and its database.
	owner        = "reprobe"
	socketPort   = 5432
	portAttempts = 3
	pollInterval = 15 * time.Millisecond
	// startPatience allows for recovery from a crash.
	startPatience = 5 * time.Minute
)

// RunningURL gives the URL of the server that another process runs on dir, so
// that a command can work beside it.
func RunningURL(ctx context.Context, dir string) (string, error) {
	address := (&folder{dir: dir}).read(urlName)
	if address == "" {
		return "", fmt.Errorf("no private Postgres is ready on %s", dir)
	}
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return "", fmt.Errorf("reach the private Postgres on %s: %w", dir, err)
	}
	return address, conn.Close(ctx)
}

func (s *Server) serve(ctx context.Context, superPassword string, throwaway bool) error {
	conn, port, err := s.boot(ctx, superPassword, throwaway)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	password := rand.Text()
	if err := provideOwner(ctx, conn, password); err != nil {
		return fmt.Errorf("set up the database: %w", err)
	}
	if throwaway {
		s.url = fmt.Sprintf("postgresql://%s:%s@127.0.0.1:%d/%[1]s", owner, password, port)
		return nil
	}
	s.url = s.socketURL(owner, password, port)
	return os.WriteFile(s.folder.path(urlName), []byte(s.url), 0o600)
}

// boot starts Postgres and connects to it as the superuser.
func (s *Server) boot(ctx context.Context, password string, throwaway bool) (conn *pgx.Conn, port int, err error) {
	for range portAttempts {
		port = socketPort
		if throwaway {
			if port, err = freePort(); err != nil {
				return nil, 0, err
			}
		}
		if err = s.launch(port, throwaway); err != nil {
			return nil, 0, err
		}
		s.adminURL = s.socketURL(s.superuser, password, port)
		conn, err = s.awaitReady(ctx, s.adminURL)
		// Someone else may take the port between our look and Postgres's bind.
		if err == nil || !strings.Contains(err.Error(), "could not create any TCP/IP sockets") {
			break
		}
	}
	return conn, port, err
}

func (s *Server) launch(port int, throwaway bool) error {
	settings := []string{"port=" + strconv.Itoa(port), "unix_socket_directories=" + s.runDir, "log_checkpoints=off"}
	if throwaway {
		settings = append(settings, "listen_addresses=127.0.0.1", "max_connections=300",
			"fsync=off", "synchronous_commit=off", "full_page_writes=off", "shared_buffers=32MB", "autovacuum=off")
	} else {
		settings = append(settings, "listen_addresses=")
	}
	args := []string{"-D", s.account.reach(s.folder, dataName)}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	_ = os.Rename(s.folder.path(logName), s.folder.path(logName+".old")) // There is none the first time.
	log, err := os.OpenFile(s.folder.path(logName), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, exited := s.command(context.Background(), "postgres", log, args...), make(chan struct{})
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start Postgres: %w", err)
	}
	s.postgres, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // Its log says more than its exit status.
		close(exited)
	}()
	return nil
}

func (s *Server) awaitReady(ctx context.Context, address string) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	for {
		conn, err := pgx.Connect(ctx, address)
		if err == nil {
			return conn, nil
		}
		var refusal interface{ SQLState() string }
		if errors.As(err, &refusal) && refusal.SQLState() == "28P01" {
			return nil, fmt.Errorf(
				"%s does not open the database; delete that file, and the next start sets a new password",
				s.folder.path(passwordName),
			)
		}
		select {
		case <-s.exited:
			return nil, fmt.Errorf("the private Postgres in %s did not start:\n%s", s.folder.dir, lastLines(s.folder.read(logName)))
		case <-ctx.Done():
			return nil, fmt.Errorf("the private Postgres did not become ready (see %s): %w", s.folder.path(logName), err)
		case <-time.After(pollInterval):
		}
	}
}

func provideOwner(ctx context.Context, conn *pgx.Conn, password string) error {
	var hasRole, hasDatabase bool
	err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = $1),
		EXISTS (SELECT FROM pg_database WHERE datname = $1)`, owner).Scan(&hasRole, &hasDatabase)
	if err != nil {
		return err
	}
	verb := "CREATE"
	if hasRole {
		verb = "ALTER"
	}
	if _, err := conn.Exec(ctx, fmt.Sprintf("%s ROLE %s LOGIN CREATEDB PASSWORD '%s'", verb, owner, password)); err != nil || hasDatabase {
		return err
	}
	_, err = conn.Exec(ctx, fmt.Sprintf("CREATE DATABASE %s OWNER %[1]s", owner))
	return err
}

// socketURL reaches the database that has the role's name.
func (s *Server) socketURL(role, password string, port int) string {
	query := url.Values{"host": {s.runDir}, "port": {strconv.Itoa(port)}, "sslmode": {"disable"}}
	return (&url.URL{Scheme: "postgresql", User: url.UserPassword(role, password), Path: "/" + role, RawQuery: query.Encode()}).String()
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, fmt.Errorf("find a port for Postgres: %w", err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
