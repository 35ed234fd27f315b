package store

import (
	"errors"
	"maps"
	"time"

	"gorm.io/gorm"

	"reprobe/engine/report"
)

// lifecycle applies one finished run to its project's incidents.
type lifecycle struct {
	*finished
	tx *gorm.DB
	// began orders runs, since that is when a run took its code.
	began   time.Time
	patch   []byte
	changes []incidentChange
}

// incidentChange is an incident that a run opened, regressed or resolved.
type incidentChange struct {
	*Incident
	wasMuted bool
}

// recordHistory brings incidents and trends up to date, and announces what changed.
func (s *Store) recordHistory(tx *gorm.DB, f *finished) error {
	if f.Run.State == Cancelled {
		return nil
	}
	l := &lifecycle{finished: f, tx: tx, began: f.Run.Began()}
	if err := l.apply(); err != nil {
		return err
	}
	if err := s.announceIncidents(tx, f, l.changes); err != nil {
		return err
	}
	if err := s.startBisections(tx, f.Run, l.changes); err != nil {
		return err
	}
	return addToTotals(tx, f, l.changes)
}

func (l *lifecycle) apply() error {
	found := findings(l.Report)
	incidents, err := l.concerned(found)
	if err != nil {
		return err
	}
	if l.patch, err = l.exactPatch(); err != nil {
		return err
	}
	unseen := map[incidentKey]*Incident{}
	for _, incident := range incidents {
		unseen[incident.key()] = incident
	}
	for _, f := range found {
		if err := l.seen(unseen[f.incidentKey], f); err != nil {
			return err
		}
		delete(unseen, f.incidentKey)
	}
	for _, incident := range incidents {
		if unseen[incident.key()] == nil || !l.mayRecheck(incident) {
			continue
		}
		if err := l.notSeen(incident); err != nil {
			return err
		}
	}
	return nil
}

// concerned loads the incidents that have not ended, and those that the run saw.
func (l *lifecycle) concerned(found []finding) (incidents []*Incident, err error) {
	fingerprints := make([]string, len(found))
	for i, f := range found {
		fingerprints[i] = f.fingerprint
	}
	err = l.tx.Where("project_id = ? AND (state NOT IN ? OR fingerprint IN ?)", l.Project.ID, endedStates, fingerprints).
		Order("id").Find(&incidents).Error
	return incidents, err
}

// exactPatch gives the verified patch byte for byte, which the report cannot when it is not UTF-8.
func (l *lifecycle) exactPatch() ([]byte, error) {
	if !l.Run.PatchVerified {
		return nil, nil
	}
	row, err := take[runReport](l.tx.Select("patch").Where("run_id = ?", l.Run.ID))
	if err != nil || len(row.Patch) == 0 {
		return []byte(l.Report.Patch), err
	}
	return row.Patch, nil
}

// decides says whether the run's word on the incident is the newest of the main branch.
func (l *lifecycle) decides(i *Incident) bool {
	return l.Run.Main && (l.began.After(i.DecidedAt) || l.began.Equal(i.DecidedAt) && l.Run.ID > i.DecidedRunID)
}

// mayRecheck keeps a phone's run from speaking for the backend, and the reverse.
func (l *lifecycle) mayRecheck(i *Incident) bool {
	return l.decides(i) && !i.State.Ended() && l.Run.Mobile == (i.Kind == KindMobile)
}

func (l *lifecycle) seen(i *Incident, f finding) error {
	var events []IncidentEvent
	if i == nil {
		if !l.Run.Main {
			return nil
		}
		i = &Incident{ProjectID: l.Project.ID, Kind: f.kind, Fingerprint: f.fingerprint, State: IncidentOpen, FirstSeen: l.began, OpenSince: l.began}
		events, l.changes = append(events, IncidentEvent{Kind: EventOpened}), append(l.changes, incidentChange{Incident: i})
	} else if l.Run.Main && l.began.Before(i.FirstSeen) {
		i.FirstSeen = l.began
		events = append(events, IncidentEvent{Kind: EventSeenEarlier})
	}
	if l.decides(i) {
		events = append(events, l.renew(i, f)...)
	}
	i.countOccurrence(l.began, l.Now)
	if err := l.save(i, events...); err != nil {
		return err
	}
	return l.tx.Exec("INSERT INTO incident_occurrences VALUES (?, ?)", i.ID, l.Run.ID).Error
}

// renew takes the run as the newest evidence that the incident is there.
func (l *lifecycle) renew(i *Incident, f finding) (events []IncidentEvent) {
	if i.State.Ended() {
		i.State, i.OpenSince, i.EndedAt, i.Regressions = IncidentRegressed, l.began, nil, i.Regressions+1
		i.Evidence, i.Patch, i.FixRunID = Evidence{}, nil, nil
		events, l.changes = append(events, IncidentEvent{Kind: EventRegressed}), append(l.changes, incidentChange{Incident: i})
	}
	i.LastSeen, i.DecidedAt, i.DecidedRunID = l.began, l.began, l.Run.ID
	i.Unchecked, i.UncheckedRunID = "", nil
	i.describe(f, l.Report)
	if f.fixed() {
		if i.FixRunID == nil {
			events = append(events, IncidentEvent{Kind: EventFixVerified})
		}
		i.FixRunID, i.Patch = &l.Run.ID, l.patch
		i.Evidence.Assumes, i.Evidence.Review = l.Report.Assumes, l.Report.Review
	}
	return events
}

func (l *lifecycle) notSeen(i *Incident) error {
	result, why := i.recheck(l.Report)
	if result != report.RecheckNotChecked {
		i.DecidedAt, i.DecidedRunID = l.began, l.Run.ID
	}
	if result == report.RecheckCleared {
		l.changes = append(l.changes, incidentChange{i, i.State == IncidentMuted})
		i.end(IncidentResolved, l.began)
		return l.save(i, IncidentEvent{Kind: EventResolved, Text: why})
	}
	repeated := i.Unchecked == why
	i.Unchecked, i.UncheckedRunID = why, &l.Run.ID
	if repeated {
		return l.save(i)
	}
	return l.save(i, IncidentEvent{Kind: EventNotRechecked, Text: why})
}

func (l *lifecycle) save(i *Incident, events ...IncidentEvent) error {
	if err := l.tx.Save(i).Error; err != nil {
		return err
	}
	for _, event := range events {
		event.IncidentID, event.At, event.RunID = i.ID, l.began, &l.Run.ID
		if event.Kind.Begins() {
			previous, err := toldBefore(l.tx, l.Run)
			if err == nil {
				event.PreviousRunID = &previous.ID
			} else if !errors.Is(err, ErrNotFound) {
				return err
			}
		}
		if err := l.tx.Create(&event).Error; err != nil {
			return err
		}
	}
	return nil
}

func (i *Incident) countOccurrence(at, now time.Time) {
	if i.RecentDays == nil {
		i.RecentDays = map[string]int{}
	}
	i.Occurrences++
	i.RecentDays[at.UTC().Format(time.DateOnly)]++
	oldest := now.AddDate(0, 0, -recentDayCount).Format(time.DateOnly)
	maps.DeleteFunc(i.RecentDays, func(day string, _ int) bool { return day < oldest })
}
