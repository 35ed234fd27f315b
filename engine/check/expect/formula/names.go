package formula

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"reprobe/engine/value"
)

// missing is a name or field that is not there, which ?? may stand in for.
type missing struct{ error }

// captures is a place that no name stands for.
const captures = "{{}}"

// placeOf gives the first place that has the name, or "". Where that would be the
// very value being checked, the request's value of the same name is the one meant.
func (e *evaluation) placeOf(name string) string {
	first := e.firstWith(name, "item", captures, "query", "body", "params", "sent")
	if path, inAnswer := e.pathOf(first); inAnswer && value.Field(path, name) == e.checked {
		return cmp.Or(e.firstWith(name, "query", "params", "sent"), first)
	}
	return first
}

func (e *evaluation) firstWith(name string, places ...string) string {
	for _, place := range places {
		object, _ := e.place(place).(map[string]any)
		if _, has := object[name]; has {
			return place
		}
	}
	return ""
}

func (e *evaluation) lookUp(name string) (any, error) {
	if object, found := e.place(e.placeOf(name)).(map[string]any); found {
		return object[name], nil
	}
	if whole := e.place(name); whole != nil || name == "null" {
		return whole, nil
	}
	if e.scope.Captured != nil {
		return nil, missing{fmt.Errorf("%s was not captured, and is in neither the request nor the answer", name)}
	}
	return nil, missing{fmt.Errorf("%s is in neither the query nor the answer", name)}
}

// place gives what query, params, sent, body or item stands for, and nil for any other name.
func (e *evaluation) place(name string) any {
	switch name {
	case "body":
		return e.scope.Body
	case "item":
		return e.scope.Item
	case captures:
		return e.captured()
	case "sent":
		if e.scope.SentForm == nil {
			return e.scope.Sent
		}
		form := map[string]any{}
		for key, field := range e.scope.SentForm {
			if form[key] = field; value.Type(field) == "string" {
				form[key] = untyped(field.(string))
			}
		}
		return form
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

// captured makes an object of each actor's values, so that user.email reads as it is written.
func (e *evaluation) captured() map[string]any {
	values := map[string]any{}
	maps.Copy(values, e.scope.Captured)
	for name, v := range e.scope.Captured {
		actor, field, dotted := strings.Cut(name, ".")
		if _, taken := e.scope.Captured[actor]; dotted && !taken {
			if values[actor] == nil {
				values[actor] = map[string]any{}
			}
			values[actor].(map[string]any)[field] = v
		}
	}
	return values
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

// isChecked says that node is only another way to write the value being checked.
func (e *evaluation) isChecked(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.BinaryNode:
		return n.Operator == "??" && e.isChecked(n.Left)
	case *ast.CallNode:
		return n.Callee.String() == "number" && e.isChecked(n.Arguments[0])
	case *ast.BuiltinNode:
		return n.Name == "string" && e.isChecked(n.Arguments[0])
	}
	path, inAnswer := e.locate(node)
	return inAnswer && path == e.checked
}

// locate gives the dotted path of a name or field, if it is one of the answer.
func (e *evaluation) locate(node ast.Node) (path string, inAnswer bool) {
	switch n := node.(type) {
	case *ast.ChainNode:
		return e.locate(n.Node)
	case *ast.IdentifierNode:
		place := e.placeOf(n.Value)
		if place == "" {
			return e.pathOf(n.Value)
		}
		path, inAnswer = e.pathOf(place)
		return value.Field(path, n.Value), inAnswer
	case *ast.MemberNode:
		path, inAnswer = e.locate(n.Node)
		switch key := n.Property.(type) {
		case *ast.StringNode:
			return value.Field(path, key.Value), inAnswer
		case *ast.IntegerNode:
			return value.Item(path, key.Value), inAnswer
		}
	}
	return "", false
}

func (e *evaluation) pathOf(place string) (path string, inAnswer bool) {
	if place == "item" {
		return e.scope.ItemPath, e.scope.Item != nil
	}
	return "", place == "body"
}
