package store

import (
	"context"
	"slices"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
)

// OutdatedIncidents lists the open incidents of checks that nobody declares any more, which no run can resolve.
func (s *Store) OutdatedIncidents(ctx context.Context, e *Expectations) (incidents []*Incident, err error) {
	err = s.db.WithContext(ctx).Omit("patch").Where("project_id = ? AND kind = ? AND state NOT IN ?", e.Version.ProjectID, KindAnswer, endedStates).
		Order("id").Find(&incidents).Error
	return slices.DeleteFunc(incidents, func(i *Incident) bool {
		check := i.Evidence.Check
		// An upload does not bring the repository's file.
		known := check != nil && (check.Origin == expect.ApprovedName || expect.InOwnFile(check.Origin) && e.Source.Path != "")
		return !known || slices.ContainsFunc(slices.Concat(e.Own.Declarations, e.Approved.Declarations), func(d *expect.Declaration) bool {
			made, _ := d.Results([]report.Check{*check}, e.Own, e.Approved)
			return !d.Draft && len(made) > 0
		})
	}), err
}

// recheckFlow clears a flow's incident only when the whole flow holds, with the check that broke still in it.
func (i *Incident) recheckFlow(r *report.Report) (report.RecheckResult, string) {
	broke, flow := i.Evidence.Check, flowNamed(r, i.Evidence.Check.Flow)
	switch {
	case flow == nil:
		return report.RecheckNotChecked, "No flow of this name is declared any more."
	case flow.State != report.CheckHeld:
		return report.RecheckNotChecked, "The flow could not be checked to its end."
	case !slices.ContainsFunc(r.Answers.Checks, func(c report.Check) bool { return c.ID == broke.ID }) && !expect.IsMissedCapture(*broke):
		return report.RecheckNotChecked, "The flow holds, but the check that broke is no longer declared in this form."
	default:
		return report.RecheckCleared, "Every step of the flow held again."
	}
}

func flowNamed(r *report.Report, name string) *report.Flow {
	if i := slices.IndexFunc(r.Answers.Flows, func(flow report.Flow) bool { return flow.Name == name }); i >= 0 {
		return &r.Answers.Flows[i]
	}
	return nil
}
