package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"
)

const maxComment = 10_000

// IncidentAction is something that a person does to an incident. There is
// none that resolves one. It gives no event when there is nothing to change.
type IncidentAction func(tx *gorm.DB, i *Incident, now time.Time) (*IncidentEvent, error)

// ActOnIncidents applies an action to incidents of one project, all or nothing, and counts those that it changed.
func (s *Store) ActOnIncidents(ctx context.Context, projectID int64, ids []int64, by *User, act IncidentAction) (changed int, err error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	err = s.transact(ctx, func(tx *gorm.DB) error {
		if _, err := lockProject(tx, projectID); err != nil {
			return err
		}
		for _, id := range ids {
			incident, err := take[Incident](tx.Where("project_id = ? AND id = ?", projectID, id))
			if err != nil {
				return err
			}
			event, err := act(tx, incident, s.Now())
			if err != nil {
				return err
			}
			if event == nil {
				continue
			}
			event.IncidentID, event.At, event.Actor = id, s.Now(), by.Name
			if err := errors.Join(tx.Save(incident).Error, tx.Create(event).Error); err != nil {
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
	return func(*gorm.DB, *Incident, time.Time) (*IncidentEvent, error) {
		text, err := note(text)
		if err == nil && text == "" {
			err = invalid("text", "The comment is empty.")
		}
		return &IncidentEvent{Kind: EventCommented, Text: text}, err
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
	return func(tx *gorm.DB, i *Incident, _ time.Time) (*IncidentEvent, error) {
		if i.AssigneeID == nil && userID == 0 || i.AssigneeID != nil && *i.AssigneeID == userID {
			return nil, nil
		}
		if userID == 0 {
			i.AssigneeID = nil
			return &IncidentEvent{Kind: EventAssigned}, nil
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
		return &IncidentEvent{Kind: EventAssigned, Text: user.Name}, nil
	}
}

// Mute sets the incident aside for a time, or until it is resolved for 0. Runs still re-check it.
func Mute(length time.Duration) IncidentAction {
	return func(_ *gorm.DB, i *Incident, now time.Time) (*IncidentEvent, error) {
		if i.State.Ended() {
			return nil, nil
		}
		i.State, i.MutedUntil = IncidentMuted, nil
		if length == 0 {
			return &IncidentEvent{Kind: EventMuted}, nil
		}
		i.MutedUntil = new(now.Add(length))
		return &IncidentEvent{Kind: EventMuted, Text: i.MutedUntil.Format("Until 2 Jan 2006, 15:04 UTC.")}, nil
	}
}

// CloseUnverified ends an incident that no run can re-check. It regresses if a run sees it again.
func CloseUnverified(reason string) IncidentAction {
	return func(_ *gorm.DB, i *Incident, now time.Time) (*IncidentEvent, error) {
		reason, err := note(reason)
		if err != nil || i.State.Ended() {
			return nil, err
		}
		i.end(IncidentClosed, now)
		i.DecidedAt = now
		return &IncidentEvent{Kind: EventClosed, Text: reason}, nil
	}
}

// Reopen undoes a mute or a close.
func Reopen() IncidentAction {
	return func(_ *gorm.DB, i *Incident, _ time.Time) (*IncidentEvent, error) {
		kind, undoable := map[IncidentState]IncidentEventKind{IncidentMuted: EventUnmuted, IncidentClosed: EventReopened}[i.State]
		if !undoable {
			return nil, nil
		}
		i.State, i.MutedUntil, i.EndedAt = i.unmuted(), nil, nil
		return &IncidentEvent{Kind: kind}, nil
	}
}

// EndMutes reopens the incidents whose mute has run out.
func (s *Store) EndMutes(ctx context.Context) error {
	var due []Incident
	err := s.db.WithContext(ctx).Select("id", "project_id").Where("state = 'muted' AND muted_until <= ?", s.Now()).Find(&due).Error
	// Somebody may have muted it anew since it was listed.
	ifStillDue := func(tx *gorm.DB, i *Incident, now time.Time) (*IncidentEvent, error) {
		if i.MutedUntil == nil || i.MutedUntil.After(now) {
			return nil, nil
		}
		return Reopen()(tx, i, now)
	}
	for _, incident := range due {
		_, failure := s.ActOnIncidents(ctx, incident.ProjectID, []int64{incident.ID}, &User{}, ifStillDue)
		err = errors.Join(err, failure)
	}
	return err
}
