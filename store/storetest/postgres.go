package storetest

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"reprobe/engine/host/localpg"
	"reprobe/migrations"
)

const migratedTemplate = "migrated"

// cluster is the one Postgres of a test binary, started when a test first needs it.
var cluster struct {
	once      sync.Once
	err       error
	server    *localpg.Server
	admin     *sql.DB
	databases atomic.Int64
}

// Close stops the tests' Postgres. Call it from TestMain, after the tests.
func Close() {
	if cluster.server != nil {
		_ = cluster.server.Stop()
	}
}

// EmptyURL gives a database of the test's own that no migration has touched.
func EmptyURL(t testing.TB) string { return newDatabase(t, "template1") }

// MigratedURL gives a database of the test's own, with the whole schema.
func MigratedURL(t testing.TB) string { return newDatabase(t, migratedTemplate) }

func newDatabase(t testing.TB, template string) string {
	t.Helper()
	cluster.once.Do(func() { cluster.err = startCluster(context.Background()) })
	require.NoError(t, cluster.err)
	name := fmt.Sprintf("test_%d", cluster.databases.Add(1))
	_, err := cluster.admin.Exec("CREATE DATABASE " + name + " TEMPLATE " + template)
	require.NoError(t, err)
	return databaseURL(name)
}

func startCluster(ctx context.Context) (err error) {
	if cluster.server, err = localpg.Start(ctx, localpg.Options{Throwaway: true}); err != nil {
		return err
	}
	if cluster.admin, err = sql.Open("pgx", cluster.server.URL()); err != nil {
		return err
	}
	if _, err := cluster.admin.Exec("CREATE DATABASE " + migratedTemplate); err != nil {
		return err
	}
	template, err := sql.Open("pgx", databaseURL(migratedTemplate))
	if err != nil {
		return err
	}
	defer template.Close()
	return migrations.Apply(ctx, template)
}

func databaseURL(name string) string {
	address, _ := url.Parse(cluster.server.URL())
	address.Path = name
	return address.String()
}
