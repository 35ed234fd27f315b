package inputs

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Validators and ORMs say much the same in slightly different words: isEmail, email(), EmailField,
// EmailValidator. One table reads them all, whether the words come from source or from the witness.

var ruleAffixes = regexp.MustCompile(`^[iI]s([A-Z_])|(Validator|Field)$`)

func ruleName(word string) string {
	return strings.ToLower(strings.ReplaceAll(ruleAffixes.ReplaceAllString(word, "$1"), "_", ""))
}

// kinds gives the type and format that a word asks for.
var kinds = func() map[string]Shape {
	table := map[string]Shape{}
	add := func(shape Shape, words string) {
		for word := range strings.FieldsSeq(words) {
			table[word] = shape
		}
	}
	add(Shape{Type: String}, "string str text char varchar nvarchar character citext unicode unicodetext textarea constr longtext mediumtext")
	add(Shape{Type: Integer}, "int integer bigint biginteger smallint smallinteger tinyint int4 int8 serial conint toint safeint int32")
	add(Shape{Type: Integer, Min: new(0.0)}, "positiveinteger positivesmallinteger positivebiginteger nonnegativeint")
	add(Shape{Type: Integer, Min: new(1.0)}, "positiveint")
	add(Shape{Type: Number}, "number float double decimal numeric real doubleprecision decimal128 confloat condecimal tofloat money")
	add(Shape{Type: Number, Min: new(-90.0), Max: new(90.0)}, "latitude")
	add(Shape{Type: Number, Min: new(-180.0), Max: new(180.0)}, "longitude")
	add(Shape{Type: Boolean}, "boolean bool toboolean")
	add(Shape{Type: Array}, "array list tuple set conlist")
	add(Shape{Type: Object}, "object dict record json jsonb map plainobject")
	add(Shape{Type: File}, "file uploadfile blob filerequired filestorage")
	add(Shape{Type: File, Format: "image/png"}, "image")
	for format, words := range map[string]string{
		"email": "email emailstr normalizeemail validateemail", "uri": "url uri httpurl anyurl anyhttpurl weburi", "uuid": "uuid guid uuid4 uuidv4",
		"date": "date dateonly pastdate futuredate", "time": "time", "ipv4": "ip ipv4 ipaddress genericipaddress",
		"date-time": "datetime timestamp timestamptz iso8601 isodate datestring rfc3339 todate awaredatetime",
		"object-id": "objectid mongoid", "phone": "phone phonenumber mobilephone e164 tel", "password": "password strongpassword secretstr",
	} {
		add(Shape{Type: String, Format: format}, words)
	}
	for pattern, words := range map[string]string{
		`^[a-zA-Z]+$`: "alpha", `^[a-zA-Z0-9]+$`: "alphanum alphanumeric token alnum", `^[a-z0-9]+(-[a-z0-9]+)*$`: "slug",
		`^[0-9a-f]+$`: "hex hexadecimal", `^#[0-9a-f]{6}$`: "hexcolor", `^[0-9]+$`: "numberstring digit", `^c[a-z0-9]{24}$`: "cuid cuid2",
	} {
		add(Shape{Type: String, Pattern: pattern}, words)
	}
	return table
}()

// applyRule adds what one rule says. Its arguments are plain values, and a map holds options or keywords.
func (f *Field) applyRule(word string, args ...any) {
	name := ruleName(word)
	var first any
	if len(args) > 0 {
		first = args[0]
	}
	if kind, known := kinds[name]; known && first != false {
		f.applyKind(kind)
		if limit := numberOf(first); limit != nil && kind.Type == String && kind.Format == "" {
			f.Max = limit // VARCHAR(80)
		}
	} else if !f.applyLimit(name, args) && !f.applyPresence(name, first) {
		f.applyValues(name, first, args)
	}
	for _, arg := range args {
		if options, ok := arg.(map[string]any); ok && name != "enum" && name != "nativeenum" && name != "default" {
			for _, key := range slices.Sorted(maps.Keys(options)) {
				f.applyOption(key, options[key])
			}
		}
	}
}

// applyOption passes over the options that only share a name with a type.
func (f *Field) applyOption(key string, v any) {
	if _, isKind := kinds[ruleName(key)]; v == nil || isKind && !strings.HasPrefix(key, "is") {
		return
	}
	if key == "length" {
		key = "maxLength" // A column's length is the most that it holds.
	}
	f.applyRule(key, v)
}

func (f *Field) applyKind(kind Shape) {
	if kind.Type != Number || f.Type != Integer {
		f.Type = kind.Type
	}
	f.Format, f.Pattern = cmp.Or(kind.Format, f.Format), cmp.Or(f.Pattern, kind.Pattern)
	f.Min, f.Max = cmp.Or(f.Min, kind.Min), cmp.Or(f.Max, kind.Max)
}

