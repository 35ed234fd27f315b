package verify

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/scenario/execute"
)

// snapshot holds a digest, such as "3 rows 9f2c", of each table and written file that has any rows.
// It is nil when the data could not be read.
type snapshot map[string]string

func readData(ctx context.Context, executor *execute.Executor) snapshot {
	data, err := executor.App().Data(ctx)
	if err != nil {
		return nil
	}
	s := snapshot(data)
	maps.DeleteFunc(s, func(table, _ string) bool { return s.rows(table) == 0 })
	return s
}

func (s snapshot) rows(table string) int {
	count, _, _ := strings.Cut(s[table], " ")
	rows, _ := strconv.Atoi(count) // A table that is not there has none.
	return rows
}

func tablesOf(snapshots ...snapshot) []string {
	all := snapshot{}
	for _, s := range snapshots {
		maps.Copy(all, s)
	}
	return slices.Sorted(maps.Keys(all))
}

// dataDifference gives the first reading at which a table differs in something that the earlier runs agree on:
// its number of rows, its content, or whether it changed since the reading before.
func dataDifference(before [][]snapshot, after []snapshot) (reading int, text string) {
	if len(before) == 0 {
		return 0, ""
	}
	// Another number of rows matters more, wherever it comes.
	if reading, text = firstDifference(before, after, false); text == "" {
		reading, text = firstDifference(before, after, true)
	}
	return reading, text
}

const otherValues = " holds other values than it did"

func firstDifference(before [][]snapshot, after []snapshot, inValues bool) (reading int, text string) {
	first := before[0]
	for i, now := range after {
		if now == nil && first[i] != nil {
			return i, "the stored data could not be read"
		}
		for _, table := range tablesOf(first[i], now) {
			differs := func(fact func(run []snapshot) any) bool {
				return fact(after) != fact(first) && !slices.ContainsFunc(before, func(run []snapshot) bool { return fact(run) != fact(first) })
			}
			// An upload gets a new name on each run.
			isNamedAtRandom := strings.HasPrefix(table, "file:") && first[i][table] == "" && namesVary(before, i)
			switch {
			case isNamedAtRandom:
			case differs(func(run []snapshot) any { return run[i].rows(table) }):
				return i, fmt.Sprintf("the rows of %s numbered %d, and now number %d", table, first[i].rows(table), now.rows(table))
			case !inValues:
			case differs(func(run []snapshot) any { return run[i][table] }),
				i > 0 && differs(func(run []snapshot) any { return run[i][table] == run[i-1][table] }):
				return i, table + otherValues
			}
		}
	}
	return 0, ""
}

func namesVary(runs [][]snapshot, reading int) bool {
	return slices.ContainsFunc(runs, func(run []snapshot) bool { return !slices.Equal(tablesOf(run[reading]), tablesOf(runs[0][reading])) })
}
