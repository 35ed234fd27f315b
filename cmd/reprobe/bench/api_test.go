package bench_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

const soundServer = `const crypto = require('crypto');
const express = require('express');
const { Pool } = require('pg');

const pool = new Pool({ connectionString: process.env.DATABASE_URL });
const app = express().use(express.json());
const isText = (value) => typeof value === 'string' && value.trim() !== '' && value.length <= 200;
const isId = (value) => /^\d{1,9}$/.test(value);
const digest = (password) => crypto.scryptSync(password, 'salt', 32, { N: 1024 }).toString('hex');
const sessions = new Map();

app.post('/register', async (req, res) => {
  const { email, password } = req.body ?? {};
  if (!isText(email) || !isText(password)) return res.status(400).json({ error: 'email and password are required' });
  const { rows } = await pool.query('INSERT INTO users (email, hash) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id', [email, digest(password)]);
  return rows.length ? res.status(201).json(rows[0]) : res.status(409).json({ error: 'that email is taken' });
});

app.post('/login', async (req, res) => {
  const { email, password } = req.body ?? {};
  if (!isText(email) || !isText(password)) return res.status(400).json({ error: 'email and password are required' });
  const { rows } = await pool.query('SELECT id FROM users WHERE email = $1 AND hash = $2', [email, digest(password)]);
  if (!rows.length) return res.status(401).json({ error: 'wrong email or password' });
  const token = crypto.randomUUID();
  sessions.set(token, rows[0].id);
  res.json({ token });
});

app.use((req, res, next) => {
  req.owner = sessions.get((req.get('authorization') ?? '').slice('Bearer '.length));
  return req.owner ? next() : res.status(401).json({ error: 'log in first' });
});
app.param('id', (req, res, next, id) => (isId(id) ? next() : res.sendStatus(404)));
`

const soundResource = `
app.get('/%[1]s', async (req, res) => res.json((await pool.query('SELECT * FROM %[1]s WHERE owner = $1 ORDER BY id', [req.owner])).rows));
app.post('/%[1]s', async (req, res) => {
  const { title, amount } = req.body ?? {};
  if (!isText(title)) return res.status(400).json({ error: 'title is required' });
  if (!Number.isInteger(amount) || amount < 0 || amount > 1000) return res.status(400).json({ error: 'amount must be from 0 to 1000' });
  const { rows } = await pool.query('INSERT INTO %[1]s (owner, title, amount) VALUES ($1, $2, $3) RETURNING *', [req.owner, title, amount]);
  res.status(201).json(rows[0]);
});
app.get('/%[1]s/:id', async (req, res) => {
  const { rows } = await pool.query('SELECT * FROM %[1]s WHERE id = $1 AND owner = $2', [req.params.id, req.owner]);
  return rows.length ? res.json(rows[0]) : res.sendStatus(404);
});
app.put('/%[1]s/:id', async (req, res) => {
  const { title } = req.body ?? {};
  if (!isText(title)) return res.status(400).json({ error: 'title is required' });
  const { rows } = await pool.query('UPDATE %[1]s SET title = $3 WHERE id = $1 AND owner = $2 RETURNING *', [req.params.id, req.owner, title]);
  return rows.length ? res.json(rows[0]) : res.sendStatus(404);
});
app.delete('/%[1]s/:id', async (req, res) => {
  const { rowCount } = await pool.query('DELETE FROM %[1]s WHERE id = $1 AND owner = $2', [req.params.id, req.owner]);
  res.sendStatus(rowCount ? 204 : 404);
});
`

// soundApp has five routes for each resource, and two for its accounts.
func soundApp(b *testing.B, resources int) string {
	source, schema := soundServer, "CREATE TABLE users (id serial PRIMARY KEY, email text UNIQUE NOT NULL, hash text NOT NULL);\n"
	for i := range resources {
		name := fmt.Sprintf("thing%c%cts", 'a'+i/26, 'a'+i%26)
		source += fmt.Sprintf(soundResource, name)
		schema += fmt.Sprintf(
			"CREATE TABLE %s (id serial PRIMARY KEY, owner int REFERENCES users, title text NOT NULL, amount int NOT NULL);\n",
			name,
		)
	}
	return writeFiles(b, map[string]string{
		"server.js": source + "app.listen(process.env.PORT);\n", "schema.sql": schema, ".env": "DATABASE_URL=postgres://shop@localhost:5432/shop\n",
		"package.json": `{"scripts": {"start": "node server.js"}, "dependencies": {"express": "5.1.0", "pg": "8.13.1"}}`,
	})
}

func BenchmarkWholeAPI(b *testing.B) {
	metrics := map[string]float64{}
	run := func(resources int) func() {
		dir, routes := soundApp(b, resources), 5*resources+2
		return func() {
			r := runReprobe(b, dir)
			require.Equal(b, report.Healthy, r.Verdict, r.Cause)
			require.Equal(b, routes, r.Scope.Accepted)
			metrics[fmt.Sprint(routes, "-routes-requests")] = float64(r.Effort.Requests)
		}
	}
	small := run(10)
	small()
	seconds := sideBySide(1, small, run(100))
	metrics["52-routes-s"], metrics["502-routes-s"], metrics["ratio"] = seconds[0], seconds[1], seconds[1]/seconds[0]
	reportMetrics(b, metrics)
}
