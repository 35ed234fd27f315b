package store

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/riverqueue/river"
	"gorm.io/gorm"

	"reprobe/engine/prose"
	"reprobe/store/incident"
)

const (
	maxRef = 250
	// maxBisections bounds the searches that one run starts, since each takes longer than a run.
	maxBisections = 3
)

// ComparisonArgs is the queue's job for one comparison or bisection.
type ComparisonArgs struct {
	ComparisonID int64 `json:"comparison"`
}

// Kind names the job in the queue.
func (ComparisonArgs) Kind() string { return "comparison" }

// ComparisonRequest asks for a comparison. See Comparison for its fields.
type ComparisonRequest struct {
	Base, Head     string
	Pull           int
	PullRef, Title string
	Fork           bool
	// By is nil when a git host asked.
	By *User
}

// StartComparison queues a comparison, or for a fork leaves it waiting. One for a pull request
// ends those of its earlier commits, and is not started twice for the same.
func (s *Store) StartComparison(ctx context.Context, projectID int64, request ComparisonRequest) (c *Comparison, err error) {
	err = s.transact(ctx, func(tx *gorm.DB) error {
		project, err := lockProject(tx, projectID)
		if err != nil {
			return err
		}
		if c, err = request.comparison(project); err != nil {
			return err
		}
		if c.Pull != 0 {
			same, err := take[Comparison](comparisonsOf(tx, projectID).
				Where("pull = ? AND base = ? AND head = ? AND state NOT IN ('cancelled', 'error')", c.Pull, c.Base, c.Head))
			if !errors.Is(err, ErrNotFound) {
				c = same
				return err
			}
			err = tx.Exec(`UPDATE comparisons SET state = 'cancelled', cause = 'The pull request has moved on.', finished_at = ?
				WHERE project_id = ? AND pull = ? AND state IN ('waiting', 'queued', 'running')`, s.Now(), projectID, c.Pull).Error
			if err != nil {
				return err
			}
		}
		if err := tx.Create(c).Error; err != nil || c.State == Waiting {
			return err
		}
		return s.queueComparison(tx, c)
	})
	return c, err
}

func (r ComparisonRequest) comparison(project *Project) (*Comparison, error) {
	base, baseErr := cleanRef("base", r.Base)
	head, headErr := cleanRef("head", r.Head)
	switch err := cmp.Or(baseErr, headErr); {
	case err != nil:
		return nil, err
	case base == "":
		return nil, invalid("base", "Name the branch, tag or commit to compare with.")
	case head == "" && project.IsGit():
		return nil, invalid("head", "Name the branch, tag or commit that holds the change.")
	}
	c := &Comparison{
		ProjectID: project.ID, State: Queued, Base: base, Head: head,
		Pull: r.Pull, PullRef: r.PullRef, Title: prose.Line(storable(r.Title), maxRef), Fork: r.Fork,
	}
	if r.By != nil {
		c.StartedBy = r.By.Name
	}
	if c.Fork {
		c.State = Waiting
	}
	return c, nil
}

func cleanRef(field, ref string) (string, error) {
	ref, err := oneLine(field, ref, maxRef)
	if err == nil && (strings.HasPrefix(ref, "-") || strings.ContainsAny(ref, " :")) {
		err = invalid(field, "%q is not the name of a branch, a tag or a commit.", ref)
	}
	return ref, err
}

func (s *Store) queueComparison(tx *gorm.DB, c *Comparison) error {
	options := &river.InsertOpts{Queue: RunQueue, MaxAttempts: 3, Priority: usualPriority}
	if c.IncidentID != nil {
		options.Priority = bisectionPriority
	}
	c.State = Queued
	_, err := s.insertJob(tx, ComparisonArgs{c.ID}, options)
	return err
}

// AllowComparison lets a fork's code run, at the one commit that the comparison names.
func (s *Store) AllowComparison(ctx context.Context, id int64, by *User) error {
	return s.changeComparison(ctx, id, func(tx *gorm.DB, c *Comparison) error {
		if c.State != Waiting {
			return nil
		}
		c.StartedBy = by.Name
		return s.queueComparison(tx, c)
	})
}

// startBisections looks for the first bad commit of each crash that a run opened or saw come back, since the run before it.
func (s *Store) startBisections(tx *gorm.DB, run *Run, changes []incident.Update) error {
	started := 0
	for _, change := range changes {
		if change.Kind != incident.KindCrash || change.State.Ended() || change.Intermittent || run.Commit == "" || started == maxBisections {
			continue
		}
		before, err := toldBefore(tx, run)
		if errors.Is(err, ErrNotFound) || err == nil && (before.Commit == "" || before.Commit == run.Commit) {
			return nil
		} else if err != nil {
			return err
		}
		c := &Comparison{ProjectID: run.ProjectID, IncidentID: &change.ID, State: Queued, Base: before.Commit, Head: run.Commit}
		if err := tx.Create(c).Error; err != nil {
			return err
		}
		if err := s.queueComparison(tx, c); err != nil {
			return err
		}
		started++
	}
	return nil
}

// BisectionOf gives the search for the commit that began an incident's present spell, or ErrNotFound.
func (s *Store) BisectionOf(ctx context.Context, i *incident.Incident) (*Comparison, error) {
	return take[Comparison](s.db.WithContext(ctx).Where("incident_id = ? AND created_at >= ?", i.ID, i.OpenSince).Order("id DESC"))
}
