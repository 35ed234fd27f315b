//go:build linux

package engine_test

import (
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/host/service"
)

// appWithEveryService names Postgres in a setting, and the others only in its code. All but Redis are asked for TLS.
const appWithEveryService = `-- package.json --
{"dependencies": {"ioredis": "5", "knex": "3", "mongodb": "6", "mysql2": "3", "nodemailer": "6", "pg": "8"}}
-- .env --
DATABASE_URL=postgres://shop:pg-secret-1@127.0.0.1:%[1]s/shop?sslmode=require
-- knexfile.js --
module.exports = { client: 'pg', connection: process.env.DATABASE_URL };
-- migrations/1.js --
exports.up = (knex) => knex.raw('CREATE EXTENSION "uuid-ossp"; CREATE TABLE users (id serial, email text)');
exports.down = () => {};
-- seeds/users.js --
exports.seed = (knex) => knex('users').insert({ email: 'admin@shop.example' });
-- server.js --
const knex = require('knex')(require('./knexfile'));
const mysql = require('mysql2/promise').createPool({ host: 'db', user: 'root', password: 'my-secret-2', database: 'stock', ssl: {} });
const redis = new (require('ioredis'))({ path: '/run/redis/redis.sock', password: ['redis', 'secret', 3].join('-') });
const password = 'mongo-secret-4';
const mongo = new (require('mongodb').MongoClient)('mongodb+srv://ada:' + password + '@cluster.shop.example/shop');
const mail = require('nodemailer').createTransport({ host: 'smtp.shop.example', port: 465, auth: { user: 'a', pass: 'mail-secret-5' } });

const made = mysql.query('CREATE TABLE items (id int AUTO_INCREMENT PRIMARY KEY)');
async function write() {
  await made;
  await mongo.withSession((session) => session.withTransaction(() => mongo.db().collection('carts').insertOne({}, { session })));
  await mail.sendMail({ from: 'a@shop.example', to: 'bo@shop.example', subject: 'Confirm', html: '<a href="/c?a=1&amp;b=2">é</a>' });
  return [
    (await knex('users').insert({}).returning('id'))[0].id, (await mysql.query('INSERT INTO items VALUES ()'))[0].insertId,
    await redis.incr('visits'), await mongo.db().collection('carts').countDocuments(),
  ];
}
require('http').createServer((req, res) => write().then(String, (error) => error.stack).then((text) => res.end(text))).listen(3000);
`

func TestAnAppFindsEachServiceWhereItLooksAndEveryBootBeginsAfresh(t *testing.T) {
	needSeal(t)
	t.Parallel()
	users, visits := decoy(t, "tcp", "127.0.0.1:0")
	_, port, err := net.SplitHostPort(users)
	require.NoError(t, err)
	a := bootApp(t, fmt.Sprintf(appWithEveryService, port), "")

	for boot := range 2 {
		if boot > 0 {
			a.boot()
		}
		data, err := a.Data(t.Context())
		require.NoError(t, err)
		assert.Regexp(t, "^1 rows", data["postgres:users"])
		assert.Empty(t, a.Mail())

		require.Equal(t, "2,1,1,1", a.do("/", ""))
		data, err = a.Data(t.Context())
		require.NoError(t, err)
		for table, rows := range map[string]int{"postgres:users": 2, "mysql:items": 1, "redis:0": 1, "mongodb:carts": 1} {
			assert.Regexp(t, fmt.Sprintf("^%d rows", rows), data[table], table)
		}
		assert.Equal(t, []service.Message{{To: []string{"bo@shop.example"}, Subject: "Confirm", Text: `<a href="/c?a=1&b=2">é</a>`}}, a.Mail())
	}

	lookedAt := map[string][]string{}
	for _, s := range a.Services() {
		lookedAt[s.Name] = s.Addresses
	}
	assert.Equal(t, map[string][]string{
		"postgres": {users}, "mysql": {"db:3306"}, "redis": {"/run/redis/redis.sock"},
		"mongodb": {"db.cluster.shop.example:27017"}, "smtp": {"smtp.shop.example:465"},
	}, lookedAt)
	assert.Subset(t, a.ServiceSecrets(), []string{"pg-secret-1", "my-secret-2", "redis-secret-3", "mongo-secret-4", "mail-secret-5"})
	assert.Contains(t, a.SeedText(), "admin@shop.example")
	assert.Empty(t, a.MissingServices())
	assert.Empty(t, a.Refusals())
	assert.Zero(t, visits.Load())
}
