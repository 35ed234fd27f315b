package formula

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"reprobe/engine/value"
)

var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly}

// instant reads an ISO 8601 date or time. One without a zone is taken as UTC.
func instant(v any) (time.Time, bool) {
	written, _ := like(v, "").(string)
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, strings.Replace(written, " ", "T", 1)); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

// order compares two numbers, or two dates.
func (e *evaluation) order(left, right any) (int, error) {
	if earlier, isDate := instant(left); isDate {
		later, isDate := instant(right)
		if !isDate {
			return 0, fmt.Errorf("%s is not a date, as %s is", value.Show(right), value.Show(left))
		}
		return earlier.Compare(later), nil
	}
	x, err := e.number(left)
	if err != nil {
		return 0, err
	}
	y, err := e.number(right)
	if err != nil {
		return 0, err
	}
	return x.Cmp(y), nil
}

func (e *evaluation) comparison(operator string, left, right any) (bool, error) {
	order, err := e.order(left, right)
	if order == 0 {
		return strings.HasSuffix(operator, "="), err
	}
	return (order < 0) == (operator[0] == '<'), err
}

// extreme gives the least or greatest argument, and the first of equal ones.
func extreme(direction int) func(*evaluation, []any) (any, error) {
	return func(e *evaluation, arguments []any) (any, error) {
		if list, ok := arguments[0].([]any); ok && len(arguments) == 1 {
			arguments = list
		}
		if len(arguments) == 0 {
			return nil, errors.New("an empty list has no least or greatest item")
		}
		best := arguments[0]
		for _, argument := range arguments {
			order, err := e.order(argument, best)
			if err != nil {
				return nil, err
			}
			if order == direction {
				best = argument
			}
		}
		return like(best, nil), e.spend(len(arguments))
	}
}
