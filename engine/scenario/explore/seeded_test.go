package explore

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSeedsGiveTheirLoginsWithTheAdminFirst(t *testing.T) {
	assert.Equal(t, []map[string]any{{"email": "root@example.com", "password": "second-one"}, {"email": "ada@example.com", "password": "plain-one"}},
		seededLogins([]string{"create({ email: 'ada@example.com', password: 'plain-one' });\n" +
			"create({ email: 'root@example.com', hash: await bcrypt.hash('second-one', 8) });"}))
	assert.Equal(t, []map[string]any{{"email": "first@example.com", "password": "changethis"}},
		seededLogins([]string{"FIRST_SUPERUSER=first@example.com\nFIRST_SUPERUSER_PASSWORD=changethis\n"}))
	assert.Equal(t, []map[string]any{{"username": "ada", "password": "plain-one"}},
		seededLogins([]string{`User(username="ada", password_hash=generate_password_hash("plain-one"))`}))
	assert.Equal(t, []map[string]any{{"username": "admin", "password": "first-run"}},
		seededLogins([]string{"objects.create_user(\n    \"admin\", password=\"first-run\"\n)"}))
	assert.Equal(t, []map[string]any{{"email": "ada@example.com", "password": "Plain1$"}},
		seededLogins([]string{"const email = 'ada@example.com';\nconst hash = await scryptHash('Plain1$')"}))
	for _, none := range []string{"req.body.password", "'$2b$10$abcdef'", "`${secret}-1`", "'scrypt$16$salt$digest'"} {
		assert.Empty(t, seededLogins([]string{"{ email: 'ada@example.com', password: " + none + " }"}))
	}
}

func TestAPathSaysWhichRecordsItIsAbout(t *testing.T) {
	for path, want := range map[string]string{
		"/api/v1/tax-rates": "taxrate", "/quote/all": "quote", "/getUsers": "user", "/book/create/": "book", "/jobs.json": "job",
		"/posts": "post", "/create-post": "post", "/trips/:slug/stops": "stop", "/books/:id/edit": "", "/add": unnamed,
	} {
		assert.Equal(t, want, lastNoun(path), path)
	}
}
