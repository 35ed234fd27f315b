package store

import (
	"errors"

	"gorm.io/gorm"

	"reprobe/store/incident"
)

// recordHistory brings incidents and trends up to date, and announces what changed.
func (s *Store) recordHistory(tx *gorm.DB, f *finished) error {
	if f.Run.State == Cancelled {
		return nil
	}
	changes, err := updateIncidents(tx, f)
	if err != nil {
		return err
	}
	if err := s.announceIncidents(tx, f, changes); err != nil {
		return err
	}
	if err := s.startBisections(tx, f.Run, changes); err != nil {
		return err
	}
	return addToTotals(tx, f, changes)
}

// updateIncidents gives those that the run opened, regressed or resolved.
func updateIncidents(tx *gorm.DB, f *finished) (changes []incident.Update, err error) {
	var known []incident.Incident
	err = tx.Where("project_id = ? AND (state NOT IN ? OR fingerprint IN ?)", f.Project.ID, endedStates, incident.Fingerprints(f.Report)).
		Order("id").Find(&known).Error
	if err != nil {
		return nil, err
	}
	run := incident.Run{ID: f.Run.ID, ProjectID: f.Project.ID, Main: f.Run.Main, Mobile: f.Run.Mobile, Began: f.Run.Began(), Report: f.Report}
	if run.Patch, err = exactPatch(tx, f); err != nil {
		return nil, err
	}
	for _, update := range incident.Apply(known, run, f.Now) {
		if err := saveUpdate(tx, f.Run, update); err != nil {
			return nil, err
		}
		if update.ChangesState() {
			changes = append(changes, update)
		}
	}
	return changes, nil
}

// exactPatch gives the verified patch byte for byte, which the report cannot when it is not UTF-8.
func exactPatch(tx *gorm.DB, f *finished) ([]byte, error) {
	if !f.Run.PatchVerified {
		return nil, nil
	}
	row, err := take[runReport](tx.Select("patch").Where("run_id = ?", f.Run.ID))
	if err != nil || len(row.Patch) == 0 {
		return []byte(f.Report.Patch), err
	}
	return row.Patch, nil
}

func saveUpdate(tx *gorm.DB, run *Run, update incident.Update) error {
	if err := tx.Save(update.Incident).Error; err != nil {
		return err
	}
	for _, event := range update.Events {
		entry := IncidentEvent{IncidentID: update.ID, Event: event, At: run.Began(), RunID: &run.ID}
		if event.Kind.Begins() {
			previous, err := toldBefore(tx, run)
			if err == nil {
				entry.PreviousRunID = &previous.ID
			} else if !errors.Is(err, ErrNotFound) {
				return err
			}
		}
		if err := tx.Create(&entry).Error; err != nil {
			return err
		}
	}
	if !update.Seen {
		return nil
	}
	return tx.Exec("INSERT INTO incident_occurrences VALUES (?, ?)", update.ID, run.ID).Error
}
