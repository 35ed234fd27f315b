package store

import (
	"context"
	"path"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

type sample struct {
	Name      string
	ProjectID *int64
}

// AddSample makes an open project of the demo's app in a folder or at a file URL, and queues its first run, once in the
// database's life. Later it only follows the app to another data folder, so a sample that was deleted stays deleted.
func (s *Store) AddSample(ctx context.Context, title, source string) error {
	name := path.Base(source)
	return s.transact(ctx, func(tx *gorm.DB) error {
		added := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&sample{Name: name})
		if added.Error != nil {
			return added.Error
		}
		if added.RowsAffected == 0 {
			// An admin may have given the project a source of their own.
			pattern := "/%/" + likeEscaper.Replace(path.Join(path.Base(path.Dir(source)), name))
			if IsGitURL(source) {
				pattern = "file://" + pattern
			}
			return tx.Model(&Project{}).Where("id = (SELECT project_id FROM samples WHERE name = ?) AND source LIKE ?", name, pattern).
				Update("source", source).Error
		}
		project := &Project{Name: title, Source: source, Open: true, Edges: true}
		if _, err := take[Project](tx.Where("lower(name) = lower(?)", title)); err == nil {
			project.Name += " (sample)"
		}
		if err := tx.Create(project).Error; err != nil {
			return nameTaken(err, project.Name)
		}
		if err := tx.Model(&sample{}).Where("name = ?", name).Update("project_id", project.ID).Error; err != nil {
			return err
		}
		_, err := s.startRun(tx, project, RunRequest{Trigger: ByDemo, priority: samplePriority})
		return err
	})
}

// SampleProgress says how far the demo has come with one sample.
type SampleProgress struct {
	ProjectID int64
	// Runs counts those that the demo asked for, and Busy says that one of them has not ended.
	Runs int
	Busy bool
}

// SampleProgress gives ErrNotFound for a sample that was deleted, or given another source.
func (s *Store) SampleProgress(ctx context.Context, source string) (SampleProgress, error) {
	db := s.db.WithContext(ctx)
	project, err := take[Project](db.Where("id = (SELECT project_id FROM samples WHERE name = ?) AND source = ?", path.Base(source), source))
	if err != nil {
		return SampleProgress{}, err
	}
	return sampleProgress(db, project.ID)
}

func sampleProgress(tx *gorm.DB, projectID int64) (SampleProgress, error) {
	progress := SampleProgress{ProjectID: projectID}
	err := tx.Raw("SELECT count(*), count(*) FILTER (WHERE state IN ?) > 0 FROM runs WHERE project_id = ? AND trigger = ?",
		[]RunState{Queued, Running}, projectID, ByDemo).Row().Scan(&progress.Runs, &progress.Busy)
	return progress, err
}

// ContinueSample queues the sample's next run, unless another server has done so since the progress was read.
// If a branch is named, it also queues a comparison of that branch with main.
func (s *Store) ContinueSample(ctx context.Context, from SampleProgress, branch string) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		project, err := lockProject(tx, from.ProjectID)
		if err != nil {
			return err
		}
		if now, err := sampleProgress(tx, project.ID); err != nil || now != from {
			return err
		}
		if _, err := s.startRun(tx, project, RunRequest{Trigger: ByDemo}); err != nil || branch == "" {
			return err
		}
		c := &Comparison{ProjectID: project.ID, State: Queued, Base: "main", Head: branch, StartedBy: "Reprobe demo"}
		if err := tx.Create(c).Error; err != nil {
			return err
		}
		return s.queueComparison(tx, c)
	})
}
