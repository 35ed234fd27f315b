package repair

import (
	"regexp"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
)

var unboundLocal = regexp.MustCompile(`UnboundLocalError: .*?variable '(\w+)'`)

// unsetVariable mends a variable that is declared in a way that its use does not allow.
func unsetVariable(c *crashContext) []fix {
	if c.says("Assignment to constant variable") {
		return each(c.near("assignment_expression", "augmented_assignment_expression", "update_expression"), reassignedConstant)
	}
	name := c.quoted(unboundLocal)
	uses := keep(c.near("identifier"), func(n node) bool { return n.Text() == name && code.IsVariable(n) })
	if len(uses) == 0 {
		return nil
	}
	use := uses[0]
	first := use.Declaration().Name
	if isWritten(use) && first == use && use.File().Root().Lookup(name).Exists() {
		return always("Declare `"+name+"` global.", "The function means to change the module's `"+name+"`.", func(p *edit.Patch) {
			p.Before(firstStatement(use.Function()), "global "+name)
		})
	}
	loop, q := first.Ancestor(code.Loops...), searchOf(c, c.Trace(use))
	if !use.Function().Contains(loop) || loop.Contains(use) || !q.isSubject(c) {
		return nil
	}
	return attempt(q.summary(c), q.assumption(), func(p *edit.Patch) bool {
		refuse := c.writer(p).Lines(use, q.refusal(c))
		p.Before(loop, name+" = None")
		p.After(loop, edit.StyleOf(use).If(name+" is None", refuse...)...)
		return len(refuse) > 0
	})
}

func reassignedConstant(assignment node) []fix {
	name := assignment.Child(0)
	declaration := code.Binder(name.Declaration().Name).Parent()
	if !declaration.HasToken("const") {
		return nil
	}
	return always("Declare "+brief(name)+" with `let`.", "It is meant to change.", func(p *edit.Patch) {
		p.Splice(name.File(), declaration.Start(), declaration.Start()+len("const"), "let")
	})
}

// firstStatement is the first in a Python function, after its docstring.
func firstStatement(fn node) node {
	first := fn.Field("body").Child(0)
	if first.Is("expression_statement") && first.Child(0).IsString() {
		return code.Next(first)
	}
	return first
}
