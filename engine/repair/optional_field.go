package repair

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/scenario"
)

const secretWords = "password passwd secret token hash salt signature"

// optionalField mends the use of a field that some records lack, where the app shows what its absence means.
func optionalField(c *crashContext) []fix {
	return each(slices.Concat(c.absent(), c.missedKeys()), func(value node) []fix {
		origin := c.Trace(value)
		f := field{c, origin.Key, slices.Contains(c.missedKeys(), value), siblings(c, origin)}
		_, inBody := c.BodyPath(value)
		// A column of a Python row has no name but its variable's.
		if column := origin.Kind == flow.Position || origin.Kind == flow.Element; column && code.IsPython(value) && !f.raises {
			f.key = value.Text()
		} else if origin.Kind != flow.Field || inBody || !mayBeLeftOut(c, origin, f.shape(value)) {
			return nil
		}
		seen := "A record has no `" + f.key + "`, which " + value.Location() + " needs."
		if other := otherName(f.records, f.key); other != "" {
			return ask(seen+" It has `"+other+"`, which the others do not.", "Is that the same thing under another name?")
		}
		if decidesSelection(c, value) {
			return ask(seen+" The field decides what is shown or allowed.", "Should a record without it pass that test, or fail it?")
		}
		if fixes := f.mend(value); len(fixes) > 0 {
			return fixes
		}
		return ask(seen+" Nothing in the app gives it a default.", "What should stand in for it, or should the record be corrected?")
	})
}

func (f field) mend(value node) []fix {
	if fixes := slices.Concat(f.sortLast(value), f.adjustment(value)); len(fixes) > 0 {
		return fixes
	}
	empty := f.emptyValue(value)
	if empty == "" {
		return attempt(
			"Give null for what depends on `"+f.key+"` when a record has none.",
			"`"+f.key+"` is optional, and callers accept null.",
			func(p *edit.Patch) bool {
				return f.mendAll(p, value, f.orNull)
			},
		)
	}
	return attempt(
		"Use "+empty+" when a record has no `"+f.key+"`.",
		"`"+f.key+"` is optional, and its absence means "+empty+".",
		func(p *edit.Patch) bool {
			return f.mendAll(p, value, func(p *edit.Patch, use node) bool { return f.orEmpty(p, use, empty) })
		},
	)
}

// sortLast has a JavaScript comparison put the records without the field after the others.
func (f field) sortLast(value node) []fix {
	fn := value.Function()
	a, b, order := code.Param(fn, 0), code.Param(fn, 1), code.First(fn.Returns()...)
	if !code.IsCall(code.CallTaking(fn), "sort", "toSorted") || !code.IsVariable(a) || !code.IsVariable(b) || len(fn.Returns()) != 1 ||
		!code.IsPlain(value) {
		return nil
	}
	path := value.Text()[len(value.ChainRoot().Text()):]
	return attempt("Sort the records that have no `"+f.key+"` last.", "`"+f.key+"` is optional.", func(p *edit.Patch) bool {
		first, second := a.Text()+path+" == null", b.Text()+path+" == null"
		p.Loosen(order, first+" || "+second+" ? Number("+first+") - Number("+second+") : ", "")
		return path != "" && order.Contains(value)
	})
}

// mayBeLeftOut rules out settings, secrets, wiring, and a name that no record has while another field could be meant.
func mayBeLeftOut(c *crashContext, origin flow.Origin, shape flow.Shape) bool {
	if code.HasWord(origin.Key, secretWords) {
		return false
	}
	if isOptionalAttribute(origin) {
		return true
	}
	if code.Named(origin.Owner, "env", "environ", "this", "self", "req", "request", "res", "app", "ctx") {
		return false
	}
	if pkg, _ := c.Project.Origin(origin.Owner); pkg != "" || c.Project.Resolve(origin.Owner).Is("program", "module") {
		return false
	}
	// A field of a list is a list that was taken for a record.
	records := c.Records(origin.Owner)
	if slices.ContainsFunc(records, func(record node) bool { return record.Is(code.Lists...) }) {
		return false
	}
	noneCouldBeMeant := shape == flow.List && all(records, func(record node) bool {
		return all(record.Children(), func(entry node) bool {
			return code.Value(entry).IsString() || code.Value(entry).Is(code.Numbers...) || code.Value(entry).Is("true", "false")
		})
	})
	return len(records) == 0 && (isNamedElsewhere(c, origin) || len(siblings(c, origin)) > 0) || len(records) > 0 && noneCouldBeMeant ||
		len(c.Samples(origin.Key)) > 0 || c.Fallback(origin.Key) != "" || isDeclaredField(c, origin.Key)
}

// isNamedElsewhere says whether a field's name stands anywhere but where it is read: in a table, a model or a write.
func isNamedElsewhere(c *crashContext, origin flow.Origin) bool {
	for n := range c.All("string", "template_string", "assignment", "public_field_definition") {
		named := code.First(n.Field("left"), n.Field("name"), n).Text()
		if !code.Scope(origin.Node).Contains(n) && slices.Contains(identifier.FindAllString(named, -1), origin.Key) ||
			strings.Contains(named, " "+origin.Key) {
			return true
		}
	}
	return len(c.Project.SchemaFiles()) > 0
}

var optionalData = regexp.MustCompile(`^(typing\.)?Optional\[(?i:str|int|float|list|dict|date)|^(?i:str|int|float|list|dict|date).* \| None$`)

