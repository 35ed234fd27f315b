package store

import (
	"context"
	"path/filepath"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

type sample struct {
	Name      string
	ProjectID *int64
}

// AddSample makes an open project of the demo's app in a folder and queues its first run, once in the database's life.
// Later it only follows the app to another data folder, so a sample that was deleted stays deleted.
func (s *Store) AddSample(ctx context.Context, title, folder string) error {
	name := filepath.Base(folder)
	return s.transact(ctx, func(tx *gorm.DB) error {
		added := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&sample{Name: name})
		if added.Error != nil {
			return added.Error
		}
		if added.RowsAffected == 0 {
			// An admin may have given the project a source of their own.
			ending := "%/" + likeEscaper.Replace(filepath.Join(filepath.Base(filepath.Dir(folder)), name))
			return tx.Model(&Project{}).Where("id = (SELECT project_id FROM samples WHERE name = ?) AND source LIKE ?", name, "/"+ending).
				Update("source", folder).Error
		}
		project := &Project{Name: title, Source: folder, Open: true, Edges: true}
		if _, err := take[Project](tx.Where("lower(name) = lower(?)", title)); err == nil {
			project.Name += " (sample)"
		}
		if err := tx.Create(project).Error; err != nil {
			return nameTaken(err, project.Name)
		}
		if err := tx.Model(&sample{}).Where("name = ?", name).Update("project_id", project.ID).Error; err != nil {
			return err
		}
		_, err := s.startRun(tx, project, RunRequest{Trigger: ByDemo})
		return err
	})
}
