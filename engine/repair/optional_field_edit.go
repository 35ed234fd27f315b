package repair

import (
	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
)

// isSplit says whether a text is made into a list, rather than one part of it taken.
func isSplit(value node) bool {
	call := code.CallOf(code.AccessOn(value))
	return code.IsCall(call, "split") && !code.Index(code.AccessOn(call)).Exists()
}

var mutators = []string{"push", "unshift", "append", "extend", "add", "set", "insert", "update"}

func (f field) orEmpty(p *edit.Patch, value node, empty string) bool {
	access := code.AccessOn(value)
	changed := code.Named(access, mutators...) && code.CallOf(access).Exists() || isWritten(access)
	switch python := code.IsPython(value); {
	case isWritten(value):
		return false
	case changed && f.raises:
		p.Splice(value.File(), code.Owner(value).End(), value.End(), ".setdefault("+code.Index(value).Text()+", "+empty+")")
	case changed && (python || !value.Is(code.Accesses...)):
		return false
	case changed:
		assignEmpty(p, value, empty)
	case value.Is("object_pattern"):
		p.Wrap(value, "", " = "+empty)
	case isSplit(value) && f.raises:
		// Splitting an empty text gives one empty item, not none.
		orElse(p, code.CallOf(access), code.Index(value).Text()+" in "+code.Owner(value).Text(), "[]")
	case isSplit(value) && python:
		orElse(p, code.CallOf(access), value.Text(), "[]")
	case f.raises:
		readWithDefault(p, value, empty)
	case python:
		p.Loosen(value, "", " or "+empty)
	case isSplit(value):
		readOptionally(p, access)
		p.Loosen(code.CallOf(access), "", " ?? []")
	default:
		statement, before := code.Statement(value), ""
		if edit.StyleOf(value).Semicolon == "" && statement.Start() == value.Start() && statement.Is("expression_statement") {
			before = ";"
		}
		if p.Wrap(value, before, ""); value.Is("non_null_expression") {
			p.Splice(value.File(), value.End()-1, value.End(), "")
		}
		p.Loosen(value, "", " ?? "+empty)
	}
	return true
}

// assignEmpty creates the container before something is put into it.
func assignEmpty(p *edit.Patch, container node, empty string) {
	p.Before(code.Statement(container), container.Text()+" ??= "+empty+edit.StyleOf(container).Semicolon)
}

func (f field) orNull(p *edit.Patch, value node) bool {
	u := f.nulling(p)
	switch fn := value.Function(); {
	case isWritten(value):
		return false
	case fn.Is("lambda") && code.IsResult(value) && code.IsCall(code.CallTaking(fn), "sorted", "sort"):
		read := value.Text()
		if f.raises {
			read = code.Owner(value).Text() + ".get(" + code.Index(value).Text() + ")"
		}
		// Records without the field go last.
		last := " is None, "
		if code.CallTaking(fn).Keyword("reverse").Exists() {
			last = " is not None, "
		}
		p.Replace(value, "("+read+last+read+")")
		return true
	case code.Target(value).Is("object_pattern") || value.Is("object_pattern"):
		return false
	case isSummed(u.computation(value)) && !f.someRecord(func(text string) bool {
		return kindOf(text) != "0" && kindOf(text) != "{" && writtenDate.MatchString(text)
	}):
		// Whether an absent amount is zero or unknown is not ours to say.
		return false
	case !f.raises:
		return u.optional(value)
	case u.computation(value) == value && !isInText(value):
		readWithDefault(p, value, "")
		return u.settles(value)
	}
	return u.when(code.Index(value).Text()+" in "+code.Owner(value).Text(), value)
}
