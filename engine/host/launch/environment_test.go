package launch

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
	"reprobe/engine/host/workspace"
)

func TestASealedAppGetsOnlyTheVariablesThatItReads(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"server.js":                  "const { PAYMENTS_KEY } = process.env; const hint = 'unrelated_token'",
		"api/settings.py":            "class Settings(BaseSettings):\n    model_config = dict(env_prefix='shop_')\n    mail_password: str\n",
		"prisma/schema.prisma":       `url = env("ORDERS_URL")`,
		"README.md":                  "Set DEPLOY_KEY.",
		".github/workflows/ci.yml":   "DEPLOY_KEY: x",
		"node_modules/sdk/client.js": "process.env.AWS_SECRET_ACCESS_KEY",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	passed := []string{"PAYMENTS_KEY=1", "MAIL_PASSWORD=1", "SHOP_CURRENCY=1", "ORDERS_URL=1", "SEED_SIZE=1", "NODE_ENV=1"}
	withheld := []string{"AWS_SECRET_ACCESS_KEY=1", "DEPLOY_KEY=1", "UNRELATED_TOKEN=1"}
	for _, variable := range append(passed, withheld...) {
		t.Setenv(variable[:len(variable)-2], "1")
	}
	c, err := workspace.New(t.Context(), dir, workspace.Options{})
	require.NoError(t, err)
	defer func() { assert.NoError(t, c.Remove()) }()

	p := &Plan{copy: c, config: config.Config{Setup: []string{"node seed.js $SEED_SIZE"}}}
	assert.Subset(t, p.inheritedEnv(), withheld)
	p.sealed = true
	assert.Subset(t, p.inheritedEnv(), append(passed, "PATH="+os.Getenv("PATH")))
	for _, variable := range withheld {
		assert.NotContains(t, p.inheritedEnv(), variable)
	}
}
