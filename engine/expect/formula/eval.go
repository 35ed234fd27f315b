package formula

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"

	"github.com/expr-lang/expr/ast"

	"reprobe/engine/expect/value"
)

type evaluation struct {
	scope       Scope
	steps       int
	largestTerm *big.Rat
	// current is what # stands for inside sum, count, map and filter.
	current any
}

// missing is a name or field that is not there, which ?? may stand in for.
type missing struct{ error }

func (e *evaluation) spend(steps int) error {
	if e.steps += steps; e.steps > maxSteps {
		return errors.New("the expression takes too many steps")
	}
	return nil
}

func (e *evaluation) eval(node ast.Node) (any, error) {
	if err := e.spend(1); err != nil {
		return nil, err
	}
	switch n := node.(type) {
	case *ast.NilNode:
		return nil, nil
	case *ast.BoolNode:
		return n.Value, nil
	case *ast.StringNode:
		return n.Value, nil
	case *ast.IntegerNode:
		return big.NewRat(int64(n.Value), 1), nil
	case *ast.FloatNode:
		return e.number(untyped(strconv.FormatFloat(n.Value, 'g', -1, 64)))
	case *ast.IdentifierNode:
		return e.lookUp(n.Value)
	case *ast.PointerNode:
		return e.current, nil
	case *ast.ChainNode:
		return e.eval(n.Node)
	case *ast.PredicateNode:
		return e.eval(n.Node)
	case *ast.MemberNode:
		return e.member(n)
	case *ast.UnaryNode:
		return e.unary(n)
	case *ast.BinaryNode:
		return e.binary(n)
	case *ast.BuiltinNode:
		return e.call(n.Name, n.Arguments)
	case *ast.CallNode:
		return e.call(n.Callee.String(), n.Arguments)
	case *ast.ConditionalNode:
		holds, err := e.condition(n.Cond)
		if err != nil {
			return nil, err
		}
		if holds {
			return e.eval(n.Exp1)
		}
		return e.eval(n.Exp2)
	default:
		return nil, fmt.Errorf("%s is not supported", node)
	}
}

func (e *evaluation) lookUp(name string) (any, error) {
	for _, place := range []string{"item", "query", "body", "params"} {
		object, _ := e.place(place).(map[string]any)
		if found, ok := object[name]; ok {
			return found, nil
		}
	}
	if whole := e.place(name); whole != nil || name == "null" {
		return whole, nil
	}
	return nil, missing{fmt.Errorf("%s is in neither the query nor the answer", name)}
}

// place gives what query, params, body or item stands for, and nil for any other name.
func (e *evaluation) place(name string) any {
	switch name {
	case "body":
		return e.scope.Body
	case "item":
		return e.scope.Item
	case "params":
		params := map[string]any{}
		for key, text := range e.scope.Params {
			params[key] = untyped(text)
		}
		return params
	case "query":
		query := map[string]any{}
		for key, texts := range e.scope.Query {
			list := make([]any, len(texts))
			for i, text := range texts {
				list[i] = untyped(text)
			}
			if query[key] = list; len(list) == 1 {
				query[key] = list[0]
			}
		}
		return query
	default:
		return nil
	}
}

func (e *evaluation) member(n *ast.MemberNode) (any, error) {
	var owner any
	if name, ok := n.Node.(*ast.IdentifierNode); ok {
		owner = e.place(name.Value)
	}
	if owner == nil {
		var err error
		if owner, err = e.eval(n.Node); err != nil {
			return nil, err
		}
	}
	key, err := e.eval(n.Property)
	if err != nil {
		return nil, err
	}
	if object, ok := owner.(map[string]any); ok {
		if found, ok := object[text(key)]; ok {
			return found, nil
		}
	} else if key == "length" && owner != nil {
		return length(e, []any{owner})
	} else if list, ok := owner.([]any); ok {
		if index, err := strconv.Atoi(text(key)); err == nil && index >= -len(list) && index < len(list) {
			return list[(index+len(list))%len(list)], nil
		}
	}
	return nil, missing{fmt.Errorf("there is no %s", n)}
}

func (e *evaluation) condition(node ast.Node) (bool, error) {
	result, err := e.eval(node)
	if err != nil {
		return false, err
	}
	holds, ok := like(result, true).(bool)
	if !ok {
		return false, fmt.Errorf("%s is %s, not true or false", node, value.Show(result))
	}
	return holds, nil
}

// number charges for the size of what is about to be computed with.
func (e *evaluation) number(v any) (*big.Rat, error) {
	n, ok := value.Number(like(v, nil))
	if !ok {
		return nil, fmt.Errorf("%s is not a number", value.Show(v))
	}
	if bits(n) > maxBits {
		return nil, errTooLarge
	}
	return n, e.spend(bits(n) / 32)
}

func bits(n *big.Rat) int { return n.Num().BitLen() + n.Denom().BitLen() }

func text(v any) string {
	if s, ok := like(v, "").(string); ok {
		return s
	}
	return value.JSON(v)
}
