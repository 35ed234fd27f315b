package store

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"gorm.io/gorm"
)

var scheduleWords = []string{"hourly", "daily", "weekly", "monthly"}

// SetSchedule sets when the project runs by itself; an empty schedule means never.
func (s *Store) SetSchedule(ctx context.Context, projectID int64, schedule string) error {
	schedule = strings.Join(strings.Fields(storable(schedule)), " ")
	var next *time.Time
	if schedule != "" {
		at, err := nextRun(schedule, s.Now())
		if err != nil {
			return err
		}
		next = &at
	}
	return s.db.WithContext(ctx).Model(&Project{ID: projectID}).Where("schedule <> ?", schedule).
		Updates(map[string]any{"schedule": schedule, "next_run_at": next}).Error
}

func nextRun(schedule string, now time.Time) (time.Time, error) {
	const forms = "Write hourly, daily, weekly or monthly, or five cron fields, such as 30 6 * * 1-5."
	if word := strings.ToLower(strings.TrimPrefix(schedule, "@")); slices.Contains(scheduleWords, word) {
		schedule = "@" + word
	} else if strings.HasPrefix(schedule, "@") || len(strings.Fields(schedule)) < 5 {
		return time.Time{}, invalid("schedule", "That is no schedule. %s", forms)
	}
	parsed, err := cron.ParseStandard(sundayAsZero(schedule))
	if err != nil {
		return time.Time{}, invalid("schedule", "That is no schedule (%v). %s", err, forms)
	}
	next := parsed.Next(now.UTC())
	if next.IsZero() {
		return next, invalid("schedule", "That schedule names a date that never comes.")
	}
	return next, nil
}

var upToSunday = regexp.MustCompile(`^(?:([0-7])-)?7(?:/([1-9]\d?))?$`)

// sundayAsZero rewrites the days of the week that end in 7, which crontab takes and the parser does not.
func sundayAsZero(schedule string) string {
	start := strings.LastIndex(schedule, " ") + 1
	var days []string
	for item := range strings.SplitSeq(schedule[start:], ",") {
		match := upToSunday.FindStringSubmatch(item)
		if match == nil {
			days = append(days, item)
			continue
		}
		// The pattern lets only digits through.
		first, _ := strconv.Atoi(cmp.Or(match[1], "7"))
		step, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		for day := first; day <= 7; day += step {
			days = append(days, strconv.Itoa(day%7))
		}
	}
	return schedule[:start] + strings.Join(days, ",")
}

// StartDueRuns starts one run of each project whose time has come, however many
// were missed. Any number of processes may call it at once.
func (s *Store) StartDueRuns(ctx context.Context) error {
	var due []int64
	err := s.db.WithContext(ctx).Model(&Project{}).Where("next_run_at <= ?", s.Now()).Pluck("id", &due).Error
	for _, id := range due {
		err = errors.Join(err, s.transact(ctx, func(tx *gorm.DB) error { return s.startDueRun(tx, id) }))
	}
	return err
}

func (s *Store) startDueRun(tx *gorm.DB, projectID int64) error {
	project, err := lockProject(tx, projectID)
	if err != nil || project.NextRunAt == nil || project.NextRunAt.After(s.Now()) {
		return err
	}
	next, err := nextRun(project.Schedule, s.Now())
	if err != nil {
		return err
	}
	if err := tx.Model(project).Update("next_run_at", next).Error; err != nil {
		return err
	}
	_, err = s.startRun(tx, project, RunRequest{Trigger: BySchedule})
	return err
}
