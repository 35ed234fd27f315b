package secret_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/secret"
	"reprobe/engine/source/syntax"
)

const key = "Qm7xT2vB9kLp4Wz8Rd3N"

func TestEverySpellingIsMasked(t *testing.T) {
	const odd = `p@ss "wo\rd" <é>&'😀/1`
	m := secret.NewMasker()
	m.Add(odd, "Bearer "+key)
	inJSON := func(text string) string {
		encoded, _ := json.Marshal(text)
		return string(encoded[1 : len(encoded)-1])
	}
	for _, spelling := range []string{
		odd, key, url.QueryEscape(odd), url.PathEscape(odd), html.EscapeString(odd), inJSON(odd), inJSON(inJSON(odd)), html.EscapeString(inJSON(odd)),
		`p@ss \"wo\\rd\" <\u00e9>&'\ud83d\ude00\/1`, `p@ss "wo\\rd" <é>&\'😀/1`, `p@ss "wo\\rd" <\xc3\xa9>&\'\xf0\x9f\x98\x80/1`,
		`p@ss &quot;wo\rd&quot; &lt;é&gt;&amp;&#x27;😀&#x2F;1`, key[:12], key[5:17],
	} {
		assert.Equal(t, "got (***) back", m.Text("got ("+spelling+") back"), spelling)
	}
	for text, want := range map[string]string{
		"bad " + key[:5] + " … " + key[15:] + " here": "bad *** … *** here",
		"bad " + key[:6] + "...":                      "bad ***...",
		"cut at " + key[:7]:                           "cut at ***",
		"Basic " + base64.StdEncoding.EncodeToString([]byte("ada:unknown")) + ".": "Basic ***.",
		"redis://:unheard-of@cache:6379":                                          "redis://:***@cache:6379",
		"Basic authentication wants Bearer tokens...":                             "Basic authentication wants Bearer tokens...",
		"a\x00\xffb": "a\uFFFD\uFFFDb",
	} {
		assert.Equal(t, want, m.Text(text))
	}
	for _, user := range []string{"a", "ab", "abc"} {
		assert.Less(t, len(m.Text(base64.StdEncoding.EncodeToString([]byte(user+":"+key)))), 16)
	}
}

func maskerFor(t *testing.T, files map[string]string) *secret.Masker {
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	project, err := syntax.Load(t.Context(), dir)
	require.NoError(t, err)
	m := secret.NewMasker()
	m.AddSource(project)
	return m
}

func TestSecretsAreFoundWhereverTheyAreKept(t *testing.T) {
	m := maskerFor(t, map[string]string{
		"api/.env": "\uFEFFexport MAIL_PASS='hide-01 x'\r\nDB=postgres://shop:hide%2F02@db/keep_01 # note\r\nTOKEN_TTL=keep-02\r\n" +
			"HOOK=https://keep-03.example/T0/" + key + "\r\nSIGNING_KEY=\"-----BEGIN KEY-----\nhide+03\n-----END KEY-----\"\r\nDB_NAME=keep-04\r\n",
		"api/server.js":       "const JWT_SECRET = 'hide-04';\nconst pw = process.env.DB_PASSWORD || 'hide!05';\nconst kinds = { token: 'keep' };\n",
		"api/settings.py":     "app.config['SECRET_KEY'] = 'hide-06'\nAPI_KEY: str = os.getenv(\"API_KEY\", \"hide!07\")\n",
		"config/default.json": `{ "db": { "password": "hide!08", "user": "keep-05" } }`,
	})
	m.AddSettings(config.Config{
		Secrets: []string{"hide-09", "keep-06"},
		Env:     map[string]string{"STRIPE_KEY": "hide-10", "MODE": "keep-07"},
		Headers: map[string]string{"Authorization": "Token hide-11", "Cookie": "a=1; auth=hide-12", "X-Tenant": "keep-08"},
		Login:   &config.Login{JSON: map[string]any{"user": map[string]any{"password": "hide-13", "name": "keep-09"}}},
		Actors:  map[string]*config.Login{"admin": {Form: map[string]string{"pwd": "hide-14"}}},
	}, map[string]string{"ANYTHING": "hide-15", "DB_NAME": "keep-10"}, []string{"PGPASSWORD=hide-16", "PWD=/keep-11", "DB_HOST=keep-06"})

	for _, hidden := range append(strings.Fields("hide/02 hide+03 hide-04 hide!05 hide-06 hide!07 hide!08"), "hide-01 x", key) {
		assert.Equal(t, "(***)", m.Text("("+hidden+")"), hidden)
	}
	for n := 9; n <= 16; n++ {
		assert.Equal(t, "(***)", m.Text(fmt.Sprintf("(hide-%02d)", n)), n)
	}
	kept := "keep keep_01 keep-02 keep-03.example keep-04 keep-05 keep-06 keep-07 keep-08 keep-09 keep-10 /keep-11"
	assert.Equal(t, kept, m.Text(kept))
}