// isOptionalAttribute says whether a Python class declares this attribute of self as data that may be None.
func isOptionalAttribute(origin flow.Origin) bool {
	for declaration := range origin.Owner.Ancestor("class_definition").FindOwn("assignment") {
		if declaration.Field("left").Text() == origin.Key && code.Named(origin.Owner, "self") {
			return optionalData.MatchString(declaration.Field("type").Text())
		}
	}
	return false
}

func isDeclaredField(c *crashContext, key string) bool {
	for n := range c.All("property_signature", "shorthand_property_identifier") {
		if code.First(n.Field("name"), n).Text() == key {
			return true
		}
	}
	return false
}

// field is an optional field under repair.
type field struct {
	*crashContext
	key string
	// raises says that reading it is what fails, as with Python's KeyError.
	raises bool
	// records are those among which it is read, as far as the project shows them.
	records []record
}

// mendAll mends a use, and the other uses of the same field in its function that would fail next.
func (f field) mendAll(p *edit.Patch, value node, mend func(*edit.Patch, node) bool) bool {
	scope := code.Scope(value)
	for other := range scope.Find(value.Kind()) {
		same := other.Text() == value.Text()
		used := f.raises || code.AccessOn(other).Exists() || flow.ShapeOfUse(other) != 0
		if other != value && same && used && !isChecked(other) && !code.Binder(other).Exists() && !isWritten(other) && mend(&edit.Patch{}, other) {
			mend(p, other)
		}
	}
	return mend(p, value)
}

func isWritten(n node) bool {
	return n.FieldName() == "left" && n.Parent().Is("assignment", "assignment_expression", "augmented_assignment", "augmented_assignment_expression")
}

func (f field) shape(value node) flow.Shape {
	holders := []node{value}
	if f.raises {
		holders = f.Holders(value)
	}
	measured := false
	for _, holder := range holders {
		if shape := flow.ShapeOfUse(holder); shape != 0 {
			return shape
		}
		access := code.AccessOn(holder)
		measured = measured || code.Sized(code.First(access, code.CallTaking(holder))).Exists() ||
			code.Named(
				access,
				"includes",
				"slice",
				"indexOf",
				"concat",
			) || code.Outer(holder).Parent().HasToken("in") || code.Index(access).Is("slice")
	}
	for _, sample := range f.Samples(f.key) {
		shape := flow.ShapeOfLiteral(sample)
		if shape != 0 && (measured || shape == flow.Text && f.nulling(nil).computation(value) == value && isInText(value)) {
			return shape
		}
	}
	if measured && f.someRecord(func(value string) bool { return kindOf(value) == "[" }) {
		return flow.List
	}
	return 0
}

func (f field) someRecord(holds func(value string) bool) bool {
	return slices.ContainsFunc(f.records, func(r record) bool { return holds(r[f.key]) })
}

// emptyValue is what the app shows the field's absence to mean, or "".
func (f field) emptyValue(value node) string {
	if given := cmp.Or(f.Fallback(f.key), declaredDefault(f.crashContext, f.key)); given != "" {
		return given
	}
	switch shape := f.shape(value); {
	case isSplit(value):
		return "[]"
	case shape == flow.List && isTotalled(f.crashContext, value) && !f.someRecord(func(value string) bool { return value == "[]" }) && !f.wasLeftOut():
		// The total would pass for a whole one.
		return ""
	case shape == flow.List || shape == flow.Object:
		return shape.Empty("")
	case isAdjustment(value) && f.someRecord(func(value string) bool { return value == "0" }):
		return "0"
	}
	return ""
}

// wasLeftOut says whether the record was made by a request that the app took without the field.
func (f field) wasLeftOut() bool {
	return slices.ContainsFunc(
		f.crash.Steps,
		func(step scenario.Step) bool { return step.Send != nil && typeAt(step, []string{f.key}) == jsonAbsent },
	)
}

// isTotalled says whether the members of a list are added up.
func isTotalled(c *crashContext, list node) bool {
	return slices.ContainsFunc(c.Holders(list), func(holder node) bool {
		loop := code.Outer(holder).Parent()
		return code.Named(code.AccessOn(holder), "reduce") || code.IsCall(code.CallTaking(holder), "sum") ||
			loop.Is("for_in_clause") && code.IsCall(code.CallTaking(loop.Parent()), "sum") ||
			loop.Is(code.Loops...) && code.Has(loop, "augmented_assignment", "augmented_assignment_expression")
	})
}

// isAdjustment says whether an amount is added to, or taken from, another of the same record.
func isAdjustment(amount node) bool {
	term := code.Outer(amount)
	return term.FieldName() == "right" && slices.Contains([]string{"+", "-"}, code.Operator(term.Parent())) && !isInText(amount) &&
		code.Mentions(term.Parent().Field("left"), amount.ChainRoot().Text())
}

// adjustment mends price - order.coupon.amount, where other records state that they have no coupon.
func (f field) adjustment(value node) []fix {
	amount := code.AccessOn(value)
	statesNone := f.someRecord(isNothing) || f.Fallback(code.Key(amount)) == "0"
	if !isAdjustment(amount) || !statesNone {
		return nil
	}
	return always(
		"Count "+brief(amount)+" as 0 when a record has no `"+f.key+"`.",
		"`"+f.key+"` is optional, and its absence means 0.",
		func(p *edit.Patch) {
			switch {
			case f.raises:
				orElse(p, amount, code.Index(value).Text()+" in "+code.Owner(value).Text(), "0")
			case code.IsPython(value):
				orElse(p, amount, value.Text(), "0")
			default:
				readOptionally(p, amount)
				p.Loosen(amount, "", " ?? 0")
			}
		},
	)
}
