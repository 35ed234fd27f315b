package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"

	"reprobe/store/incident"
)

const maxComment = 10_000

// IncidentAction is something that a person does to an incident. There is
// none that resolves one. It gives no event when there is nothing to change.
type IncidentAction func(tx *gorm.DB, i *incident.Incident, now time.Time) (*incident.Event, error)

// ActOnIncidents applies an action to incidents of one project, all or nothing, and counts those that it changed.
func (s *Store) ActOnIncidents(ctx context.Context, projectID int64, ids []int64, by *User, act IncidentAction) (changed int, err error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	err = s.transact(ctx, func(tx *gorm.DB) error {
		if _, err := lockProject(tx, projectID); err != nil {
			return err
		}
		for _, id := range ids {
			i, err := take[incident.Incident](tx.Where("project_id = ? AND id = ?", projectID, id))
			if err != nil {
				return err
			}
			event, err := act(tx, i, s.Now())
			if err != nil {
				return err
			}
			if event == nil {
				continue
			}
			entry := &IncidentEvent{IncidentID: id, Event: *event, At: s.Now(), Actor: by.Name}
			if err := errors.Join(tx.Save(i).Error, tx.Create(entry).Error); err != nil {
				return err
			}
			changed++
		}
		return nil
	})
	return changed, err
}

// Comment adds a note to the timeline.
func Comment(text string) IncidentAction {
	return func(*gorm.DB, *incident.Incident, time.Time) (*incident.Event, error) {
		text, err := note(text)
		if err == nil && text == "" {
			err = invalid("text", "The comment is empty.")
		}
		return &incident.Event{Kind: incident.EventCommented, Text: text}, err
	}
}

func note(text string) (string, error) {
	if utf8.RuneCountInString(text) > maxComment {
		return "", invalid("text", "The text is longer than %d characters.", maxComment)
	}
	return strings.TrimSpace(storable(text)), nil
}

// Assign gives the incident to a user, or to nobody for 0.
func Assign(userID int64) IncidentAction {
	return func(tx *gorm.DB, i *incident.Incident, _ time.Time) (*incident.Event, error) {
		if i.AssigneeID == nil && userID == 0 || i.AssigneeID != nil && *i.AssigneeID == userID {
			return nil, nil
		}
		if userID == 0 {
			i.AssigneeID = nil
			return &incident.Event{Kind: incident.EventAssigned}, nil
		}
		user, err := take[User](tx.Where("id = ? AND NOT disabled", userID))
		if errors.Is(err, ErrNotFound) {
			return nil, invalid("assignee", "That person has no active account.")
		} else if err != nil {
			return nil, err
		}
		if err := mustSee(tx, user, i.ProjectID); err != nil {
			return nil, err
		}
		i.AssigneeID = &user.ID
		return &incident.Event{Kind: incident.EventAssigned, Text: user.Name}, nil
	}
}

// Mute sets the incident aside for a time, or until it is resolved for 0.
func Mute(length time.Duration) IncidentAction {
	return func(_ *gorm.DB, i *incident.Incident, now time.Time) (*incident.Event, error) {
		return i.Mute(length, now), nil
	}
}

// CloseUnverified ends an incident that no run can re-check.
func CloseUnverified(reason string) IncidentAction {
	return func(_ *gorm.DB, i *incident.Incident, now time.Time) (*incident.Event, error) {
		reason, err := note(reason)
		if err != nil {
			return nil, err
		}
		return i.Close(reason, now), nil
	}
}

// Reopen undoes a mute or a close.
func Reopen() IncidentAction {
	return func(_ *gorm.DB, i *incident.Incident, _ time.Time) (*incident.Event, error) { return i.Reopen(), nil }
}

// EndMutes reopens the incidents whose mute has run out.
func (s *Store) EndMutes(ctx context.Context) error {
	var due []incident.Incident
	err := s.db.WithContext(ctx).Select("id", "project_id").Where("state = 'muted' AND muted_until <= ?", s.Now()).Find(&due).Error
	// Somebody may have muted it anew since it was listed.
	ifStillDue := func(_ *gorm.DB, i *incident.Incident, now time.Time) (*incident.Event, error) {
		if i.MutedUntil == nil || i.MutedUntil.After(now) {
			return nil, nil
		}
		return i.Reopen(), nil
	}
	for _, i := range due {
		_, failure := s.ActOnIncidents(ctx, i.ProjectID, []int64{i.ID}, &User{}, ifStillDue)
		err = errors.Join(err, failure)
	}
	return err
}
