package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
)

// nulling lets "not known" travel from a value to the answer as null. It gives
// up where null would be counted, summed, put into a list or sent as the whole answer.
type nulling struct {
	*crashContext
	patch *edit.Patch
	seen  map[node]bool
}

func (c *crashContext) nulling(p *edit.Patch) nulling { return nulling{c, p, map[node]bool{}} }

var (
	pureCalls = []string{
		"round", "int", "float", "str", "abs", "Number", "String", "Date", "floor", "ceil", "trunc", "parseInt", "parseFloat", "format",
		"strptime", "fromisoformat", "fromtimestamp", "loads", "parse", "Decimal", "URL", "urlparse", "len", "encodeURIComponent", "timedelta",
	}
	equalities = []string{"==", "===", "!=", "!==", "is", "is not"}
)

// computation is the widest expression that means nothing without n.
func (u nulling) computation(n node) node {
	for {
		outer, call := code.Outer(n), code.CallTaking(n)
		switch parent := outer.Parent(); {
		case code.AccessOn(n).Exists(), code.CallOf(n).Exists(), parent.Is("unary_operator"), parent.Is("unary_expression") && !code.IsTested(n):
			n = parent
		case code.Named(call, pureCalls...) && !u.Callee(call).Exists() && !code.Receiver(call).IsString():
			n = call
		case parent.Is(code.Binaries...) && !parent.IsFallback() && !code.IsTested(n) && !isEquality(parent) && !isConcatenation(parent) &&
			code.Operator(parent) != "&&" && code.Operator(parent) != "and":
			n = parent
		default:
			return n
		}
	}
}

func isEquality(n node) bool {
	return n.Is(code.Binaries...) && slices.ContainsFunc(equalities, n.HasToken)
}

// isConcatenation says whether a + has a string among its operands, or a string is added to it next.
func isConcatenation(n node) bool {
	return code.Operator(n) == "+" &&
		(slices.ContainsFunc(concatenated(n), node.IsString) || code.Operator(n.Parent()) == "+" && n.Parent().Field("right").IsString())
}

// optional makes what is computed from a value null when the value is.
func (u nulling) optional(value node) bool {
	style, top := edit.StyleOf(value), u.computation(value)
	switch access := code.AccessOn(value); {
	case isChecked(value) || access.ChildOf("optional_chain").Exists():
		return true
	case top == value && !isInText(value):
		return u.settles(value)
	case !style.Python && access.Exists() && isChain(top, value):
		return u.chainOptionally(access, top)
	case !code.IsPlain(value):
		return false
	case style.Python:
		return u.when(value.Text()+" is not None", value)
	}
	return u.when(value.Text()+" != null", value)
}

// isChain says whether top is value.a.b() and nothing more.
func isChain(top, value node) bool {
	for top.Exists() && top != value.Unwrap() && !top.Is("new_expression") {
		top = code.First(code.Owner(top), top.Callee()).Unwrap()
	}
	return top == value.Unwrap()
}

func isInText(n node) bool {
	parent := code.Outer(n).Parent()
	return parent.Is("template_substitution", "interpolation") || isConcatenation(parent)
}

func (u nulling) chainOptionally(access, top node) bool {
	if top.FieldName() == "left" && !top.Parent().Is(code.Binaries...) || top.Parent().Is("update_expression") {
		return false
	}
	readOptionally(u.patch, access)
	switch parent := code.Outer(top).Parent(); {
	case code.IsTested(top) || isEquality(parent) || parent.IsFallback():
		return true
	case isInText(top):
		u.patch.Loosen(top, "", " ?? "+edit.StyleOf(top).Quote(""))
		return true
	}
	u.patch.Loosen(top, "", " ?? null")
	return u.settles(top)
}

// readOptionally turns a.b and a!.b into a?.b.
func readOptionally(p *edit.Patch, access node) {
	owner := code.Owner(access)
	if owner.Is("non_null_expression") {
		p.Splice(owner.File(), owner.End()-1, owner.End(), "")
	}
	if property := code.Property(access); property.Exists() {
		p.Splice(access.File(), property.Start()-1, property.Start()-1, "?")
	} else {
		p.Wrap(owner, "", "?.")
	}
}

// when computes from n only if a condition holds, and gives null otherwise.
func (u nulling) when(condition string, n node) bool {
	top := u.computation(n)
	if !code.Outer(top).Parent().Is("parenthesized_expression") && code.IsAwaited(top) {
		top = code.Outer(top)
	}
	style := edit.StyleOf(top)
	otherwise := style.Null
	if isInText(top) {
		otherwise = style.QuoteAt(top, "")
	}
	and := style.ByLanguage(" && ", " and ")
	switch parent := code.Outer(top).Parent(); {
	case parent.ChildOf("format_specifier").Exists():
		return u.when(condition, parent.Parent())
	case code.IsTested(top) && code.Condition(parent).Exists():
		u.patch.Wrap(top, condition+and, "")
		return true
	case code.IsTested(top):
		u.patch.Loosen(top, condition+and, "")
		return true
	case style.Python:
		u.patch.Loosen(top, "", " if "+condition+" else "+otherwise)
	default:
		u.patch.Loosen(top, condition+" ? ", " : "+otherwise)
	}
	return isInText(top) || u.settles(top)
}

