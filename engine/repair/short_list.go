package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
)

// shortList stops a counting loop at the end of the list that it reads.
func shortList(c *crashContext) []fix {
	return each(overruns(c), func(member node) []fix {
		list, bound := code.Owner(member), boundOf(code.Index(member))
		return attempt("Stop at the end of "+brief(list)+".", "The list may be shorter, and the answer then is too.", func(p *edit.Patch) bool {
			test := bound.Parent()
			switch {
			case code.Operator(test) == "<=" && code.Sized(bound).Text() == list.Text():
				p.Splice(test.File(), test.Child(0).End(), bound.Start(), " < ")
			case !c.Project.Resolve(bound).Is(code.Numbers...) || code.Operator(test) == "<=":
				return false
			case code.IsPython(bound):
				p.Wrap(bound, "min(", ", len("+list.Text()+"))")
			default:
				p.Wrap(bound, "Math.min(", ", "+list.Text()+".length)")
			}
			return code.IsPlain(list) && code.VisibleAt(list, code.Statement(bound.Ancestor(append(code.Loops, code.Comprehensions...)...)))
		})
	})
}

// overruns lists the list[i] at the failure whose i a loop counts up.
func overruns(c *crashContext) []node {
	var members []node
	for _, value := range c.absent() {
		members = append(members, c.Trace(value).Node)
	}
	if c.is("IndexError") {
		members = c.pinned(c.near("subscript"))
	}
	return keep(members, func(member node) bool { return boundOf(code.Index(member)).Exists() })
}

// boundOf is the n of `for (let i = 0; i < n; i++)` and `for i in range(n)`.
func boundOf(counter node) node {
	loop := counter.Declaration().Name.Ancestor("for_statement", "for_in_clause")
	if counted := loop.Field("right"); code.IsCall(counted, "range") && len(counted.Arguments()) == 1 && loop.Field("left").Text() == counter.Text() {
		return counted.Argument(0)
	}
	for test := range loop.Field("condition").Find("binary_expression") {
		if test.Child(0).Text() == counter.Text() && slices.Contains([]string{"<", "<="}, code.Operator(test)) {
			return test.Child(1)
		}
	}
	return node{}
}
