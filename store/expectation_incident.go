package store

import (
	"context"
	"slices"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/store/incident"
)

// OutdatedIncidents lists the open incidents of checks that nobody declares any more, which no run can resolve.
func (s *Store) OutdatedIncidents(ctx context.Context, e *Expectations) (incidents []*incident.Incident, err error) {
	err = s.db.WithContext(ctx).Omit("patch").Where("project_id = ? AND kind = ? AND state NOT IN ?", e.Version.ProjectID, incident.KindAnswer, endedStates).
		Order("id").Find(&incidents).Error
	return slices.DeleteFunc(incidents, func(i *incident.Incident) bool {
		check := i.Evidence.Check
		// An upload does not bring the repository's file.
		known := check != nil && (check.Origin == expect.ApprovedName || expect.InOwnFile(check.Origin) && e.Source.Path != "")
		return !known || slices.ContainsFunc(slices.Concat(e.Own.Declarations, e.Approved.Declarations), func(d *expect.Declaration) bool {
			made, _ := d.Results([]report.Check{*check}, e.Own, e.Approved)
			return !d.Draft && len(made) > 0
		})
	}), err
}