func (f *Field) applyLimit(name string, args []any) bool {
	var numbers []float64
	for _, arg := range flatten(args) {
		if number := numberOf(arg); number != nil {
			numbers = append(numbers, *number)
		}
	}
	switch name {
	case "positive":
		name, numbers = "gt", []float64{0}
	case "negative":
		name, numbers = "lt", []float64{0}
	case "nonnegative":
		name, numbers = "min", []float64{0}
	case "nonempty", "arraynotempty":
		name, numbers = "min", []float64{1}
	}
	if len(numbers) == 0 || f.Format == "date" || f.Format == "date-time" {
		return false
	}
	switch name {
	case "min", "minimum", "gte", "ge", "minlength", "minimumlength", "minvalue", "minitems", "arrayminsize":
		f.Min = &numbers[0]
	case "max", "maximum", "lte", "le", "maxlength", "maxvalue", "maxitems", "arraymaxsize":
		f.Max = &numbers[0]
	case "gt", "greater", "morethan", "more":
		f.Min = new(Inside(numbers[0], f.Type, 1))
	case "lt", "less", "lessthan":
		f.Max = new(Inside(numbers[0], f.Type, -1))
	case "length", "len", "range", "numberrange", "equal":
		f.Min, f.Max = &numbers[0], &numbers[min(1, len(numbers)-1)]
	default:
		return false
	}
	return true
}

func (f *Field) applyPresence(name string, first any) bool {
	on := first != false && !slices.Contains(listOf(plainList(first)), any(false))
	switch name {
	case "required", "exists", "defined", "notnull", "datarequired", "inputrequired", "filerequired":
		if f.Presence = Optional; on {
			f.Presence = Required
		}
	case "notempty":
		f.Presence = cmp.Or(f.Presence, Required)
	case "optional", "nullish", "notrequired", "serverdefault", "defaultfactory", "defaultnow", "defaultrandom", "defaultfn", "$defaultfn":
		if on {
			f.Presence = Optional
		}
	case "allownull", "nullable", "null", "blank":
		// As a method, nullable() only lets null in.
		switch first {
		case false:
			f.Presence = cmp.Or(f.Presence, Required)
		case true:
			f.Presence = Optional
		}
	case "default", "defaultvalue", "loaddefault", "missing":
		f.Presence = Optional
		if t := TypeOf(first); t != "" && t != Object && t != Array && first != "" {
			f.Examples = append(slices.Clip(f.Examples), first)
		}
	default:
		return false
	}
	return true
}

// plainList keeps only the first of a list, as of Mongoose's [false, "message"].
func plainList(v any) any {
	list := listOf(v)
	return list[:min(1, len(list))]
}

func (f *Field) applyValues(name string, first any, args []any) {
	switch name {
	case "enum", "nativeenum", "in", "oneof", "anyof", "choices", "values", "valid", "literal", "equals":
		if name != "valid" && name != "literal" && (name != "enum" || TypeOf(first) != String) {
			args = []any{first}
		}
		if values := allowedValues(name, args); len(values) > 0 {
			f.Enum, f.Type = values, cmp.Or(f.Type, TypeOf(values[0]))
		}
	case "regex", "regexp", "matches", "match", "pattern", "is":
		if texts := textsOf(flatten(args)); len(texts) > 0 {
			f.Pattern, f.Type = texts[0], cmp.Or(f.Type, String)
		}
	case "startswith":
		f.Pattern = cmp.Or(f.Pattern, "^"+regexp.QuoteMeta(textOf(first)))
	case "endswith":
		f.Pattern = cmp.Or(f.Pattern, regexp.QuoteMeta(textOf(first))+"$")
	case "example", "examples":
		f.Examples = slices.Concat(f.Examples, plainValues(flatten(args)))
	case "equalto":
		f.SameAs = textOf(first)
	case "class": // A field's class and its bases, of which the nearest that is known counts.
		for _, base := range textsOf(args) {
			if kind, known := kinds[ruleName(base)]; known && base != "object" {
				f.applyKind(kind)
				break
			}
		}
	case "unique":
		f.Unique = first != false
	case "ref", "references", "model", "foreignkey", "onetoone", "manytoone":
		if target, _, _ := strings.Cut(textOf(first), "."); target != "" {
			f.Refers = target
		}
	case "fileallowed", "allowedextensions":
		if texts := textsOf(flatten(args)); len(texts) > 0 {
			f.Type, f.Format = File, "."+strings.TrimPrefix(texts[0], ".")
		}
	}
}

// allowedValues reads a list, an enum's members, or Django's pairs of a value and its label.
func allowedValues(name string, args []any) []any {
	var values []any
	for _, arg := range args {
		switch arg := arg.(type) {
		case map[string]any:
			if inner := cmp.Or(len(listOf(arg["values"])), len(listOf(arg["args"]))); inner > 0 {
				return flatten([]any{arg["values"], arg["args"]})
			}
			for _, key := range slices.Sorted(maps.Keys(arg)) {
				if len(args) == 1 {
					values = append(values, arg[key])
				}
			}
		case []any:
			for _, item := range arg {
				if pair := listOf(item); name == "choices" && len(pair) > 0 {
					item = pair[0]
				}
				values = append(values, item)
			}
		default:
			values = append(values, arg)
		}
	}
	return slices.DeleteFunc(plainValues(flatten(values)), func(v any) bool { return v == "" || TypeOf(v) == Object })
}

func flatten(values []any) []any {
	var flat []any
	for _, v := range values {
		if list, ok := v.([]any); ok {
			flat = append(flat, flatten(list)...)
		} else if v != nil {
			flat = append(flat, v)
		}
	}
	return flat
}
