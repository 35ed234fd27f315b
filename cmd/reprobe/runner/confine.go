package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"reprobe/engine"
	"reprobe/store"
)

// confine tells the engine what the project's code must not reach.
func (r *Runner) confine(ctx context.Context, project *store.Project, options *engine.Options) error {
	options.Isolated = true
	options.Hidden = slices.Concat([]string{r.DataDir}, r.Hidden)
	var database pgx.ConnConfig
	if err := r.Store.Locate(ctx, &database); err != nil {
		return err
	}
	if r.PrivateDatabase {
		options.Hidden = append(options.Hidden, database.Host)
	} else {
		for _, address := range append(database.Fallbacks, &pgconn.FallbackConfig{Host: database.Host, Port: database.Port}) {
			hideDatabase(address, options)
		}
	}
	projects, err := r.Store.Projects(ctx, store.AllProjects())
	for _, other := range projects {
		// A folder that holds the project's own stays in sight, since its virtualenv may be there.
		if folder := localFolder(&other); folder != "" && !nested(folder, localFolder(project)) {
			options.Hidden = append(options.Hidden, folder)
		}
	}
	return err
}

// hideDatabase closes both doors of a Postgres: one on this machine has a socket
// and a port, whichever of them Reprobe uses, and may trust whoever knocks.
func hideDatabase(address *pgconn.FallbackConfig, options *engine.Options) {
	folders := []string{"/run/postgresql", "/tmp"}
	if filepath.IsAbs(address.Host) {
		folders = append(folders, address.Host)
	}
	for _, folder := range folders {
		options.Hidden = append(options.Hidden, filepath.Join(folder, fmt.Sprintf(".s.PGSQL.%d", address.Port)))
	}
	if !slices.Contains(options.HiddenPorts, int(address.Port)) {
		options.HiddenPorts = append(options.HiddenPorts, int(address.Port))
	}
}

// localFolder is where on this machine a project's code lies, if it does.
func localFolder(project *store.Project) string {
	if folder := strings.TrimPrefix(project.Source, "file://"); filepath.IsAbs(folder) {
		return filepath.Clean(folder)
	}
	return ""
}

// nested says whether one of two folders is, or lies within, the other.
func nested(a, b string) bool {
	return b != "" && (strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/"))
}
