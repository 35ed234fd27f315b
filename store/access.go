package store

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Level is what a person may do in one project.
type Level string

// The levels. An admin may manage every project.
const (
	NoAccess Level = "none"
	MayView  Level = "view"
	// MayManage adds starting the project's runs, handling its incidents and editing its expectations.
	MayManage Level = "manage"
)

// LevelOf says what a user, who may be nil, may do in a project.
func (s *Store) LevelOf(ctx context.Context, user *User, project *Project) (Level, error) {
	return levelOf(s.db.WithContext(ctx), user, project)
}

func levelOf(tx *gorm.DB, user *User, project *Project) (Level, error) {
	switch {
	case user == nil || user.Disabled:
		return NoAccess, nil
	case user.Role == Admin:
		return MayManage, nil
	}
	var owns []bool
	err := tx.Table("project_members").Where("project_id = ? AND user_id = ?", project.ID, user.ID).Pluck("owns", &owns).Error
	switch {
	case err != nil:
		return NoAccess, err
	case slices.Contains(owns, true):
		return MayManage, nil
	case len(owns) > 0 || project.Open:
		return MayView, nil
	}
	return NoAccess, nil
}

// Visible is a set of projects, which every query across projects takes.
// The zero value holds none, so a caller that forgets it shows nothing.
type Visible struct {
	all bool
	ids []int64
	// most says that it holds over half of all projects.
	most bool
}

// AllProjects is what an admin, and the server itself, may see.
func AllProjects() Visible { return Visible{all: true} }

// OneProject holds that project alone.
func OneProject(id int64) Visible { return Visible{ids: []int64{id}} }

// VisibleTo gives the projects that a user may see.
func (s *Store) VisibleTo(ctx context.Context, user *User) (visible Visible, err error) {
	if user.Role == Admin {
		return AllProjects(), nil
	}
	var id int64
	var projects int
	query := s.db.WithContext(ctx).Raw(`SELECT id, (SELECT count(*) FROM projects) FROM projects
		WHERE open OR id IN (SELECT project_id FROM project_members WHERE user_id = ?)`, user.ID)
	err = eachRow(query, []any{&id, &projects}, func() { visible.ids = append(visible.ids, id) })
	visible.most = 2*len(visible.ids) > projects
	return visible, err
}

// orOne lets a filter's ProjectID, which its caller has checked, stand in for the set.
func (v Visible) orOne(projectID int64) Visible {
	if projectID != 0 {
		return OneProject(projectID)
	}
	return v
}

// has is the condition that a column names one of the projects.
func (v Visible) has(column string) clause.Expr {
	switch {
	case v.all:
		return gorm.Expr("true")
	case len(v.ids) == 1:
		// Only a plain comparison lets Postgres read a project's index in order.
		return gorm.Expr(column+" = ?", v.ids[0])
	}
	// One array, as against a list, keeps the statement the same for every user.
	ids := make([]string, len(v.ids))
	for i, id := range v.ids {
		ids[i] = strconv.FormatInt(id, 10)
	}
	return gorm.Expr(column+" = ANY(?::bigint[])", "{"+strings.Join(ids, ",")+"}")
}

// People lists, by name, the active users who may see one of the projects.
func (s *Store) People(ctx context.Context, in Visible) (users []User, err error) {
	err = s.db.WithContext(ctx).Where(`NOT disabled AND (role = 'admin' OR EXISTS (SELECT FROM projects WHERE open AND ?)
		OR id IN (SELECT user_id FROM project_members WHERE ?))`, in.has("projects.id"), in.has("project_id")).
		Order("lower(name), id").Find(&users).Error
	return users, err
}

// Membership is a project that names a user, in person or through a group.
type Membership struct {
	ProjectID, UserID int64
	Owns              bool
}

// Memberships lists whom each of the projects names, by the user's name.
func (s *Store) Memberships(ctx context.Context, in Visible) (members []Membership, err error) {
	err = s.db.WithContext(ctx).Raw(`SELECT project_id, user_id, bool_or(owns) AS owns FROM project_members JOIN users ON users.id = user_id
		WHERE ? GROUP BY project_id, user_id, name ORDER BY lower(name), user_id, project_id`, in.has("project_id")).Scan(&members).Error
	return members, err
}

func mustSee(tx *gorm.DB, assignee *User, projectID int64) error {
	project, err := take[Project](tx.Where("id = ?", projectID))
	if err != nil {
		return err
	}
	level, err := levelOf(tx, assignee, project)
	if err == nil && level == NoAccess {
		return invalid("assignee", "That person may not see this project.")
	}
	return err
}
