package formula

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"

	"github.com/expr-lang/expr/ast"

	"reprobe/engine/value"
)

type evaluation struct {
	scope Scope
	// checked is the dotted path of the value that the result is compared with.
	checked     string
	steps       int
	largestTerm *big.Rat
	// current is what # stands for inside sum, count, map and filter.
	current any
}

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