func TestAPlainWordLeavesNamesWhole(t *testing.T) {
	m := maskerFor(t, map[string]string{"routes/billing.js": "app.get('/api/orders/totals', totals)\n"})
	m.Add("admin", "orders", "billing", "reports", "swordfish", "token", key)
	crash := report.Crash{
		Request: "/admin/reports?of=orders", Route: "GET /admin/reports", At: "routes/billing.js:1", Fingerprint: key,
		Curl: `curl -i "http://localhost:$PORT"/admin/reports`, Cause: "GET /api/orders/totals threw in routes/billing.js: admin is not defined",
		Steps: scenario.Scenario{{As: "admin", Method: "POST", Route: "/admin/{{user.token}}", Send: map[string]any{"role": "admin", "nul": "\x00"},
			Headers: map[string]string{"Authorization": "Bearer {{user.token}}"}, Capture: map[string]string{"admin.token": "token"}}},
	}
	r := &report.Report{Routes: []report.Route{{Method: "GET", Path: "/admin/reports"}}, Crashes: []report.Crash{crash}}
	assert.Equal(t, r, secret.Masked(m, r))
	assert.Equal(t, []string{key, "swordfish"}, m.Values())
	assert.Equal(t, `wrong password ***, {"password":"***"}, pg://admin:***@db/orders, no ***`,
		m.Text(`wrong password admin, {"password":"admin"}, pg://admin:admin@db/orders, no swordfish`))
}

func TestMaskedReachesEveryValueAndChangesNoOriginal(t *testing.T) {
	m := secret.NewMasker()
	m.Add(key, "admin", "4821")
	actor := func(key, password string, pin any) scenario.Actor {
		return scenario.Actor{
			Name: "admin", Values: map[string]any{"admin.password": password}, Headers: map[string]string{"X-Key": key},
			Steps: scenario.Scenario{{
				Route: "/login?key=" + key, Send: map[string]any{"user": "admin", "pin": pin, "list": []any{key, nil, 1.5}, key: true},
				SendFiles: map[string]scenario.File{"f": {Content: []byte("\xff\x00" + key)}},
			}},
		}
	}
	original := actor(key, "admin", json.Number("4821"))
	assert.Equal(t, actor("***", "***", "***"), secret.Masked(m, original))
	assert.Equal(t, actor(key, "admin", json.Number("4821")), original)
}

func TestAMaskedRouteIsRestored(t *testing.T) {
	m := secret.NewMasker()
	m.AddSettings(config.Config{Params: map[string]map[string]string{"/keys/:key": {"key": key}}}, map[string]string{"DB_NAME": "orders"}, nil)
	var routes []report.Route
	for _, path := range []string{"/admin/stats", "/api/orders/:id", "/api/users/:id", "/keys/:key", "/a/list", "/b/list"} {
		routes = append(routes, report.Route{Method: "GET", Path: path})
	}
	for _, c := range [][3]string{
		{"GET /***/stats", "/***/stats?page=2", "/admin/stats?page=2"},
		{"GET /api/***/:id", "/api/***/7", "/api/orders/7"},
		{"GET /keys/:key", "/keys/***", "/keys/" + key},
		{"GET /api/users/:id", "/api/users/***", "/api/users/***"},
		{"GET /***/list", "/***/list", "/***/list"},
	} {
		assert.Equal(t, c[2], m.Restore(report.Recheck{Route: c[0], Request: c[1]}, routes).Request)
	}
}

func BenchmarkALongLog(b *testing.B) {
	m := secret.NewMasker()
	for n := range 1000 {
		m.Add(fmt.Sprintf("eyJhbGciOiJIUzI1NiJ9.%x.%s", n*7919*104729, key))
	}
	log := strings.Repeat(`{"level":"info","msg":"GET /orders?q=a%20b answered \"ok\"...","ms":12}`+"\n", 6000)
	for b.Loop() {
		m.Text(log)
	}
}
