package store

import (
	"context"

	"gorm.io/gorm"

	"reprobe/store/incident"
)

var endedStates = []incident.State{incident.Resolved, incident.Closed}

// Incident finds one incident of a project.
func (s *Store) Incident(ctx context.Context, projectID, id int64) (*incident.Incident, error) {
	return take[incident.Incident](s.db.WithContext(ctx).Where("project_id = ? AND id = ?", projectID, id))
}

// ProjectOfIncident gives the id of the project that an incident belongs to.
func (s *Store) ProjectOfIncident(ctx context.Context, id int64) (int64, error) {
	found, err := take[incident.Incident](s.db.WithContext(ctx).Select("project_id").Where("id = ?", id))
	if err != nil {
		return 0, err
	}
	return found.ProjectID, nil
}

// loadRechecks asks a run of the main branch to replay the requests of every crash that has not ended.
func loadRechecks(tx *gorm.DB, job *Job) error {
	if !job.Run.Main {
		return nil
	}
	var incidents []incident.Incident
	err := tx.Select("intermittent", "evidence").
		Where("project_id = ? AND kind = ? AND state NOT IN ?", job.Project.ID, incident.KindCrash, endedStates).
		Order("id").Find(&incidents).Error
	job.Recheck = incident.Rechecks(incidents)
	return err
}