// settles says whether null can stand where n does, and makes its further uses ready for that.
func (u nulling) settles(n node) bool {
	if u.seen[n] {
		return true
	}
	u.seen[n] = true
	outer, target := code.Outer(n), code.Target(n)
	switch parent := outer.Parent(); {
	case code.IsTested(n) || isEquality(parent) || parent.IsFallback():
		return true
	case n.Is("shorthand_property_identifier"), parent.Is("pair", "keyword_argument") && outer.FieldName() == "value":
		entry := parent
		if n.Is("shorthand_property_identifier") {
			entry = n
		}
		u.allowNullIn(entry)
		return !u.isReckonedWith(entry) && (!entry.Is("keyword_argument") || !slices.Contains([]string{"key", "default"}, code.Key(entry)))
	case parent.Is("array", "list", "tuple"):
		return u.isOutput(parent)
	case parent.Is(code.Choices...):
		return u.settles(parent)
	case target.Is(code.Accesses...):
		return true
	case code.IsVariable(target):
		if outer.Is("non_null_expression") {
			u.patch.Splice(outer.File(), outer.End()-1, outer.End(), "")
		}
		allowNull(u.patch, parent.Field("type"))
		return all(code.Reads(target), func(read node) bool { return read.Start() < n.End() || u.optional(read) })
	case code.IsResult(n):
		return u.settlesResult(n.Function())
	}
	return false
}

func (u nulling) settlesResult(fn node) bool {
	allowNull(u.patch, fn.Field("return_type"))
	references := u.References(fn)
	if code.CallTaking(fn).Exists() {
		references = []node{fn}
	}
	return len(references) > 0 && !u.IsRoute(fn) && all(references, func(reference node) bool {
		return code.CallOf(reference).Exists() && u.optional(code.CallOf(reference))
	})
}

// isOutput says whether a list goes to the answer without its members being worked on.
func (u nulling) isOutput(list node) bool {
	return all(u.Holders(list), func(holder node) bool {
		parent, call := code.Outer(holder).Parent(), code.CallTaking(holder)
		return parent.Is("pair", "object", "keyword_argument") || code.IsResult(holder) || code.IsVariable(code.Target(holder)) ||
			len(reply.Payload(call)) > 0 || code.Sized(code.First(call, parent)).Exists()
	})
}

// isReckonedWith says whether later code does arithmetic on the field that an entry sets.
func (u nulling) isReckonedWith(entry node) bool {
	return slices.ContainsFunc(u.InReach(code.Accesses...), func(access node) bool {
		parent := code.Outer(access).Parent()
		return code.Key(access) == code.Key(entry) && access.Start() > entry.End() && !isConcatenation(parent) &&
			slices.Contains([]string{"+", "-", "*", "/", "+=", "-="}, code.Operator(parent))
	})
}

// allowNullIn widens the declared type of the field that an entry sets.
func (u nulling) allowNullIn(entry node) {
	var annotations []node
	for n := entry; n.Exists() && n.File().IsTypeScript(); n = n.Parent() {
		annotations = append(annotations, n.Field("return_type"), n.Field("type"))
	}
	for _, annotation := range slices.Clone(annotations) {
		for name := range annotation.Find("type_identifier") {
			for declaration := range u.All("interface_declaration", "type_alias_declaration") {
				if declaration.Field("name").Text() == name.Text() {
					annotations = append(annotations, declaration)
				}
			}
		}
	}
	for _, annotation := range annotations {
		for signature := range annotation.Find("property_signature") {
			if signature.Field("name").Text() == code.Key(entry) {
				allowNull(u.patch, signature.Field("type"))
			}
		}
	}
}

// allowNull widens a TypeScript annotation, inside its Promise if it has one.
func allowNull(p *edit.Patch, annotation node) {
	declared := annotation.Child(0)
	if declared.Field("name").Text() == "Promise" {
		declared = declared.Field("type_arguments").Child(0)
	}
	if declared.File().IsTypeScript() && !code.HasWord(declared.Text(), "null any unknown") {
		p.Wrap(declared, "", " | null")
	}
}

func all(nodes []node, holds func(node) bool) bool {
	return !slices.ContainsFunc(nodes, func(n node) bool { return !holds(n) })
}
