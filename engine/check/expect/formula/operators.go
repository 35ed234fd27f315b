package formula

import (
	"errors"
	"math"
	"math/big"

	"github.com/expr-lang/expr/ast"

	"reprobe/engine/value"
)

var operators = []string{"+", "-", "*", "/", "%", "**", "^", "==", "!=", "<", "<=", ">", ">=", "&&", "and", "||", "or", "??"}

var (
	errTooLarge = errors.New("a value in the expression grows too large")
	errByZero   = errors.New("the expression divides by zero")
)

func (e *evaluation) unary(n *ast.UnaryNode) (any, error) {
	if n.Operator == "!" || n.Operator == "not" {
		holds, err := e.condition(n.Node)
		return !holds, err
	}
	operand, err := e.eval(n.Node)
	if err != nil {
		return nil, err
	}
	return e.arithmetic(n.Operator, new(big.Rat), operand)
}

func (e *evaluation) binary(n *ast.BinaryNode) (any, error) {
	if or := n.Operator == "||" || n.Operator == "or"; or || n.Operator == "&&" || n.Operator == "and" {
		if holds, err := e.condition(n.Left); err != nil || holds == or {
			return holds, err
		}
		return e.condition(n.Right)
	}
	left, err := e.eval(n.Left)
	if n.Operator == "??" {
		if errors.As(err, &missing{}) || err == nil && left == nil {
			return e.eval(n.Right)
		}
		return left, err
	}
	if err != nil {
		return nil, err
	}
	right, err := e.eval(n.Right)
	if err != nil {
		return nil, err
	}
	left, right = like(left, right), like(right, left)
	switch {
	case n.Operator == "==" || n.Operator == "!=":
		return value.Equal(left, right) == (n.Operator == "=="), e.spend(len(text(left)) / 32)
	case n.Operator[0] == '<' || n.Operator[0] == '>':
		return e.comparison(n.Operator, left, right)
	case n.Operator == "+" && value.Type(left) == "string" && value.Type(right) == "string":
		joined := text(left) + text(right)
		if len(joined) > maxText {
			return nil, errTooLarge
		}
		return joined, e.spend(len(joined) / 32)
	default:
		return e.arithmetic(n.Operator, left, right)
	}
}

func (e *evaluation) arithmetic(operator string, left, right any) (any, error) {
	x, err := e.number(left)
	if err != nil {
		return nil, err
	}
	y, err := e.number(right)
	if err != nil {
		return nil, err
	}
	result := new(big.Rat)
	switch operator {
	case "+":
		e.noteTerms(x, y)
		return result.Add(x, y), nil
	case "-":
		e.noteTerms(x, y)
		return result.Sub(x, y), nil
	case "*":
		return result.Mul(x, y), nil
	case "/", "%":
		if y.Sign() == 0 {
			return nil, errByZero
		}
		if result.Quo(x, y); operator == "%" {
			result.Sub(x, result.Mul(y, truncate(result)))
		}
		return result, nil
	default:
		return power(x, y)
	}
}

// noteTerms remembers the sizes that floating-point error would come from.
func (e *evaluation) noteTerms(x, y *big.Rat) {
	if x.IsInt() && y.IsInt() {
		return
	}
	for _, term := range []*big.Rat{x, y} {
		if size := new(big.Rat).Abs(term); size.Cmp(e.largestTerm) > 0 {
			e.largestTerm = size
		}
	}
}

// power is exact for a small whole exponent, and floating-point otherwise.
func power(x, y *big.Rat) (any, error) {
	exponent, _ := y.Float64()
	if y.IsInt() && y.Sign() >= 0 && exponent*float64(bits(x)) <= maxBits/4 {
		return new(big.Rat).SetFrac(new(big.Int).Exp(x.Num(), y.Num(), nil), new(big.Int).Exp(x.Denom(), y.Num(), nil)), nil
	}
	base, _ := x.Float64()
	if result := new(big.Rat).SetFloat64(math.Pow(base, exponent)); result != nil {
		return result, nil
	}
	return nil, errors.New("a power in the expression is too large, or no real number")
}

func truncate(x *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Quo(x.Num(), x.Denom()))
}

func floor(x *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom()))
}
