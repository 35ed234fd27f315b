package launch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
)

func TestAMadeUpValueHasTheRightShape(t *testing.T) {
	for _, c := range []struct{ name, rules, want string }{
		{"JWT_SECRET", "", `^\w{64}$`},
		{"APP_KEY", "APP_KEY: z.string().min(100)", `^\w{100}$`},
		{"APP_KEY", "APP_KEY must be exactly 16 characters", `^\w{16}$`},
		{"ENCRYPTION_KEY", "", `^\w{32}$`},
		{"FERNET_KEY", "", `^[\w-]{43}=$`},
		{"STRIPE_KEY", `z.string().startsWith("sk_")`, `^sk_`},
		{"JWT_ALGORITHM", "", `^HS256$`},
		{"STORE", `STORE: Joi.string().valid('disk', 's3')`, `^disk$`},
		{"STORE", `"STORE" must be one of [disk, s3]`, `^disk$`},
		{"SIGNUPS", "signups: bool", `^false$`},
		{"TOKEN_EXPIRES", "token_expires: int", `^\d+$`},
		{"WORKERS", "@IsInt()\nWORKERS: number", `^\d+$`},
		{"JWT_PRIVATE_KEY", "", `^$`},
	} {
		assert.Regexp(t, c.want, madeUpValue(c.name, c.rules, false), c)
	}
}

func TestOnlyWhatTheAppLacksIsMadeUp(t *testing.T) {
	p := files{
		"README.md": "cp env-example-sql .env", "env-example-document": "SHOP=wrong",
		"env-example-sql": "SHOP=Corner\nJWT_SECRET=\nADMIN_TOKEN=\nAPP_KEY=changeme\n",
		"server.js": "process.env.SESSION_SECRET || 'own';\nprocess.env.COOKIE_SECRET;\nprocess.env.APP_KEY;\n" +
			"({ clientID: process.env.OAUTH_CLIENT_ID });\n" + nodeServer("[process.env.SHOP, process.env.REGION]"),
	}.plan(t, config.Config{Env: map[string]string{"COOKIE_SECRET": ""}})
	assert.Equal(t, []string{"JWT_SECRET"}, p.madeUp)
	for _, c := range []struct {
		failure string
		mended  bool
	}{
		{"Error: SHOP and REGION are required", true},
		{"Error: SHOP and REGION are required", false},
		{"Error: APP_KEY must be at least 32 characters", true},
		{"Error: Cannot find module 'x'\nRequire stack:\n- " + p.app.abs("server.js:4"), false},
		{"TypeError: OAuth2Strategy requires a clientID option\n    at " + p.app.abs("server.js:4:1"), true},
	} {
		mended, err := p.Mend(t.Context(), c.failure)
		require.NoError(t, err)
		assert.Equal(t, c.mended, mended, c.failure)
	}
	assert.Equal(t, "Corner,us-east-1", p.answer(t))
	assert.Contains(t, p.Notes[len(p.Notes)-1], "made-up ones: JWT_SECRET, REGION, APP_KEY, OAUTH_CLIENT_ID.")
	assert.NotContains(t, p.app.read(".env"), "changeme")
}

func TestOnlyAnExamplesRateLimitIsRaised(t *testing.T) {
	const settings = "RATE_LIMIT_MAX=4 # for tests\nRATE_LIMIT_WINDOW=60\nTHROTTLE_LIMIT=5\n"
	server := nodeServer("[process.env.RATE_LIMIT_MAX, process.env.RATE_LIMIT_WINDOW, process.env.THROTTLE_LIMIT]")
	owners := config.Config{Env: map[string]string{"THROTTLE_LIMIT": "7"}}
	assert.Equal(t, "100000,60,7", files{".env.example": settings, "server.js": server}.plan(t, owners).answer(t))
	assert.Equal(t, "4,60,7", files{".env": settings, "server.js": server}.plan(t, owners).answer(t))
}

func TestScriptsGetNpmsVariables(t *testing.T) {
	p := files{
		"package.json": `{"scripts": {"dev": "$npm_execpath run serve:it", "serve:it": "node main.js"}}`,
		"main.js":      nodeServer("[process.env.npm_lifecycle_event, require('fs').existsSync(process.env.npm_execpath)]"),
	}.plan(t, config.Config{})
	assert.Equal(t, "node main.js", p.Starts[0])
	assert.Equal(t, "dev,true", p.answer(t))
}

func TestWhatPipsFailureSaysOfTheNextTry(t *testing.T) {
	assert.Equal(
		t,
		12,
		pythonOfPin(
			"different python version: 6.0 Requires-Python >=3.10; 6.1 Requires-Python >=3.12\nNo matching distribution found for Django==6.1",
		),
	)
	const header = "Collecting a\nCollecting python-ldap\nx.c:3: fatal error: lber.h: No such file or directory"
	assert.True(t, lacksSystemPackage(header))
	assert.Equal(t, "python-ldap", unbuiltPackage(header))
	assert.False(t, lacksSystemPackage("x.c:3: fatal error: longintrepr.h: No such file or directory"))
}
