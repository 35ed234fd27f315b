package incident

import (
	"slices"
	"time"

	"reprobe/engine/report"
)

// Mute sets the incident aside for a time, or until it is resolved for 0. Runs still re-check it.
// Like the other actions it gives no event when there is nothing to change.
func (i *Incident) Mute(length time.Duration, now time.Time) *Event {
	if i.State.Ended() {
		return nil
	}
	i.State, i.MutedUntil = Muted, nil
	if length == 0 {
		return &Event{Kind: EventMuted}
	}
	i.MutedUntil = new(now.Add(length))
	return &Event{EventMuted, i.MutedUntil.Format("Until 2 Jan 2006, 15:04 UTC.")}
}

// Close ends an incident that no run can re-check, unverified. It regresses if a run sees it again.
func (i *Incident) Close(reason string, now time.Time) *Event {
	if i.State.Ended() {
		return nil
	}
	i.end(Closed, now)
	i.DecidedAt = now
	return &Event{EventClosed, reason}
}

// Reopen undoes a mute or a close.
func (i *Incident) Reopen() *Event {
	kind, undoable := map[State]EventKind{Muted: EventUnmuted, Closed: EventReopened}[i.State]
	if !undoable {
		return nil
	}
	i.State, i.MutedUntil, i.EndedAt = Open, nil, nil
	if i.Regressions > 0 {
		i.State = Regressed
	}
	return &Event{Kind: kind}
}

// WithdrawFix takes its patch off offer.
func (i *Incident) WithdrawFix(why string) Event {
	i.FixRunID, i.Patch, i.Evidence.Assumes, i.Evidence.Review = nil, nil, nil, nil
	i.Evidence.Candidates = slices.DeleteFunc(i.Evidence.Candidates, func(c report.Candidate) bool { return c.Outcome == report.Resolved })
	return Event{EventFixWithdrawn, why}
}

func (i *Incident) end(state State, at time.Time) {
	i.State, i.EndedAt, i.MutedUntil = state, &at, nil
	i.Unchecked, i.UncheckedRunID = "", nil
}
