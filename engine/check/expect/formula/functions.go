package formula

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"reprobe/engine/value"
)

type function struct {
	mostArguments int
	// overList says that the second argument is worked out for each item of the
	// first. apply then gets the items and those results, as two lists.
	overList bool
	apply    func(e *evaluation, arguments []any) (any, error)
}

var functions = map[string]function{
	"abs":    {1, false, numeric(func(x *big.Rat) *big.Rat { return new(big.Rat).Abs(x) })},
	"floor":  {1, false, numeric(floor)},
	"ceil":   {1, false, numeric(func(x *big.Rat) *big.Rat { return new(big.Rat).Neg(floor(new(big.Rat).Neg(x))) })},
	"round":  {2, false, round},
	"min":    {maxLength, false, extreme(-1)},
	"max":    {maxLength, false, extreme(+1)},
	"len":    {1, false, length},
	"number": {1, false, func(e *evaluation, a []any) (any, error) { return e.number(untyped(text(a[0]))) }},
	"string": {1, false, textual(func(s string) string { return s })},
	"lower":  {1, false, textual(strings.ToLower)},
	"upper":  {1, false, textual(strings.ToUpper)},
	"trim":   {1, false, textual(strings.TrimSpace)},
	"sum":    {2, true, sum},
	"map":    {2, true, func(_ *evaluation, a []any) (any, error) { return a[1], nil }},
	"filter": {2, true, filter},
	"count": {2, true, func(e *evaluation, a []any) (any, error) {
		kept, err := filter(e, a)
		if err != nil {
			return nil, err
		}
		return length(e, []any{kept})
	}},
}

func (e *evaluation) call(name string, nodes []ast.Node) (any, error) {
	called := functions[name]
	if called.overList {
		items, results, err := e.each(nodes)
		if err != nil {
			return nil, err
		}
		return called.apply(e, []any{items, results})
	}
	arguments := make([]any, len(nodes))
	for i, node := range nodes {
		var err error
		if arguments[i], err = e.eval(node); err != nil {
			return nil, err
		}
	}
	return called.apply(e, arguments)
}

func (e *evaluation) each(nodes []ast.Node) (items, results []any, err error) {
	list, err := e.eval(nodes[0])
	if err != nil {
		return nil, nil, err
	}
	items, ok := list.([]any)
	if !ok {
		return nil, nil, fmt.Errorf("%s is %s, not a list", nodes[0], value.Show(list))
	}
	if len(nodes) == 1 {
		return items, items, e.spend(len(items))
	}
	defer func(outer any) { e.current = outer }(e.current)
	results = make([]any, len(items))
	for i, item := range items {
		e.current = item
		if results[i], err = e.eval(nodes[1]); err != nil {
			return nil, nil, err
		}
	}
	return items, results, nil
}

func numeric(apply func(*big.Rat) *big.Rat) func(*evaluation, []any) (any, error) {
	return func(e *evaluation, arguments []any) (any, error) {
		x, err := e.number(arguments[0])
		if err != nil {
			return nil, err
		}
		return apply(x), nil
	}
}

func textual(apply func(string) string) func(*evaluation, []any) (any, error) {
	return func(e *evaluation, arguments []any) (any, error) {
		given := text(arguments[0])
		return apply(given), e.spend(len(given) / 32)
	}
}

// round takes a half away from zero.
func round(e *evaluation, arguments []any) (any, error) {
	x, err := e.number(arguments[0])
	if err != nil {
		return nil, err
	}
	places := new(big.Rat)
	if len(arguments) > 1 {
		if places, err = e.number(arguments[1]); err != nil {
			return nil, err
		}
	}
	if !places.IsInt() || places.Sign() < 0 || places.Cmp(big.NewRat(30, 1)) > 0 {
		return nil, errors.New("round takes 0 to 30 decimal places")
	}
	return e.number(untyped(x.FloatString(int(places.Num().Int64()))))
}

func length(e *evaluation, arguments []any) (any, error) {
	switch v := like(arguments[0], "").(type) {
	case string:
		return big.NewRat(int64(utf8.RuneCountInString(v)), 1), e.spend(len(v) / 32)
	case []any:
		return big.NewRat(int64(len(v)), 1), nil
	case map[string]any:
		return big.NewRat(int64(len(v)), 1), nil
	default:
		return nil, fmt.Errorf("%s has no length", value.Show(v))
	}
}

func sum(e *evaluation, arguments []any) (total any, err error) {
	total = new(big.Rat)
	for _, term := range arguments[1].([]any) {
		if total, err = e.arithmetic("+", total, term); err != nil {
			return nil, err
		}
	}
	return total, nil
}

func filter(_ *evaluation, arguments []any) (any, error) {
	kept := []any{}
	for i, result := range arguments[1].([]any) {
		keep, ok := result.(bool)
		if !ok {
			return nil, fmt.Errorf("a condition gave %s, not true or false", value.Show(result))
		}
		if keep {
			kept = append(kept, arguments[0].([]any)[i])
		}
	}
	return kept, nil
}
