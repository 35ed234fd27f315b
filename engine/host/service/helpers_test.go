package service

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	driver "github.com/go-sql-driver/mysql"
	redigo "github.com/gomodule/redigo/redis"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"reprobe/engine/host/workspace"
)

// fixture is one running service.
type fixture struct {
	*Set
	t             testing.TB
	name, address string
}

func start(t testing.TB, name string, o Options) fixture {
	t.Helper()
	var err error
	// The test's own folder is too long for a socket.
	o.Dir, err = os.MkdirTemp("", "services")
	require.NoError(t, err)
	o.Cache, err = workspace.OpenCache("")
	require.NoError(t, err)
	f := fixture{Set: NewSet(o), t: t, name: name}
	t.Cleanup(func() {
		assert.NoError(t, f.Close())
		assert.NoError(t, os.RemoveAll(o.Dir))
	})
	f.address, err = f.Start(t.Context(), name)
	require.NoError(t, err)
	return f
}

func (f fixture) checkpoint() { require.NoError(f.t, f.Checkpoint(f.t.Context())) }
func (f fixture) restore()    { require.NoError(f.t, f.Restore(f.t.Context())) }

func (f fixture) data() map[string]string {
	data, err := f.Data(f.t.Context())
	require.NoError(f.t, err)
	return data
}

func (f fixture) trust(host string) *tls.Config {
	root, err := f.RootCertificate()
	require.NoError(f.t, err)
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: host}
	config.RootCAs.AppendCertsFromPEM(root)
	return config
}

func (f fixture) postgres(user, database string) *pgx.Conn {
	config, err := pgx.ParseConfig(fmt.Sprintf("postgres://%s:any@%s/%s?sslmode=require", user, f.address, database))
	require.NoError(f.t, err)
	config.TLSConfig = f.trust("db.example")
	conn, err := pgx.ConnectConfig(f.t.Context(), config)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func (f fixture) mysql(database string) *sql.DB {
	config := driver.NewConfig()
	config.Addr, config.User, config.Passwd, config.DBName, config.MultiStatements = f.address, "root", "any", database, true
	config.TLS, config.Logger = f.trust("db.example"), &driver.NopLogger{}
	connector, err := driver.NewConnector(config)
	require.NoError(f.t, err)
	db := sql.OpenDB(connector)
	f.t.Cleanup(func() { db.Close() })
	return db
}

func (f fixture) redis(options ...redigo.DialOption) redigo.Conn {
	conn, err := redigo.Dial("tcp", f.address, options...)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { conn.Close() })
	return conn
}

// send runs SQL, Redis commands on a line each, or MongoDB commands as JSON on a line each, in the database "shop".
func (f fixture) send(text string) (err error) {
	switch f.name {
	case Postgres:
		_, err = f.postgres("ada", "shop").Exec(f.t.Context(), text)
	case MySQL:
		_, err = f.mysql("shop").Exec(text)
	case Redis:
		conn := f.redis()
		for line := range strings.Lines(text) {
			words := strings.Fields(line)
			require.NoError(f.t, conn.Send(words[0], redigo.Args{}.AddFlat(words[1:])...))
		}
		_, err = conn.Do("PING")
	case MongoDB:
		conn, err := net.Dial("tcp", f.address)
		require.NoError(f.t, err)
		defer conn.Close()
		c := &mongoConn{Conn: conn}
		for line := range strings.Lines(text) {
			var command bson.D
			require.NoError(f.t, bson.UnmarshalExtJSON([]byte(line), false, &command))
			c.run("shop", command, nil)
		}
		return c.err
	}
	return err
}
