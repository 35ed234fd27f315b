package store

import (
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"reprobe/engine/report"
	"reprobe/store/incident"
)

// allProjects is the project id of the totals of every project.
const allProjects = 0

// Totals adds up runs. Cancelled ones are left out.
type Totals struct {
	Healthy, Fixed, ExpectationFailed, Partial, Crashed, Inconclusive, NoRun, Errors int64
	// Discovered, Probed and Declared count routes; the last those whose content was checked.
	Discovered, Probed, Declared int64
	Crashes, FixedCrashes        int64
	// Opened, Regressed and Resolved count incidents. A closed one is in neither Resolved nor ResolveSeconds.
	Opened, Regressed, Resolved, ResolveSeconds int64
	// Accepted counts the routes that accepted a valid request, and AcceptedOf those discovered by the runs that say so.
	Accepted, AcceptedOf int64
	// Compared counts the pull requests and branches whose comparison could tell, and Caught those that regressed.
	Compared, Caught int64 `gorm:"-"`
}

func (t *Totals) columns() map[string]*int64 {
	return map[string]*int64{
		"healthy": &t.Healthy, "fixed": &t.Fixed, "expectation_failed": &t.ExpectationFailed, "partial": &t.Partial,
		"crashed": &t.Crashed, "inconclusive": &t.Inconclusive, "no_run": &t.NoRun, "errors": &t.Errors,
		"discovered": &t.Discovered, "probed": &t.Probed, "declared": &t.Declared,
		"crashes": &t.Crashes, "fixed_crashes": &t.FixedCrashes,
		"opened": &t.Opened, "regressed": &t.Regressed, "resolved": &t.Resolved, "resolve_seconds": &t.ResolveSeconds,
		"accepted": &t.Accepted, "accepted_of": &t.AcceptedOf,
	}
}

// Plus is the sum of two totals.
func (t Totals) Plus(o Totals) Totals {
	return Totals{
		t.Healthy + o.Healthy, t.Fixed + o.Fixed, t.ExpectationFailed + o.ExpectationFailed, t.Partial + o.Partial,
		t.Crashed + o.Crashed, t.Inconclusive + o.Inconclusive, t.NoRun + o.NoRun, t.Errors + o.Errors,
		t.Discovered + o.Discovered, t.Probed + o.Probed, t.Declared + o.Declared,
		t.Crashes + o.Crashes, t.FixedCrashes + o.FixedCrashes,
		t.Opened + o.Opened, t.Regressed + o.Regressed, t.Resolved + o.Resolved, t.ResolveSeconds + o.ResolveSeconds,
		t.Accepted + o.Accepted, t.AcceptedOf + o.AcceptedOf, t.Compared + o.Compared, t.Caught + o.Caught,
	}
}

// CouldNotTell counts the runs that say nothing either way.
func (t Totals) CouldNotTell() int64 { return t.Inconclusive + t.NoRun + t.Errors }

// Runs counts every run.
func (t Totals) Runs() int64 {
	return t.Healthy + t.Fixed + t.ExpectationFailed + t.Partial + t.Crashed + t.CouldNotTell()
}

// declaredRoutes counts the probed routes whose content was checked. One that only ever crashed had none.
func declaredRoutes(r *report.Report) (n int64) {
	if r == nil {
		return 0
	}
	checked, statusOnly := map[string]bool{}, map[string]bool{}
	for _, check := range r.Answers.Checks {
		checked[check.Route] = checked[check.Route] || check.State != report.CheckUnchecked
	}
	for _, path := range r.Answers.StatusOnly {
		statusOnly[path] = true
	}
	for _, route := range r.Routes {
		had := func(result report.ProbeResult) bool {
			return slices.ContainsFunc(route.Probes, func(p report.Probe) bool { return p.Result == result })
		}
		onlyCrashed := had(report.ProbeCrashed) && !had(report.ProbeAnswered)
		if route.State == report.Probed && checked[route.Name()] && !statusOnly[route.Path] && !onlyCrashed {
			n++
		}
	}
	return n
}

func totalsOf(run *Run, r *report.Report, changes []incident.Update) Totals {
	t := Totals{
		Discovered: int64(run.Discovered), Probed: int64(run.Probed), Declared: declaredRoutes(r),
		Crashes: int64(run.Crashes), FixedCrashes: int64(run.FixedCrashes),
	}
	// The report of an older release has neither figure, which is not the same as none accepted.
	if r != nil && (r.Scope.Accepted > 0 || r.Effort.Millis > 0) {
		t.Accepted, t.AcceptedOf = int64(r.Scope.Accepted), t.Discovered
	}
	verdicts := map[report.Verdict]*int64{
		report.Healthy: &t.Healthy, report.Fixed: &t.Fixed, report.ExpectationFailed: &t.ExpectationFailed, report.Partial: &t.Partial,
		report.Crashed: &t.Crashed, report.Inconclusive: &t.Inconclusive, report.NoRun: &t.NoRun,
	}
	if count, judged := verdicts[run.Verdict]; judged {
		*count = 1
	} else {
		t.Errors = 1
	}
	for _, change := range changes {
		switch change.State {
		case incident.Resolved:
			t.Resolved++
			t.ResolveSeconds += int64(change.EndedAt.Sub(change.OpenSince) / time.Second)
		case incident.Regressed:
			t.Regressed++
		default:
			t.Opened++
		}
	}
	return t
}

// addToTotals counts a run on the day on which it was asked for, as lists of runs do.
func addToTotals(tx *gorm.DB, f *finished, changes []incident.Update) error {
	run := f.Run
	totals, sums := totalsOf(run, f.Report, changes), map[string]any{}
	for column := range totals.columns() {
		sums[column] = gorm.Expr("daily_totals." + column + " + excluded." + column)
	}
	day := startOfDay(run.CreatedAt)
	rows := []DayTotals{{run.ProjectID, day, run.Main, totals}, {allProjects, day, run.Main, totals}}
	return tx.Clauses(clause.OnConflict{
		Columns:   []clause.Column{{Name: "project_id"}, {Name: "day"}, {Name: "main"}},
		DoUpdates: clause.Assignments(sums),
	}).Create(&rows).Error
}
