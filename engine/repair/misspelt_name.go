package repair

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
	"reprobe/engine/textfile"
)

var missingAttribute = regexp.MustCompile(`has no attribute '(\w+)'`)

const (
	javascriptNames = "Object Array String Number Boolean Math JSON Date Promise Error Map Set Buffer console process parseInt parseFloat encodeURIComponent decodeURIComponent isNaN undefined"
	pythonNames     = "len sum min max sorted round range list dict set tuple str int float enumerate zip next any all abs reversed isinstance print True False None"
	builtinMethods  = "toUpperCase toLowerCase toFixed toString toISOString toLocaleString startsWith endsWith includes indexOf forEach filter find findIndex map flatMap reduce " +
		"slice split join trim replace replaceAll padStart sort reverse concat push some every keys values entries fromEntries stringify parse round floor isArray " +
		"json send status sendStatus sendFile redirect setHeader writeHead localeCompare getTime getFullYear readFileSync existsSync basename extname"
	pythonMethods = "upper lower strip title split join replace startswith endswith append extend items keys values get isoformat strftime dumps loads capitalize args headers"
)

// aliases are the names that one thing goes by, from app to app or language to language.
var aliases = [][]string{
	{"req", "request"},
	{"res", "response", "reply"},
	{"err", "error", "e", "exc"},
	{"ctx", "context", "c"},
	{
		"None",
		"null",
	},
	{"contains", "includes"},
	{"push", "append"},
	{"toUpperCase", "upper"},
	{"toLowerCase", "lower"},
	{"trim", "strip"},
	{"iteritems", "items"},
}

// misspeltName mends a variable, method or field whose name is a slip for exactly one other.
func misspeltName(c *crashContext) []fix {
	if use := undefinedUse(c); use.Exists() {
		if use.Text() == "next" && len(code.Binder(reply.Response(use)).Parameters()) == 2 {
			return always(
				"Take `next` as a parameter.",
				"The handler means the framework's `next`.",
				func(p *edit.Patch) { nextOf(p, code.Binder(reply.Response(use))) },
			)
		}
		if fixes := borrowedName(c, use); len(fixes) > 0 {
			return fixes
		}
		return respell(use, use.Text(), visibleNames(use))
	}
	if attribute := c.quoted(missingAttribute); attribute != "" && !c.says("NoneType") {
		return each(keep(c.near("attribute"), func(n node) bool { return code.Key(n) == attribute }), func(access node) []fix {
			if c.says("'dict' object") && isKeyOf(c, code.Owner(access), attribute) {
				return always("Read `"+attribute+"` as a key.", brief(code.Owner(access))+" is always a dict.", func(p *edit.Patch) {
					p.Splice(access.File(), code.Owner(access).End(), access.End(), "["+edit.StyleOf(access).QuoteAt(access, attribute)+"]")
				})
			}
			return respell(code.Property(access), attribute, append(memberNames(c), strings.Fields(pythonMethods)...))
		})
	}
	if callees := notCallable(c); len(callees) > 0 {
		return each(callees, func(callee node) []fix {
			names := append(memberNames(c), strings.Fields(builtinMethods)...)
			if slices.Contains(names, code.Name(callee)) {
				return nil
			}
			if !code.Property(callee).Exists() {
				callee = callee.Declaration().Name
				return respellImport(callee, names)
			}
			return respell(code.Property(callee), code.Name(callee), names)
		})
	}
	return c.each(slices.Concat(c.absent(), c.missedKeys()), misspeltField)
}

// borrowedName mends a name that other functions give to the result of a call, where this one gave it another.
func borrowedName(c *crashContext, use node) []fix {
	var makers, locals []string
	for binder := range c.All("assignment", "variable_declarator") {
		if value := code.Assigned(binder).Unwrap(); code.Target(value).Text() == use.Text() && value.IsCall() {
			makers = append(makers, value.Callee().Text())
		}
	}
	for binder := range use.Function().FindOwn("assignment", "variable_declarator") {
		value := code.Assigned(binder).Unwrap()
		if target := code.Target(value); code.IsVariable(target) && binder.End() < use.Start() && slices.Contains(makers, value.Callee().Text()) {
			locals = append(locals, target.Text())
		}
	}
	if len(locals) != 1 || use.Is("shorthand_property_identifier") {
		return nil
	}
	return always(
		respellSummary(use.Text(), locals[0]),
		"`"+use.Text()+"` is what other functions call the value that is `"+locals[0]+"` here.",
		func(p *edit.Patch) {
			for _, other := range code.Variables(use.Function()) {
				if other.Text() == use.Text() && other.Is("identifier") {
					p.Replace(other, locals[0])
				}
			}
		},
	)
}

func isKeyOf(c *crashContext, record node, key string) bool {
	return slices.ContainsFunc(c.Records(record), func(r node) bool { return r.Property(key).Exists() })
}

