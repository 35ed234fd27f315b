// Package service runs the throwaway servers of one run, and takes their data back to a checkpoint.
//
// A server is out of the app's reach. The app talks to its front, a loopback port
// that takes any login, with or without TLS, and makes the database that is asked for.
package service

import (
	"context"
	"fmt"
	"hash/fnv"
	"net"

	"reprobe/engine/host/workspace"
)

// The services, by the names that the config and the report use.
const (
	Postgres = "postgres"
	MySQL    = "mysql"
	Redis    = "redis"
	MongoDB  = "mongodb"
	SMTP     = "smtp"
)

// Names lists all services.
var Names = []string{Postgres, MySQL, Redis, MongoDB, SMTP}

// Title is a service's name in a sentence.
func Title(name string) string {
	return map[string]string{Postgres: "Postgres", MySQL: "MySQL", Redis: "Redis", MongoDB: "MongoDB", SMTP: "mailbox"}[name]
}

// Options says where the servers keep their files, and what is known of the app that will use them.
type Options struct {
	// Dir is made when it is needed. It should be short, hidden from the app, and removed with the run.
	Dir string
	// Cache keeps a prepared data folder for each version of a server.
	Cache *workspace.Cache
	// Hidden paths are kept from the servers, which act on the app's word.
	Hidden []string
	// Notice is told of slow steps. It may be nil.
	Notice func(string)
	// ReplicaSet is the name that MongoDB's clients expect, if they expect one.
	ReplicaSet string
	// Passwords are those that the app may log in with. MongoDB has to prove that it knows the one that is used.
	Passwords []string
	// Extensions are the Postgres extensions that the app creates.
	Extensions []string
}

// server is one kind of service. Only serve is called from several goroutines,
// and no client is connected during checkpoint and restore.
type server interface {
	start(ctx context.Context) (version string, err error)
	// serve talks to one client until either side hangs up, or ctx ends.
	serve(ctx context.Context, client net.Conn) error
	checkpoint(ctx context.Context) error
	restore(ctx context.Context) error
	// data gives a digest of each table as it stands.
	data(ctx context.Context) (tables, error)
	// close may follow a start that failed.
	close() error
}

// NotInstalledError means that the machine lacks a server's program.
type NotInstalledError struct {
	// Command installs it.
	Command string
	Name    string
}

func (e *NotInstalledError) Error() string {
	return fmt.Sprintf("%s is not installed; install it with: %s", Title(e.Name), e.Command)
}

// tables holds a digest for each table's name.
type tables map[string]digest

type digest struct {
	rows int64
	sum  uint64
}

// add merges tables of one name in several databases.
func (t tables) add(name string, rows int64, content string) {
	sum := fnv.New64a()
	sum.Write([]byte(content))
	t[name] = digest{t[name].rows + rows, t[name].sum + sum.Sum64()}
}

func (d digest) String() string { return fmt.Sprintf("%d rows %016x", d.rows, d.sum) }
