package service

import (
	"fmt"
	"net"
	"strings"
	"testing"

	redigo "github.com/gomodule/redigo/redis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/host/proc"
)

// scripts give each server a table "orders" with two rows, and then change all that they can.
var scripts = map[string]struct{ table, setUp, change, refused string }{
	Postgres: {
		"postgres:orders",
		`CREATE EXTENSION "uuid-ossp"; CREATE TABLE orders (id serial PRIMARY KEY, t text UNIQUE); INSERT INTO orders (t) VALUES ('a'), ('b');
		ALTER DATABASE shop SET timezone = 'Asia/Tokyo'`,
		`INSERT INTO orders (t) VALUES ('c'); CREATE TABLE more (id int); ALTER TABLE orders DROP CONSTRAINT orders_t_key`,
		`INSERT INTO orders (t) VALUES ('a')`,
	},
	MySQL: {
		"mysql:orders",
		`CREATE TABLE orders (id int AUTO_INCREMENT PRIMARY KEY, t varchar(9) UNIQUE, big varchar(9) AS (UPPER(t)));
		CREATE TABLE history (order_id int, FOREIGN KEY (order_id) REFERENCES orders (id));
		CREATE TRIGGER noted AFTER INSERT ON orders FOR EACH ROW INSERT INTO history VALUES (NEW.id);
		CREATE VIEW z AS SELECT t FROM orders; CREATE VIEW a AS SELECT t FROM z; INSERT INTO orders (t) VALUES ('a'), ('b')`,
		`INSERT INTO orders (t) VALUES ('c'); CREATE TABLE more (id int); ALTER TABLE orders DROP INDEX t; DROP VIEW a, z`,
		`INSERT INTO orders (t) SELECT t FROM a`,
	},
	Redis: {"redis:3", "SELECT 3\nHSET a k v\nSET b 1 EX 1000", "SELECT 3\nLPUSH c 1\nSET a text\nSELECT 0\nSET d 1", "SELECT 3\nINCR a"},
	MongoDB: {
		"mongodb:orders",
		`{"createIndexes": "orders", "indexes": [{"key": {"t": 1}, "name": "t", "unique": true}]}
		{"insert": "orders", "documents": [{"_id": 1, "t": "a"}, {"_id": 2, "t": "b"}]}`,
		`{"insert": "orders", "documents": [{"_id": 3, "t": "c"}]}
		{"insert": "more", "documents": [{}]}
		{"dropIndexes": "orders", "index": "t"}`,
		`{"insert": "orders", "documents": [{"t": "a"}]}`,
	},
}

// further has what is particular to a server, for one that stands at its checkpoint.
var further = map[string]func(*testing.T, fixture){Postgres: checkPostgres, MySQL: checkMySQL, Redis: checkRedis, MongoDB: checkMongoDB}

func TestEveryBootBeginsAtTheCheckpoint(t *testing.T) {
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, name, Options{Passwords: []string{"wrong", "pencil"}})
			assert.Regexp(t, `^\d+\.\d+`, f.Version(name))
			require.NoError(t, f.send(script.setUp))
			f.checkpoint()
			saved := f.data()
			assert.Regexp(t, `^2 rows [0-9a-f]{16}$`, saved[script.table])

			var changed []map[string]string
			for range 2 {
				require.NoError(t, f.send(script.change))
				changed = append(changed, f.data())
				f.restore()
				assert.Equal(t, saved, f.data())
				assert.Error(t, f.send(script.refused), "the constraint is back")
				f.restore()
			}
			assert.Regexp(t, `^3 rows`, changed[0][script.table])
			assert.Equal(t, changed[0][script.table], changed[1][script.table], "ids are given out afresh")
			further[name](t, f)

			require.NoError(t, f.Close())
			_, err := net.Dial("tcp", f.address)
			assert.Error(t, err)
		})
	}
}

// checkTemplate loads SQL before the database has a name, and finds it in one that is asked for after the checkpoint.
func checkTemplate(t *testing.T, f fixture, prologue string, count func(database string) int) {
	client, err := f.Client(t.Context(), f.name, "")
	require.NoError(t, err)
	assert.Equal(t, "shop", client.Database)
	load := "printf %s " + proc.Quote(prologue+"CREATE TABLE seeded (id int); nonsense; INSERT INTO seeded VALUES (1);") + " | " + client.Shell
	require.NoError(t, (&proc.Runner{Env: client.Env}).Run(t.Context(), proc.Command{Shell: load}))
	for range 2 {
		assert.Equal(t, 2, count("postgres"), "the seeded row, and the one of this boot")
		f.restore()
	}
}

func checkPostgres(t *testing.T, f fixture) {
	var zone, user string
	require.NoError(
		t,
		f.postgres("postgres", "shop").QueryRow(t.Context(), "SELECT current_setting('timezone'), user FROM orders").Scan(&zone, &user),
	)
	assert.Equal(t, []string{"Asia/Tokyo", "postgres"}, []string{zone, user})
	for _, statement := range []string{"COPY orders TO PROGRAM 'true'", "CREATE EXTENSION dblink"} {
		_, err := f.postgres("postgres", "shop").Exec(t.Context(), statement)
		assert.ErrorContains(t, err, "SQLSTATE 42501", statement)
	}
	next := func() (id int) {
		require.NoError(t, f.postgres("ada", "shop").QueryRow(t.Context(), "SELECT nextval('orders_id_seq')").Scan(&id))
		f.restore()
		return id
	}
	assert.Equal(t, []int{3, 3}, []int{next(), next()})

	checkTemplate(t, f, "\\c reprobe\n", func(database string) (rows int) {
		conn := f.postgres("bo", database)
		_, err := conn.Exec(t.Context(), "INSERT INTO seeded VALUES (2)")
		require.NoError(t, err)
		require.NoError(t, conn.QueryRow(t.Context(), "SELECT count(*) FROM seeded").Scan(&rows))
		return rows
	})
}

