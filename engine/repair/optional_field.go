package repair

import (
	"regexp"
	"slices"

	"reprobe/engine/prose"
	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

const (
	// adjustments are amounts of which "not recorded" means none. A price or a weight is no such thing.
	adjustments = "discount coupon promo promotion voucher rebate surcharge fee tip bonus extra adjustment markup penalty refund refunded deduction reserved overtime " +
		"view like vote upvote downvote click download visit hit play retry attempt"
	secretWords = "password passwd secret token hash salt signature"
)

// optionalField mends the use of a field that some records lack.
func optionalField(s *scene) []fix {
	return each(slices.Concat(s.absent(), s.missedKeys()), func(value node) []fix {
		origin := s.Trace(value)
		f := field{s, origin.Key, slices.Contains(s.missedKeys(), value)}
		// A column of a Python row has no name but its variable's.
		if column := origin.Kind == flow.Position || origin.Kind == flow.Element; column && code.IsPython(value) && !f.raises {
			f.key = value.Text()
		} else if origin.Kind != flow.Field || !s.mayBeLeftOut(origin, f.shape(value)) {
			return nil
		}
		if fixes := f.adjustment(value); len(fixes) > 0 {
			return fixes
		}
		empty := f.emptyValue(value)
		asNull := attempt("Give null for what depends on `"+f.key+"` when a record has none.", "`"+f.key+"` is optional, and callers accept null.", func(p *edit.Patch) bool {
			return f.mendAll(p, value, f.orNull)
		})
		if empty == "" || len(asNull) > 0 && f.readsBetterAsNull(value) {
			return asNull
		}
		meaning := empty
		if isSplit(value) {
			meaning = "[]"
		}
		return attempt("Use "+meaning+" when a record has no `"+f.key+"`.", "`"+f.key+"` is optional, and its absence means "+meaning+".", func(p *edit.Patch) bool {
			return f.mendAll(p, value, func(p *edit.Patch, use node) bool { return f.orEmpty(p, use, empty) })
		})
	})
}

// mayBeLeftOut rules out settings, secrets, wiring, and a name that no record has while another field could be meant.
func (s *scene) mayBeLeftOut(origin flow.Origin, shape flow.Shape) bool {
	if code.HasWord(origin.Key, secretWords) {
		return false
	}
	if isOptionalAttribute(origin) {
		return true
	}
	if code.Named(origin.Owner, "env", "environ", "this", "self", "req", "request", "res", "app", "ctx") {
		return false
	}
	if pkg, _ := s.Project.Origin(origin.Owner); pkg != "" || s.Project.Resolve(origin.Owner).Is("program", "module") {
		return false
	}
	// A field of a list is a list that was taken for a record.
	records := s.Records(origin.Owner)
	if slices.ContainsFunc(records, func(record node) bool { return record.Is(code.Lists...) }) {
		return false
	}
	noneCouldBeMeant := shape == flow.List && all(records, func(record node) bool {
		return all(record.Children(), func(entry node) bool {
			return code.Value(entry).IsString() || code.Value(entry).Is(code.Numbers...) || code.Value(entry).Is("true", "false")
		})
	})
	return len(records) == 0 || noneCouldBeMeant || len(s.Samples(origin.Key)) > 0 || s.Fallback(origin.Key) != "" || s.isDeclaredField(origin.Key)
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

func (s *scene) isDeclaredField(key string) bool {
	for n := range s.All("property_signature", "shorthand_property_identifier") {
		if code.First(n.Field("name"), n).Text() == key {
			return true
		}
	}
	return false
}

// field is an optional field under repair.
type field struct {
	*scene
	key string
	// raises says that reading it is what fails, as with Python's KeyError.
	raises bool
}

// mendAll mends a use, and the other uses of the same field in its function that would fail next.
func (f field) mendAll(p *edit.Patch, value node, mend func(*edit.Patch, node) bool) bool {
	scope := code.Scope(value)
	compares := code.IsCall(code.CallTaking(scope), "sort", "toSorted")
	for other := range scope.Find(value.Kind()) {
		same := other.Text() == value.Text() || compares && code.Key(other) == f.key
		used := f.raises || compares || code.AccessOn(other).Exists() || flow.ShapeOfUse(other) != 0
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
			code.Named(access, "includes", "slice", "indexOf", "concat") || code.Outer(holder).Parent().HasToken("in") || code.Index(access).Is("slice")
	}
	for _, sample := range f.Samples(f.key) {
		if shape := flow.ShapeOfLiteral(sample); shape != 0 && (measured || shape == flow.Text && f.nulling(nil).computation(value) == value && isInText(value)) {
			return shape
		}
	}
	if measured && code.HasWord(f.key, "name title text description summary body note bio comment content") && prose.Singular(f.key) == f.key {
		return flow.Text
	} else if measured {
		return flow.List
	}
	return 0
}

// emptyValue is what the field's absence evidently means, or "".
func (f field) emptyValue(value node) string {
	if fallback := f.Fallback(f.key); fallback != "" {
		return fallback
	}
	if shape := f.shape(value); shape != 0 {
		return shape.Empty(edit.StyleOf(value).QuoteAt(value, ""))
	}
	if code.HasWord(f.key, adjustments) && !code.AccessOn(value).Exists() && (!f.raises || !f.nulling(&edit.Patch{}).settles(value)) {
		return "0"
	}
	return ""
}

// adjustment mends price - order.coupon.amount, where no coupon means nothing off.
func (f field) adjustment(value node) []fix {
	amount := code.AccessOn(value)
	reckoned := code.Outer(amount).Parent().Is("binary_expression", "binary_operator", "augmented_assignment", "augmented_assignment_expression")
	if !reckoned || isInText(amount) || !code.HasWord(f.key+" "+code.Key(amount), adjustments) || code.HasWord(code.Key(amount), "factor multiplier") {
		return nil
	}
	return always("Count "+brief(amount)+" as 0 when a record has no `"+f.key+"`.", "`"+f.key+"` is optional, and its absence means 0.", func(p *edit.Patch) {
		switch {
		case f.raises:
			orElse(p, amount, code.Index(value).Text()+" in "+code.Owner(value).Text(), "0")
		case code.IsPython(value):
			orElse(p, amount, value.Text(), "0")
		default:
			readOptionally(p, amount)
			p.Loosen(amount, "", " ?? 0")
		}
	})
}

// readsBetterAsNull prefers null to an empty text in the answer, where it would be made-up data.
func (f field) readsBetterAsNull(value node) bool {
	top := f.nulling(nil).computation(value)
	unseen := code.IsPython(value) && (code.IsTested(top) || isEquality(top.Parent()) || isInText(top))
	return f.shape(value) == flow.Text && f.Fallback(f.key) == "" && !code.Sized(top).Exists() && !isSplit(value) && !unseen
}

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
	case isSummed(u.computation(value)) && !code.HasWord(f.key, "at on date time start end finished closed due returned"):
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
