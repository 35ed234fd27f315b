// Package formula works out an equalsExpr. It borrows expr's grammar and walks
// the tree itself, so that arithmetic is exact, every step is counted, and
// nothing but the request and its answer is within reach.
package formula

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

const (
	maxLength = 1000
	maxSteps  = 200_000
	maxBits   = 1 << 14
	maxText   = 1 << 16
)

// tokenKind is how the parser writes a token: token Operator(">").
var tokenKind = regexp.MustCompile(`token \w+\((".*")\)`)

// Formula is a parsed expression.
type Formula struct{ tree ast.Node }

// Scope is all that a formula can see.
type Scope struct {
	Query  map[string][]string
	Params map[string]string
	Body   any
	// Captured holds what the earlier steps of a flow captured. Sent or SentForm is the request's body.
	Captured map[string]any
	Sent     any
	SentForm map[string]any
	// Item is the item that an `every` check is at, or nil, and ItemPath its dotted path.
	Item     any
	ItemPath string
}

// Parse refuses bad syntax, and whatever Compare could not work out.
func Parse(source string) (*Formula, error) {
	if len(source) > maxLength {
		return nil, fmt.Errorf("it is longer than %d characters", maxLength)
	}
	tree, err := parser.Parse(source)
	var syntax *file.Error
	if errors.As(err, &syntax) {
		return nil, errors.New(tokenKind.ReplaceAllString(strings.Replace(syntax.Message, "token EOF", "end", 1), "$1"))
	} else if err != nil {
		return nil, err
	}
	var check vetting
	ast.Walk(&tree.Node, &check)
	return &Formula{tree.Node}, check.err
}

type vetting struct{ err error }

func (v *vetting) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.NilNode, *ast.IdentifierNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.StringNode,
		*ast.UnaryNode, *ast.MemberNode, *ast.ChainNode, *ast.ConditionalNode, *ast.PredicateNode, *ast.PointerNode:
	case *ast.BinaryNode:
		if !slices.Contains(operators, n.Operator) {
			v.err = fmt.Errorf("the operator %s is not supported", n.Operator)
		}
	case *ast.BuiltinNode:
		v.call(n.Name, len(n.Arguments))
	case *ast.CallNode:
		v.call(n.Callee.String(), len(n.Arguments))
	default:
		v.err = fmt.Errorf("%s is not supported", n)
	}
}

func (v *vetting) call(name string, arguments int) {
	known, ok := functions[name]
	switch {
	case !ok:
		v.err = fmt.Errorf("unknown function %s; the nearest known one is %s", name, textfile.Nearest(name, slices.Collect(maps.Keys(functions))))
	case arguments < 1 || arguments > known.mostArguments:
		v.err = fmt.Errorf("%s cannot take %d arguments", name, arguments)
	}
}

// Compare works the formula out, and says whether what was found is its result
// to within floating-point error.
func (f *Formula) Compare(scope Scope, found value.Found) (want any, same bool, err error) {
	e, got := &evaluation{scope: scope, checked: found.Path, largestTerm: new(big.Rat)}, found.Value
	if e.isChecked(f.tree) {
		return nil, false, errors.New("it compares the value with itself; say which other one you mean, with query.NAME, params.NAME or body.NAME")
	}
	if want, err = e.eval(f.tree); err != nil {
		return nil, false, err
	}
	want = like(want, got)
	x, wantsNumber := value.Number(want)
	y, gotNumber := value.Number(got)
	if wantsNumber && gotNumber {
		return want, e.near(x, y), nil
	}
	return want, value.Equal(want, got), nil
}

// near allows an error in the twelfth digit of the result, or of the largest
// term that was added or taken away. Two integers must be the same.
func (e *evaluation) near(x, y *big.Rat) bool {
	if x.IsInt() && y.IsInt() {
		return x.Cmp(y) == 0
	}
	tolerance := new(big.Rat).Abs(x)
	if e.largestTerm.Cmp(tolerance) > 0 {
		tolerance.Set(e.largestTerm)
	}
	tolerance.Mul(tolerance, big.NewRat(1, 1e12))
	difference := new(big.Rat).Sub(x, y)
	return difference.Abs(difference).Cmp(tolerance) <= 0
}

// untyped is a value from a URL, which is a number, a boolean or text as needed.
type untyped string

// like gives an untyped v the type of other, if it can have it.
func like(v, other any) any {
	text, ok := v.(untyped)
	if !ok {
		return v
	}
	_, otherIsText := other.(string)
	if n, ok := value.ParseNumber(string(text)); ok && !otherIsText {
		return n
	}
	if _, otherIsBool := other.(bool); otherIsBool && (text == "true" || text == "false") {
		return text == "true"
	}
	return string(text)
}
