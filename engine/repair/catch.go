package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
)

// catchAround refuses the request when one call fails. The try holds that call
// and nothing else that could fail for reasons of its own. The class is what Python catches.
func catchAround(c *crashContext, p *edit.Patch, call node, class string, refusal reply.Refusal, noun string) bool {
	at := outsideIterators(call)
	statement, style := code.Statement(at), edit.StyleOf(call)
	refuse := c.writer(p).Refuse(at, refusal)
	if len(refuse) == 0 {
		return false
	}
	opening, closing := []string{"try {"}, slices.Concat([]string{"} catch {"}, edit.Nested(refuse), []string{"}"})
	if style.Python {
		opening, closing = []string{"try:"}, append([]string{"except " + class + ":"}, edit.Nested(refuse)...)
	}
	binder := statement.Child(0)
	movable := code.VisibleAt(call, statement) && !code.IsConditional(call, statement)
	alone := failsAlone(c, call, statement)
	switch simple := statement.Is("expression_statement", "return_statement"); {
	case style.Python && simple && (alone && (code.Assigned(binder).Exists() || statement.Child(0) == code.Outer(call)) || !movable):
		p.Nest(statement, opening, closing)
	case statement.Is("lexical_declaration") && len(statement.Children()) == 1 && code.IsVariable(binder.Field("name")) && (alone || !movable):
		name := binder.Field("name")
		declared := name.Text() + binder.Field("type").Text()
		p.Splice(statement.File(), statement.Start(), binder.Field("value").Start(), name.Text()+" = ")
		p.Nest(statement, append([]string{"let " + declared + style.Semicolon}, opening...), closing)
	case movable:
		name, whole := code.FreeName(statement, code.Words(noun)...), code.Outer(call)
		if !style.Python {
			opening = append([]string{"let " + name + style.Semicolon}, opening...)
		}
		p.Replace(whole, name)
		p.Before(statement, slices.Concat(opening, []string{"\t" + name + " = " + whole.Text() + style.Semicolon}, closing)...)
	default:
		return false
	}
	return true
}

// failsAlone says whether the other calls in some code are ones that do not fail for reasons of their own.
func failsAlone(c *crashContext, call, within node) bool {
	return all(slices.Collect(within.Find(code.Calls...)), func(other node) bool {
		return call.Contains(other) ||
			!c.Callee(other).Exists() &&
				(code.Named(other, pureCalls...) || code.Named(other, "min", "max", "get", "split", "strip", "date", "replace", "map"))
	})
}