func checkMySQL(t *testing.T, f fixture) {
	assert.ErrorContains(t, f.send("SELECT 1 INTO OUTFILE 'out'"), "Access denied")
	checkTemplate(t, f, "USE reprobe;\n", func(database string) (rows int) {
		db := f.mysql(database)
		_, err := db.Exec("INSERT INTO seeded VALUES (2)")
		require.NoError(t, err)
		require.NoError(t, db.QueryRow("SELECT count(*) FROM seeded").Scan(&rows))
		return rows
	})
}

func checkRedis(t *testing.T, f fixture) {
	for _, login := range [][]redigo.DialOption{
		{redigo.DialPassword("first")},
		{redigo.DialUsername("ada"), redigo.DialPassword("second"), redigo.DialUseTLS(true), redigo.DialTLSConfig(f.trust("cache"))},
	} {
		lifetime, err := redigo.Int(f.redis(append(login, redigo.DialDatabase(3))...).Do("TTL", "b"))
		require.NoError(t, err)
		assert.Positive(t, lifetime)
	}
	assert.Equal(t, []string{"first", "second"}, f.Passwords())
	assert.ErrorContains(t, f.send("REPLICAOF NO ONE"), "NOPERM")
}

func checkMongoDB(t *testing.T, f fixture) {
	const session = `"lsid": {"id": {"$uuid": "c8edabc3-f738-4ca3-b68d-ab92a91478a3"}}, "txnNumber": {"$numberLong": "1"}, "autocommit": false`
	saved := f.data()
	require.NoError(t, f.send(`{"insert": "orders", "documents": [{"t": "never committed"}], "startTransaction": true, `+session+`}
		{"insert": "more", "documents": [{}]}`))
	f.restore()
	require.NoError(t, f.send(`{"dropDatabase": 1}`), "the transaction holds no lock")
	f.restore()
	assert.Equal(t, saved, f.data())
}

func TestAMissingProgramGivesItsInstallCommand(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	usual := usualFolders
	usualFolders = nil
	defer func() { usualFolders = usual }()
	set := NewSet(Options{})
	defer set.Close()
	for name, want := range map[string]string{MySQL: "mariadb", Redis: "redis", MongoDB: "mongodb"} {
		_, err := set.Start(t.Context(), name)
		var lack *NotInstalledError
		require.ErrorAs(t, err, &lack)
		assert.Contains(t, lack.Command, want)
	}
	assert.NoError(t, set.Restore(t.Context()))
}

// filled has ten tables of a hundred rows each.
func filled(b *testing.B, name string) fixture {
	f := start(b, name, Options{})
	for table := range 10 {
		var rows, keys, documents []string
		for id := range 100 {
			rows = append(rows, fmt.Sprintf("(%d, 'row')", id))
			keys = append(keys, fmt.Sprintf("SET t%d:%d row", table, id))
			documents = append(documents, fmt.Sprintf(`{"_id": %d, "t": "row"}`, id))
		}
		script := fmt.Sprintf("CREATE TABLE t%d (id int PRIMARY KEY, t text); INSERT INTO t%[1]d VALUES %s", table, strings.Join(rows, ", "))
		if !strings.Contains(Postgres+MySQL, name) {
			script = map[string]string{
				Redis: strings.Join(keys, "\n"), MongoDB: fmt.Sprintf(`{"insert": "t%d", "documents": [%s]}`, table, strings.Join(documents, ", ")),
			}[name]
		}
		require.NoError(b, f.send(script))
	}
	f.checkpoint()
	return f
}

func BenchmarkServices(b *testing.B) {
	const sqlWrite = "DELETE FROM t0; DELETE FROM t1; DELETE FROM t2"
	writes := map[string]string{Postgres: sqlWrite, MySQL: sqlWrite, Redis: "FLUSHALL", MongoDB: `{"delete": "t0", "deletes": [{"q": {}, "limit": 0}]}
		{"delete": "t1", "deletes": [{"q": {}, "limit": 0}]}
		{"drop": "t2"}`}
	for _, name := range Names[:4] {
		f := filled(b, name)
		b.Run(name+"/start", func(b *testing.B) {
			for b.Loop() {
				started := start(b, name, Options{})
				b.StopTimer()
				require.NoError(b, started.Close())
				b.StartTimer()
			}
		})
		b.Run(name+"/restore", func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				require.NoError(b, f.send(writes[name]))
				b.StartTimer()
				f.restore()
			}
		})
		b.Run(name+"/restore-unchanged", func(b *testing.B) {
			for b.Loop() {
				f.restore()
			}
		})
		b.Run(name+"/data", func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				require.NoError(b, f.send(writes[name]))
				f.restore()
				b.StartTimer()
				f.data()
			}
		})
	}
}
