// Package minimize finds the shortest scenario for which a predicate still holds.
package minimize

import (
	"errors"
	"maps"
	"slices"
	"time"

	"reprobe/engine/scenario"
)

// Holds runs a scenario from the checkpoint, and says whether its last step still shows what is sought.
type Holds func(scenario.Scenario) (bool, error)

// MaxRuns bounds the scenarios that one search tries. Each costs a boot.
const MaxRuns = 40

// Patience is the time that one search gets, since its tries may replay long scenarios on a slow app.
const Patience = time.Minute

// ErrOutOfTime ends a search. Shortest gives it together with the best that has been found.
var ErrOutOfTime = errors.New("the search ran out of time")

// Until tries nothing after the deadline.
func Until(deadline time.Time, holds Holds) Holds {
	return func(steps scenario.Scenario) (bool, error) {
		if time.Now().After(deadline) {
			return false, ErrOutOfTime
		}
		return holds(steps)
	}
}

// Select gives the steps at these positions, with all that they need, in order.
func Select(steps scenario.Scenario, positions ...int) scenario.Scenario {
	return newSearch(steps, nil).scenario(positions)
}

// Shortest takes a scenario for which the predicate is known to have held once. likely says which
// steps may have left something behind, so that the others are looked at last. It is false
// when the predicate holds no more even for the whole.
func Shortest(steps scenario.Scenario, likely func(position int) bool, holds Holds) (scenario.Scenario, bool, error) {
	s := newSearch(steps, holds)
	last := len(steps) - 1
	var all, suspects []int
	for i := range last {
		if all = append(all, i); likely(i) {
			suspects = append(suspects, i)
		}
	}
	for _, positions := range [][]int{{last}, {max(last-1, 0), last}} {
		if s.try(positions) {
			s.dropCarriers(positions)
			return s.best, true, s.err
		}
	}
	for _, candidates := range [][]int{suspects, all} {
		if s.narrow(candidates, []int{last}) {
			return s.best, true, s.err
		}
	}
	return steps, false, s.err
}

type search struct {
	steps scenario.Scenario
	holds Holds
	// givers holds, for each name, the positions of the steps that give it.
	givers map[string][]int
	tried  map[string]bool
	best   scenario.Scenario
	err    error
}

func newSearch(steps scenario.Scenario, holds Holds) *search {
	s := &search{steps: steps, holds: holds, givers: map[string][]int{}, tried: map[string]bool{}}
	for i, step := range steps {
		for _, name := range append(slices.Collect(maps.Keys(step.Capture)), step.Intent.Makes) {
			s.givers[name] = append(s.givers[name], i)
		}
	}
	return s
}

// narrow finds the candidates that are needed, earliest first. A cause is seldom far behind
// its effect, so each search for the latest start that still holds gallops back from the end.
func (s *search) narrow(candidates, needed []int) bool {
	for !s.try(needed) {
		holdsFrom := func(start int) bool { return s.try(slices.Concat(candidates[start:], needed)) }
		good, bad := -1, len(candidates)
		for length := 1; good < 0; length *= 4 {
			start := max(len(candidates)-length, 0)
			switch {
			case holdsFrom(start):
				good = start
			case start == 0:
				return s.best != nil
			default:
				bad = start
			}
		}
		for bad-good > 1 {
			if middle := (good + bad) / 2; holdsFrom(middle) {
				good = middle
			} else {
				bad = middle
			}
		}
		needed, candidates = append(needed, candidates[good]), candidates[good+1:]
	}
	s.dropCarriers(needed)
	return true
}

// dropCarriers tries each step's own needs in its place, since it may have counted only for what it brought along.
func (s *search) dropCarriers(positions []int) {
	for _, position := range positions {
		others := slices.DeleteFunc(slices.Clone(positions), func(other int) bool { return other == position })
		instead := slices.DeleteFunc(s.withNeeds(positions), func(other int) bool { return other == position })
		if position != len(s.steps)-1 && len(instead) > len(s.withNeeds(others)) && s.try(instead) {
			positions = instead
		}
	}
}

func (s *search) try(positions []int) bool {
	candidate := s.scenario(positions)
	key := candidate.Key()
	held, known := s.tried[key]
	if !known && s.err == nil && len(s.tried) < MaxRuns {
		held, s.err = s.holds(candidate)
		s.tried[key] = held
	}
	if held && (s.best == nil || len(candidate) < len(s.best)) {
		s.best = candidate
	}
	return held
}

func (s *search) scenario(positions []int) (steps scenario.Scenario) {
	for _, position := range s.withNeeds(positions) {
		steps = append(steps, s.steps[position])
	}
	return steps
}

func (s *search) withNeeds(positions []int) []int {
	chosen := map[int]bool{}
	for pending := slices.Clone(positions); len(pending) > 0; pending = pending[1:] {
		position := pending[0]
		if chosen[position] {
			continue
		}
		chosen[position] = true
		for _, name := range s.steps[position].Needs() {
			if before, _ := slices.BinarySearch(s.givers[name], position); before > 0 {
				pending = append(pending, s.givers[name][before-1])
			}
		}
	}
	return slices.Sorted(maps.Keys(chosen))
}
