package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/migrations"
	"reprobe/store"
	"reprobe/store/storetest"
)

func TestSources(t *testing.T) {
	t.Parallel()
	db := storetest.New(t)
	for source, name := range map[string]string{
		" /srv/café api/ ":                   "café api",
		"https://example.com/acme/shop.git/": "shop",
		"git@example.com:billing.git":        "billing",
		"ssh://git@example.com:22/a/mail":    "mail",
		"file:///srv/git/search":             "search",
	} {
		project, err := db.CreateProject(t.Context(), store.Location{Source: source})
		require.NoError(t, err, source)
		assert.Equal(t, name, project.Name)
		assert.Equal(t, name != "café api", project.IsGit(), source)
	}
	for _, source := range []string{"", "relative/path", "--upload-pack=x", "ext::sh -c x", "ftp://example.com/a", "ssh://-oProxyCommand=x/a", "https://", "/a\x00b", "/a\xffb"} {
		_, err := db.CreateProject(t.Context(), store.Location{Name: "n", Source: source})
		requireInvalid(t, err, "source")
	}
	for _, branch := range []string{"-x", "a b", "a..b", "a/", "a.lock"} {
		_, err := db.CreateProject(t.Context(), store.Location{Source: "/srv/a", Branch: branch})
		requireInvalid(t, err, "branch")
	}
	_, err := db.CreateProject(t.Context(), store.Location{Name: "SHOP", Source: "/srv/a"})
	requireInvalid(t, err, "name")
}

func TestSecrets(t *testing.T) {
	t.Parallel()
	url, ctx := storetest.MigratedURL(t), t.Context()
	db := storetest.Open(t, url)
	project, err := db.CreateProject(ctx, store.Location{Source: "https://ci:git-password@example.com/shop.git"})
	require.NoError(t, err)
	assert.Equal(t, "https://example.com/shop.git", project.Source)
	require.NoError(t, db.SetVariable(ctx, project.ID, "API_KEY", "an old value"))
	require.NoError(t, db.SetVariable(ctx, project.ID, "API_KEY", "variable-value"))
	require.NoError(t, db.SetWebhook(ctx, project.ID, "https://example.com/webhook-path"))
	requireInvalid(t, db.SetVariable(ctx, project.ID, store.GitSecret, "x"), "variable")
	requireInvalid(t, db.SetWebhook(ctx, project.ID, "file:///etc/passwd"), "webhook")

	var stored string
	require.NoError(t, db.SQL.Raw("SELECT string_agg(encode(sealed, 'escape'), '') FROM project_secrets").Scan(&stored).Error)
	assert.NotRegexp(t, "git-password|variable-value|webhook-path", stored)
	job := db.BeginRun(project, "")
	assert.Equal(t, map[string]string{"API_KEY": "variable-value"}, job.Secrets)
	assert.Equal(t, store.GitCredentials{Username: "ci", Password: "git-password"}, job.Git)
	remote, err := db.RemoteJob(ctx, project)
	require.NoError(t, err)
	assert.Empty(t, remote.Secrets)

	require.NoError(t, db.MoveProject(ctx, project.ID, store.Location{Source: "https://example.com/moved.git"}))
	assert.NotZero(t, db.BeginRun(project, "").Git)
	require.NoError(t, db.MoveProject(ctx, project.ID, store.Location{Source: "https://elsewhere.example/shop.git"}))
	assert.Zero(t, db.BeginRun(project, "").Git, "credentials do not follow to another host")

	stranger, err := store.Open(ctx, store.Options{URL: url, SecretKey: "another key"})
	require.NoError(t, err)
	defer stranger.Close()
	assert.ErrorContains(t, stranger.CheckKey(ctx), "stored under another key")
	run, err := db.StartRun(ctx, project.ID, store.RunRequest{Trigger: store.ByAPI})
	require.NoError(t, err)
	_, err = stranger.ClaimRun(ctx, run.ID)
	assert.ErrorIs(t, err, store.ErrRunLost)
	assert.Equal(t, store.Failed, db.Reload(run).State)
	assert.Contains(t, db.Reload(run).Cause, "REPROBE_SECRET_KEY")
}

func TestSchedule(t *testing.T) {
	t.Parallel()
	db, ctx := storetest.New(t), t.Context()
	project := db.AddProject("shop")
	for _, schedule := range []string{"sometimes", "@every 1s", "TZ=UTC", "61 * * * *", "0 0 30 2 *", "* * * * * *"} {
		requireInvalid(t, db.SetSchedule(ctx, project.ID, schedule), "schedule")
	}
	db.Clock.Set(time.Date(2031, 3, 3, 12, 0, 0, 0, time.UTC))
	require.NoError(t, db.SetSchedule(ctx, project.ID, "30 6 * * 1-5"))
	scheduled, err := db.Project(ctx, project.ID)
	require.NoError(t, err)
	assert.Equal(t, time.Date(2031, 3, 4, 6, 30, 0, 0, time.UTC), scheduled.NextRunAt.UTC())
	require.NoError(t, db.SetSchedule(ctx, project.ID, "Daily"))
	runsAfter := func(wait time.Duration) []store.Run {
		db.Clock.Advance(wait)
		require.Equal(t, 3, successes(3, func(int) error { return db.StartDueRuns(ctx) }))
		runs, err := db.RunsBefore(ctx, project.ID, 0, 10)
		require.NoError(t, err)
		return runs
	}
	assert.Empty(t, runsAfter(11*time.Hour))
	runs := runsAfter(5 * 24 * time.Hour)
	require.Len(t, runs, 1, "three servers and five missed days make one run")
	assert.Equal(t, store.BySchedule, runs[0].Trigger)
	assert.Len(t, runsAfter(24*time.Hour), 1, "runs do not pile up while no worker takes them")
	require.NoError(t, db.CancelRun(ctx, runs[0].ID, &store.User{Name: "Somebody"}))
	assert.Len(t, runsAfter(time.Minute), 1)
	assert.Len(t, runsAfter(24*time.Hour), 2)
}

func TestSchema(t *testing.T) {
	t.Parallel()
	url, ctx := storetest.EmptyURL(t), t.Context()
	assert.Equal(t, 2, successes(2, func(int) error {
		s, err := store.Open(ctx, store.Options{URL: url})
		if err != nil {
			return err
		}
		return s.Close()
	}), "two servers may start at once on an empty database")

	db := storetest.Open(t, url)
	provider, err := migrations.Provider(db.Pool())
	require.NoError(t, err)
	_, err = provider.DownTo(ctx, 0)
	require.NoError(t, err)
	var left []string
	require.NoError(t, db.SQL.Raw("SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename !~ '^(river|goose)_'").Scan(&left).Error)
	assert.Empty(t, left)
	require.NoError(t, migrations.Apply(ctx, db.Pool()))

	require.NoError(t, db.SQL.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)").Error)
	_, err = store.Open(ctx, store.Options{URL: url})
	assert.ErrorContains(t, err, "has schema 9999")
}
