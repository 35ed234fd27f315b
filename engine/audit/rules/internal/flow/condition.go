package flow

import (
	"slices"

	"reprobe/engine/source/syntax"
)

// Condition is a test that must come out as Holds for some code to run.
type Condition struct {
	Test  syntax.Node
	Holds bool
}

// Conditions lists what decides whether a node runs, up to the node top or else
// the whole file: the branches that it lies in, and the returns ahead of it.
// Those that production always meets are left out.
func (c *Code) Conditions(n, top syntax.Node) []Condition {
	var found []Condition
	for at := n; at.Exists() && at != top; at = at.Parent() {
		switch field, parent := at.FieldName(), at.Parent(); {
		case field == "consequence", field == "alternative":
			found = append(found, Condition{parent.Field("condition"), field == "consequence"})
		case field == "right" && (parent.HasToken("&&") || parent.IsFallback()):
			found = append(found, Condition{parent.Field("left"), parent.HasToken("&&")})
		case at.Is("switch_case", "switch_default", "catch_clause"):
			found = append(found, Condition{at, true})
		case parent.Is("statement_block"):
			found = append(found, returnsAhead(at)...)
		}
	}
	return slices.DeleteFunc(found, func(condition Condition) bool {
		known := c.InProduction(condition.Test)
		return known != 0 && known > 0 == condition.Holds
	})
}

func returnsAhead(statement syntax.Node) (found []Condition) {
	for earlier := range statement.Parent().Each() {
		if earlier == statement {
			break
		}
		if !earlier.Is("if_statement") {
			continue
		}
		switch branch := earlier.Field("consequence"); {
		case branch.Is("return_statement"), branch.ChildOf("return_statement", "throw_statement").Exists(), branch.Is("throw_statement"):
			found = append(found, Condition{earlier.Field("condition"), false})
		case Any(earlier.FindOwn("return_statement"), syntax.Node.Exists):
			// The statement as a whole stands for a test that nothing can work out.
			found = append(found, Condition{earlier, false})
		}
	}
	return found
}

// InProduction is 1 for a condition that holds in production, -1 for one that does not, and otherwise 0.
func (c *Code) InProduction(condition syntax.Node) int { return c.inProduction(condition, 0) }

// ProductionValue is Value, through each branch that the app's mode chooses.
func (c *Code) ProductionValue(n syntax.Node) syntax.Node {
	n = c.Value(n)
	for i := 0; i < maxValueDepth && n.Is("ternary_expression"); i++ {
		switch c.InProduction(n.Field("condition")) {
		case 1:
			n = c.Value(n.Field("consequence"))
		case -1:
			n = c.Value(n.Field("alternative"))
		}
	}
	return n
}

// Setting is an option's value in production, and none where it is not set.
// known is false when the options, or something spread into them, cannot be followed.
func (c *Code) Setting(options syntax.Node, name string) (value syntax.Node, known bool) {
	return c.setting(options, name, maxValueDepth/2)
}

func (c *Code) setting(options syntax.Node, name string, depth int) (syntax.Node, bool) {
	options = c.ProductionValue(options)
	if !options.Is("object") || depth == 0 {
		return syntax.Node{}, !options.Exists() || options.Is("undefined", "true", "false") || c.InProduction(options) < 0
	}
	for _, entry := range slices.Backward(options.Children()) {
		if entry.Is("spread_element") {
			if value, known := c.setting(entry.Child(0), name, depth-1); value.Exists() || !known {
				return value, known
			}
		} else if entry.Key()+entry.Field("key").Key()+entry.Field("name").Key() == name {
			return c.ProductionValue(options.Property(name)), true
		}
	}
	return syntax.Node{}, true
}
