// Package storetest gives each test a store on a real database of its own.
package storetest

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"reprobe/engine/report"
	"reprobe/store"
)

// Password is that of every user whom AddUser makes.
const Password = "correct horse battery"

// DB is a store, with shortcuts that fail the test on an error.
type DB struct {
	*store.Store
	// Clock begins at the real time.
	Clock *Clock
	// SQL reaches the tables directly.
	SQL *gorm.DB

	t     testing.TB
	users atomic.Int64
}

// New opens a store on a fresh database.
func New(t testing.TB) *DB { return Open(t, MigratedURL(t)) }

// Open opens a store on the given database, and migrates it.
func Open(t testing.TB, url string) *DB {
	t.Helper()
	db := &DB{Clock: &Clock{now: time.Now()}, t: t}
	var err error
	db.Store, err = store.Open(t.Context(), store.Options{URL: url, SecretKey: "for tests", Now: db.Clock.Now, PasswordCost: bcrypt.MinCost})
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	db.SQL, err = gorm.Open(postgres.New(postgres.Config{Conn: db.Pool()}), &gorm.Config{Logger: logger.Discard, NowFunc: db.Now})
	require.NoError(t, err)
	return db
}

// AddUser makes a user with a role, and a name and email of their own.
func (db *DB) AddUser(role store.Role) *store.User {
	db.t.Helper()
	n := db.users.Add(1)
	account := store.Account{Email: fmt.Sprintf("%s%d@example.com", role, n), Name: fmt.Sprintf("Test %s %d", role, n), Password: Password}
	user, err := db.CreateUser(db.t.Context(), account, role)
	require.NoError(db.t, err)
	return user
}

// AddProject makes an open project whose source is a git URL that leads nowhere, with "main" as its branch.
func (db *DB) AddProject(name string) *store.Project {
	db.t.Helper()
	return db.addProject(store.Location{Name: name, Source: "file:///nowhere/app.git", Branch: "main"})
}

// AddFolderProject makes a project that a worker can really run.
func (db *DB) AddFolderProject(name, dir string) *store.Project {
	db.t.Helper()
	return db.addProject(store.Location{Name: name, Source: dir})
}

func (db *DB) addProject(location store.Location) *store.Project {
	db.t.Helper()
	project, err := db.CreateProject(db.t.Context(), location)
	require.NoError(db.t, err)
	project.Open = true
	require.NoError(db.t, db.SetOpen(db.t.Context(), project.ID, true))
	return project
}

// AddPrivateProject makes a project as AddProject does, which only admins see until it names somebody.
func (db *DB) AddPrivateProject(name string) *store.Project {
	db.t.Helper()
	project := db.AddProject(name)
	project.Open = false
	require.NoError(db.t, db.SetOpen(db.t.Context(), project.ID, false))
	return project
}

// Name gives a user a level in a project.
func (db *DB) Name(project *store.Project, user *store.User, level store.Level) {
	db.t.Helper()
	require.NoError(db.t, db.Grant(db.t.Context(), project.ID, store.Grantee{UserID: user.ID}, level))
}

// BeginRun starts a run and takes it as a worker would. It refuses once a real
// worker has been started, which would take the run first now and then.
func (db *DB) BeginRun(project *store.Project, branch string) *store.Job {
	db.t.Helper()
	var workerStarted bool
	require.NoError(db.t, db.SQL.Raw("SELECT EXISTS (SELECT FROM river_queue WHERE name = ?)", store.RunQueue).Scan(&workerStarted).Error)
	require.False(db.t, workerStarted, "add the test's own runs before it starts a worker")
	run, err := db.StartRun(db.t.Context(), project.ID, store.RunRequest{Trigger: store.ByButton, Branch: branch})
	require.NoError(db.t, err)
	job, err := db.ClaimRun(db.t.Context(), run.ID)
	require.NoError(db.t, err)
	return job
}

// AddRun records a whole run of the main branch, at the clock's time.
func (db *DB) AddRun(project *store.Project, outcome store.Outcome) *store.Run {
	db.t.Helper()
	return db.AddBranchRun(project, "", outcome)
}

// AddBranchRun records a whole run of a branch, at the clock's time.
func (db *DB) AddBranchRun(project *store.Project, branch string, outcome store.Outcome) *store.Run {
	db.t.Helper()
	job := db.BeginRun(project, branch)
	require.NoError(db.t, db.FinishRun(db.t.Context(), job, outcome))
	return db.Reload(job.Run)
}

// Reload gives a run as it now stands.
func (db *DB) Reload(run *store.Run) *store.Run {
	db.t.Helper()
	run, err := db.Run(db.t.Context(), run.ID)
	require.NoError(db.t, err)
	return run
}

// WaitForRun gives a run once it has ended.
func (db *DB) WaitForRun(id int64) *store.Run {
	db.t.Helper()
	require.Eventually(db.t, func() bool {
		run, err := db.Run(db.t.Context(), id)
		return err == nil && run.State.Ended()
	}, 5*time.Minute, 25*time.Millisecond, "run %d did not end", id)
	return db.Reload(&store.Run{ID: id})
}

// HealthyReport is that of an app with one route, which answered.
func HealthyReport() *report.Report {
	r := &report.Report{Served: true, Routes: []report.Route{
		{Method: "GET", Path: "/orders", Sources: []report.Source{report.FromSource}, State: report.Probed},
	}}
	r.Conclude()
	return r
}
