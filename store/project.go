package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Project is one app that Reprobe runs.
type Project struct {
	ID   int64
	Name string
	// Source is a folder on the server, or a git URL without a password.
	Source string
	// Branch is the main branch; empty means the repository's default.
	Branch string
	// DefaultBranch is what the last run without a named branch found checked out.
	DefaultBranch string
	// Config is YAML that is laid over the app's own config.yaml.
	Config string
	Edges  bool
	// Schedule is a cron expression in UTC; empty for none.
	Schedule  string
	NextRunAt *time.Time
	// Unverifiable says that the last run of the main branch could not tell.
	Unverifiable bool
	// Open says that everybody who can sign in may see it. If not, only admins and those whom it names may.
	Open      bool
	CreatedAt time.Time
}

// IsGit says whether Source is a repository to clone, as against a folder.
func (p *Project) IsGit() bool { return IsGitURL(p.Source) }

// IsMain says whether a run of that branch speaks for the project.
func (p *Project) IsMain(branch string) bool {
	if known := cmp.Or(p.Branch, p.DefaultBranch); known != "" {
		return branch == known
	}
	return branch == "main" || branch == "master"
}

// Location says what a project is called and where its code is.
type Location struct {
	Name, Source, Branch string
	// Git is for a private repository. Left empty, it keeps what is stored.
	Git GitCredentials
}

// CreateProject adds a project, which is private.
func (s *Store) CreateProject(ctx context.Context, location Location) (*Project, error) {
	if err := location.clean(); err != nil {
		return nil, err
	}
	project := &Project{Name: location.Name, Source: location.Source, Branch: location.Branch, Edges: true}
	err := s.transact(ctx, func(tx *gorm.DB) error {
		if err := tx.Create(project).Error; err != nil {
			return nameTaken(err, location.Name)
		}
		return s.saveGitCredentials(tx, project.ID, location.Git)
	})
	return project, err
}

// MoveProject changes a project's name, source or branch. Credentials do not follow it to another host.
func (s *Store) MoveProject(ctx context.Context, id int64, location Location) error {
	if err := location.clean(); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *gorm.DB) error {
		project, err := lockProject(tx, id)
		if err != nil {
			return err
		}
		if gitHost(project.Source) != gitHost(location.Source) {
			if err := deleteSecret(tx, id, GitSecret); err != nil {
				return err
			}
		}
		changes := map[string]any{"name": location.Name, "source": location.Source, "branch": location.Branch}
		if project.Source != location.Source {
			changes["default_branch"] = ""
		}
		if err := tx.Model(project).Updates(changes).Error; err != nil {
			return nameTaken(err, location.Name)
		}
		return s.saveGitCredentials(tx, id, location.Git)
	})
}

func nameTaken(err error, name string) error {
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return invalid("name", "There is already a project called %s.", name)
	}
	return err
}

// Project finds one project.
func (s *Store) Project(ctx context.Context, id int64) (*Project, error) {
	return take[Project](s.db.WithContext(ctx).Where("id = ?", id))
}

// Projects lists projects by name.
func (s *Store) Projects(ctx context.Context, in Visible) (projects []Project, err error) {
	err = s.db.WithContext(ctx).Where(in.has("id")).Order("lower(name)").Find(&projects).Error
	return projects, err
}

// SetEdges says whether the project's runs include the pass with made-up values.
func (s *Store) SetEdges(ctx context.Context, id int64, on bool) error {
	return affected(s.db.WithContext(ctx).Model(&Project{ID: id}).Update("edges", on))
}

// EditConfig replaces the project's config with what edit makes of it, and
// stores the secrets that it refers to, all or nothing.
func (s *Store) EditConfig(ctx context.Context, id int64, secrets map[string]string, edit func(config string) (string, error)) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		project, err := lockProject(tx, id)
		if err != nil {
			return err
		}
		config, err := edit(project.Config)
		if err != nil {
			return err
		}
		for name, value := range secrets {
			if err := s.saveVariable(tx, id, name, value); err != nil {
				return err
			}
		}
		return tx.Model(project).Update("config", storable(config)).Error
	})
}

// DeleteProject deletes a project with all of its history.
func (s *Store) DeleteProject(ctx context.Context, id int64) error {
	return affected(s.db.WithContext(ctx).Delete(&Project{ID: id}))
}

// lockProject serialises changes to one project's history. Lock it before any of its runs.
func lockProject(tx *gorm.DB, id int64) (*Project, error) {
	return take[Project](tx.Clauses(clause.Locking{Strength: "NO KEY UPDATE"}).Where("id = ?", id))
}
