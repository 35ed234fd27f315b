package store

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"reprobe/store/incident"
)

// IncidentOrder sorts a list of incidents, greatest first.
type IncidentOrder string

// The orders of a list of incidents.
const (
	byLastSeen    IncidentOrder = "last_seen"
	ByFirstSeen   IncidentOrder = "first_seen"
	ByOccurrences IncidentOrder = "occurrences"
	ByNumber      IncidentOrder = "id"
)

// Nobody is the Assignee that selects unassigned incidents.
const Nobody = -1

// IncidentFilter selects incidents. But for the projects, a zero field selects them all.
type IncidentFilter struct {
	// ProjectID selects one project. When it is 0, Within selects them.
	ProjectID int64
	Within    Visible
	States    []incident.State
	Kind      incident.Kind
	Assignee  int64
	WithFix   bool
	// Unchecked selects those that the latest run could not re-check.
	Unchecked bool
	// Search is words that must all occur in the title, a route or the location. #20 is the incident of that number.
	Search string
	// BelowID pages through a list that is sorted ByNumber.
	BelowID       int64
	Order         IncidentOrder
	Offset, Limit int
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func (f IncidentFilter) narrow(query *gorm.DB) *gorm.DB {
	where := func(applies bool, condition string, args ...any) {
		if applies {
			query = query.Where(condition, args...)
		}
	}
	query = query.Where(f.Within.orOne(f.ProjectID).has("project_id"))
	where(len(f.States) > 0, "state IN ?", f.States)
	where(f.Kind != "", "kind = ?", f.Kind)
	where(f.Assignee > 0, "assignee_id = ?", f.Assignee)
	where(f.Assignee == Nobody, "assignee_id IS NULL")
	where(f.WithFix, "fix_run_id IS NOT NULL")
	where(f.Unchecked, "unchecked <> ''")
	where(f.BelowID != 0, "id < ?", f.BelowID)
	for _, word := range strings.Fields(storable(f.Search)) {
		pattern := "%" + likeEscaper.Replace(word) + "%"
		number, err := strconv.ParseInt(strings.TrimPrefix(word, "#"), 10, 64)
		where(err != nil, "search_text LIKE lower(?)", pattern)
		where(err == nil, "(id = ? OR search_text LIKE ?)", number, pattern)
	}
	return query
}

// Incidents lists incidents without their evidence, and says whether more follow.
func (s *Store) Incidents(ctx context.Context, f IncidentFilter) (incidents []incident.Incident, more bool, err error) {
	descending := func(column IncidentOrder) clause.OrderByColumn {
		return clause.OrderByColumn{Column: clause.Column{Name: string(column)}, Desc: true}
	}
	err = s.db.WithContext(ctx).Scopes(withoutEvidence, f.narrow).
		Order(descending(cmp.Or(f.Order, byLastSeen))).Order(descending(ByNumber)).
		Offset(f.Offset).Limit(f.Limit + 1).Find(&incidents).Error
	return incidents[:min(len(incidents), f.Limit)], len(incidents) > f.Limit, err
}

// IncidentCounts counts the incidents of some projects by state.
func (s *Store) IncidentCounts(ctx context.Context, in Visible) (map[incident.State]int, error) {
	var rows []struct {
		State     incident.State
		Incidents int
	}
	err := s.db.WithContext(ctx).Table("incident_counts").Where(in.has("project_id")).
		Select("state, sum(incidents) AS incidents").Group("state").Scan(&rows).Error
	counts := map[incident.State]int{}
	for _, row := range rows {
		counts[row.State] = row.Incidents
	}
	return counts, err
}

func withoutEvidence(query *gorm.DB) *gorm.DB { return query.Omit("evidence", "patch") }