// misspeltField takes a field that nothing in the app ever sets for a slip.
func misspeltField(c *crashContext, value node) []fix {
	origin := c.Trace(value)
	unset := c.says("undefined") || c.is("KeyError")
	if !unset || origin.Kind != flow.Field || len(c.Samples(origin.Key)) > 0 || isDeclaredField(c, origin.Key) {
		return nil
	}
	var names []string
	for _, record := range c.Records(origin.Owner) {
		for _, entry := range record.Children() {
			names = append(names, code.Key(entry))
		}
	}
	if code.Named(origin.Owner, "req", "request") {
		names = []string{"query", "params", "headers"}
	}
	if origin.Node.Is("shorthand_property_identifier_pattern") {
		return respellImport(origin.Node, names)
	}
	return respell(code.First(code.Property(origin.Node), code.Index(origin.Node), origin.Node.Argument(0)), origin.Key, names)
}

func visibleNames(use node) []string {
	names := strings.Fields(javascriptNames)
	if code.IsPython(use) {
		names = strings.Fields(pythonNames)
	}
	for _, v := range code.Variables(use.File().Root()) {
		declared := use.Lookup(v.Text()).Name
		if declared == v &&
			(declared.Function() != use.Function() || declared.End() < code.Statement(use).Start() || !code.Assigned(code.Binder(declared)).Exists()) {
			names = append(names, v.Text())
		}
	}
	return names
}

// memberNames are all the names that the app gives to fields, methods and exports.
func memberNames(c *crashContext) []string {
	var names []string
	for n := range c.All("pair", "shorthand_property_identifier", "method_definition", "function_definition", "function_declaration", "assignment", "assignment_expression", "export_statement", "property_signature") {
		declared := code.First(n.Field("declaration").Child(0).Field("name"), n.Field("name"), n.Field("left"))
		if !n.Is("assignment") || !n.Function().Exists() || declared.Is("attribute") {
			names = append(names, code.Key(n), code.Name(declared), n.Field("name").Text())
		}
	}
	return names
}

func respell(at node, wrong string, names []string) []fix {
	right := nearest(wrong, names)
	if right == "" || !at.Exists() {
		return nil
	}
	return always(respellSummary(wrong, right), respellAssumption(wrong, right), func(p *edit.Patch) {
		for n := range code.Scope(at).Find(at.Kind()) {
			if n.Text() != at.Text() || n != at && (n.Declaration().Exists() || n.FieldName() == "key") {
				continue
			}
			if n.Is("shorthand_property_identifier") {
				p.Wrap(n, "", ": "+right)
			} else {
				p.Replace(n, strings.Replace(n.Text(), wrong, right, 1))
			}
		}
	})
}

// respellImport mends the name in `const { name } = ...`, with its uses.
func respellImport(name node, names []string) []fix {
	wrong, right := name.Text(), nearest(name.Text(), names)
	if right == "" || !code.Binder(name).Exists() || !name.Parent().Is("object_pattern", "import_specifier") || name.Lookup(right).Exists() {
		return nil
	}
	return always(respellSummary(wrong, right), respellAssumption(wrong, right), func(p *edit.Patch) {
		for _, n := range append(code.Reads(name), name) {
			if n.Is("shorthand_property_identifier") {
				p.Wrap(n, "", ": "+right)
			} else {
				p.Replace(n, right)
			}
		}
	})
}

func respellSummary(wrong, right string) string { return "Write `" + right + "` for `" + wrong + "`." }

func respellAssumption(wrong, right string) string {
	return "`" + wrong + "` is a slip for `" + right + "`, the only name like it."
}

// nearest is the one name that a slip of the fingers turns into this one, or "".
func nearest(wrong string, names []string) string {
	const shortName, mediumName = 3, 7
	best, bestDistance := "", 3
	if len(wrong) <= mediumName {
		bestDistance = 2
	}
	fold := func(name string) []rune { return []rune(strings.ToLower(strings.ReplaceAll(name, "_", ""))) }
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		distance := textfile.EditDistance(fold(wrong), fold(name))
		alias := slices.ContainsFunc(aliases, func(group []string) bool { return slices.Contains(group, wrong) && slices.Contains(group, name) })
		switch {
		case name == wrong || name == "":
			continue
		case alias:
			distance = 1
		case distance > 0 && (len(wrong) < shortName || !isSlip(wrong, name)):
			continue
		}
		if distance < bestDistance {
			best, bestDistance = name, distance
		} else if distance == bestDistance {
			best = ""
		}
	}
	return best
}

// isSlip is false for names that differ in meaning by a few letters, as minPrice does from maxPrice.
func isSlip(a, b string) bool {
	const telling = "min max first last start end from to in out net old new x y"
	return !code.HasWord(a, telling) || !code.HasWord(b, telling) || slices.ContainsFunc(code.Words(a), func(word string) bool {
		return code.HasWord(word, telling) && code.HasWord(b, word)
	})
}
