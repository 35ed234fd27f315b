package store

import (
	"context"
	"time"

	"reprobe/store/incident"
)

// IncidentEvent is one entry of an incident's timeline.
type IncidentEvent struct {
	ID         int64
	IncidentID int64
	incident.Event
	At time.Time
	// Actor is the name of the person who did it.
	Actor string
	RunID *int64
	// PreviousRunID is, where the event Begins, the last run of the main branch before it that could tell.
	PreviousRunID    *int64
	Run, PreviousRun *Run `gorm:"-"`
}

// Timeline lists all that happened to an incident, oldest first, with the runs concerned.
func (s *Store) Timeline(ctx context.Context, incidentID int64) (events []IncidentEvent, err error) {
	db := s.db.WithContext(ctx)
	if err := db.Where("incident_id = ?", incidentID).Order("at, id").Find(&events).Error; err != nil {
		return nil, err
	}
	var runs []*Run
	err = db.Where("id IN (SELECT unnest(ARRAY[run_id, previous_run_id]) FROM incident_events WHERE incident_id = ?)", incidentID).Find(&runs).Error
	byID := map[int64]*Run{}
	for _, run := range runs {
		byID[run.ID] = run
	}
	for i := range events {
		if id := events[i].RunID; id != nil {
			events[i].Run = byID[*id]
		}
		if id := events[i].PreviousRunID; id != nil {
			events[i].PreviousRun = byID[*id]
		}
	}
	return events, err
}

// Occurrences lists the runs that saw an incident, newest first.
func (s *Store) Occurrences(ctx context.Context, incidentID int64, offset, limit int) (runs []Run, err error) {
	db := s.db.WithContext(ctx)
	ids := db.Table("incident_occurrences").Select("run_id").Where("incident_id = ?", incidentID).Order("run_id DESC").Offset(offset).Limit(limit)
	err = db.Where("id IN (?)", ids).Order("id DESC").Find(&runs).Error
	return runs, err
}
