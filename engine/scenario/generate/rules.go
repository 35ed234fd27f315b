package generate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/source/inputs"
)

func pattern(expression string) *regexp.Regexp { return regexp.MustCompile(`(?i)` + expression) }

const quotes = "[\"'`]?"

var (
	missing = pattern(`required|missing|(can't|cannot|can not|not|must not|should not) be (blank|empty|null)|not null|notNull|` +
		`must be (provided|present|given|set|specified|defined)|please (provide|add|enter|include|fill)|is empty|received undefined|mandatory`)
	unwanted = pattern(`not allowed(\.|,|$)|should not exist|unknown (field|key|propert|argument)|unrecogni[sz]ed key|extra (input|field)|` +
		`additional propert|read.?only|invalid keyword|unexpected keyword|cannot be (set|changed|updated)|no column named|has no column`)
	taken    = pattern(`already|taken|in use|duplicate|unique|exists$|conflict`)
	noRecord = pattern(
		`not found|no such|unknown|(does not|doesn't|must) exist|foreign key|invalid pk|object ?id|one of your|valid \w* ?id\b|valid choice`,
	)
	choices = pattern(
		`(?:(?:must be )?one of(?: the following(?: values)?| these)?|(?:allowed|valid|permitted|possible|expected) (?:values|options)(?: are)?|` +
			`must be either|must be in|enum value\. expected|input should be(?: ')|must be)\s*:?\s*[\[(]?(.+?)(?:[\])]|, received|\.\s|\.?$)`,
	)
	between = pattern(`(?:between |from )?(-?\d+(?:\.\d+)?) ?(?:and|to|-|–) ?(-?\d+(?:\.\d+)?)`)
	atLeast = pattern(`(at least|minimum(?: allowed)?(?: length| value)?(?: is| of)?|min(?: length)?|(?:greater|longer|more) than or equal to|` +
		`not be (?:less|shorter) than|>=|needs|greater than|longer than|more than|above|>)[ :(]*(-?\d+(?:\.\d+)?)`)
	atMost = pattern(`(at most|maximum(?: allowed)?(?: length| value)?(?: is| of)?|max(?: length)?|(?:less|shorter) than or equal to|` +
		`(?:not|no|cannot|can't)(?: be| have)? (?:greater|longer|more) than|not exceed|up to|<=|less than|shorter than|below|<)[ :(]*(-?\d+(?:\.\d+)?)`)
	exactly       = pattern(`(?:exactly|must be|be of) (\d+) (digits|characters|chars|letters)`)
	startsWith    = pattern(`(?:start|begin)s? with ` + quotes + `([^\s"'` + "`" + `]+)`)
	matches       = pattern(`(?:pattern|regex|regular expression|must match)[: ]+` + quotes + `/?(\^.+\$)`)
	denial        = pattern(`\b(not|cannot|can't)\b`)
	aboutLength   = pattern(`char|letter|digit|long|short|length`)
	noRange       = pattern(`\d-\d\d-\d|\[`)
	strictlyUnder = pattern(`^(less than|shorter than|below|<)$`)
	strictlyOver  = pattern(`^(greater than|longer than|more than|above|>)$`)
	anyName       = pattern(`[A-Za-z_][\w-]*`)
	// shapes go from the most telling word to the least.
	shapes = []struct {
		sign  *regexp.Regexp
		shape inputs.Shape
	}{
		{
			pattern(`(be|expected|valid|of type) (an? |a valid |a non-empty )?(array|list)|must list|at least one (item|element)`),
			inputs.Shape{Type: inputs.Array},
		},
		{pattern(`valid e-?mail|be an e-?mail|invalid e-?mail`), text("email")},
		{pattern(`\b(be|valid|invalid) (an? |a valid )?(https? (or https )?)?(url|uri)\b`), text("uri")},
		{pattern(`\b(be|valid|invalid) (an? |a valid )?(uuid|guid)`), text("uuid")},
		{pattern(`date.?time|iso.?8601|iso date|timestamp`), text("date-time")},
		{pattern(`YYYY-MM-DD|\b(be|valid|invalid|expected|to) (an? |a valid )?date\b`), text("date")},
		{pattern(`HH:MM|valid time`), text("time")},
		{pattern(`valid phone|phone number`), text("phone")},
		{pattern(`integer|whole number|\bint\b`), inputs.Shape{Type: inputs.Integer}},
		{
			pattern(`(be|expected|valid|not|to) (an? |a valid )?(positive |non-negative )?(number|numeric|float|decimal)`),
			inputs.Shape{Type: inputs.Number},
		},
		{pattern(`boolean|true or false`), inputs.Shape{Type: inputs.Boolean}},
		{pattern(`(be|expected|valid) (of type )?(an? |a valid )?(object|dict)\b`), inputs.Shape{Type: inputs.Object}},
		{pattern(`(be|expected|valid|as) (an? |a valid )?(non-empty )?(string|text)\b`), inputs.Shape{Type: inputs.String}},
		{pattern(`alpha-?num|letters|only contain|no spaces`), text("username")},
		{pattern(`no file|upload`), inputs.Shape{Type: inputs.File}},
	}
)

// heed takes from a sentence what it says of the field.
func (f *Field) heed(sentence string) {
	if unwanted.MatchString(sentence) && !strings.Contains(sentence, "to be empty") {
		f.omitted = true
		return
	}
	if missing.MatchString(sentence) || !f.omitted {
		f.Presence, f.demanded, f.omitted = inputs.Required, true, false
	}
	if values := choicesIn(sentence); len(values) > 1 {
		f.teach(inputs.Shape{Type: inputs.TypeOf(values[0]), Enum: values})
		return
	}
	isCredential := f.Kind() != "" && f.Kind() != Username
	for _, s := range shapes {
		if s.sign.MatchString(sentence) && !isCredential && len(f.Members) == 0 {
			f.teach(s.shape)
			break
		}
	}
	f.heedBounds(sentence)
	switch {
	case taken.MatchString(sentence):
		f.taught.Unique = true
	case noRecord.MatchString(sentence) && f.Shape().Refers == "" && f.guess == 0 && len(f.seen) == 0 && !isCredential && !f.exhausted:
		f.taught.Refers = f.Name
	case strings.Contains(sentence, "future"), strings.Contains(sentence, "past"):
		isDenied := denial.MatchString(sentence)
		if f.tense = past; strings.Contains(sentence, "future") != isDenied {
			f.tense = future
		}
	}
	if found := startsWith.FindStringSubmatch(sentence); found != nil && found[1] != "a" && found[1] != "an" {
		f.prefix = found[1]
	}
	if found := matches.FindStringSubmatch(sentence); found != nil {
		f.taught.Pattern = found[1]
	}
}

// teach ends any guessing, unless the app only repeats itself.
func (f *Field) teach(shape inputs.Shape) {
	if f.taught.Type != shape.Type || f.taught.Format != shape.Format && shape.Format != "" || len(f.taught.Enum) != len(shape.Enum) {
		f.taught, f.guess = inputs.MergeShapes(shape, f.taught), 0
	}
}

func (f *Field) heedBounds(sentence string) {
	number := func(text string) float64 {
		value, _ := strconv.ParseFloat(text, 64) // The patterns let only numbers through.
		return value
	}
	isLength := aboutLength.MatchString(sentence)
	var low, high *float64
	if found := exactly.FindStringSubmatch(sentence); found != nil {
		if low, high = new(number(found[1])), new(number(found[1])); found[2] == "digits" {
			f.teach(text("digits"))
		}
	} else if found := between.FindStringSubmatch(sentence); found != nil && number(found[1]) < number(found[2]) && !noRange.MatchString(sentence) {
		low, high = new(number(found[1])), new(number(found[2]))
	} else if found := atMost.FindStringSubmatch(sentence); found != nil && !strings.Contains(sentence, "not be "+found[1]) && !strings.Contains(sentence, "than minimum") {
		if high = new(number(found[2])); strictlyUnder.MatchString(found[1]) {
			*high--
		}
	} else if found := atLeast.FindStringSubmatch(sentence); found != nil {
		if low = new(number(found[2])); strictlyOver.MatchString(found[1]) {
			*low++
		}
	}
	if low == nil && high == nil {
		return
	}
	switch now := f.Shape().Type; {
	case now == inputs.Array:
	case isLength:
		f.teach(inputs.Shape{Type: inputs.String})
	case now != inputs.Integer && now != inputs.Number && f.known.Type == "" && f.Kind() == "":
		f.teach(inputs.Shape{Type: inputs.Integer})
	}
	f.taught = inputs.MergeShapes(inputs.Shape{Min: low, Max: high}, f.taught)
}

var (
	choiceSeparator = regexp.MustCompile(`\s*(?:,|\||/|\bor\b)\s*`)
	plainChoice     = regexp.MustCompile(`^[\w.+-]+( [\w.+-]+)?$`)
	typeWords       = pattern(`^(an? |at |true$|false$|your |the |less|greater|more)|empty|null`)
)

// choicesIn reads "must be one of a, b or c".
func choicesIn(sentence string) []any {
	found := choices.FindStringSubmatch(sentence)
	if found == nil {
		return nil
	}
	var values []any
	for _, choice := range choiceSeparator.Split(found[1], -1) {
		bare := strings.Trim(choice, "\"'` ")
		switch number, err := strconv.ParseInt(choice, 10, 64); {
		case bare == "":
		case !plainChoice.MatchString(bare) || typeWords.MatchString(bare):
			return nil
		case err == nil:
			values = append(values, number)
		default:
			values = append(values, bare)
		}
	}
	return values
}

const nameList = quotes + `[A-Za-z_][\w-]*` + quotes + `(?:(?:, ?(?:and )?| and | & )(?:an? )?` + quotes + `[A-Za-z_][\w-]*` + quotes + `)*`

var demands = []*regexp.Regexp{
	pattern(
		`(?:required (?:property|field|parameter|argument|key)s?|missing(?: required)?(?: query)?(?: field| param(?:eter)?| key| argument| header)?s?|` +
			`please (?:provide|add|enter|include))[: ]+(?:an? |the |your )?\[?(` + nameList + `)`,
	),
	pattern(`(` + nameList + `)(?: query)?(?: fields?| param(?:eter)?s?| header)? (?:is |are )?(?:a )?(?:required|missing|mandatory)`),
	pattern(`(` + nameList + `) (?:must|should|cannot|can't|needs)\b`),
	pattern(`(?:NOT NULL constraint failed: \w+\.|null value in column "|Field '|KeyError: ')(\w+)`),
}

var notNames = strings.Fields(`a an the all some any are is and or field fields data body request input value values this it you your both
	required missing invalid error parameter parameters param params query header json object one at no valid of path authentication
	authorization login access permission credentials following be these to`)

// demandedNames gives the fields that a sentence asks for.
func demandedNames(sentence string) []string {
	for _, demand := range demands {
		var names []string
		for _, found := range demand.FindAllStringSubmatch(sentence, -1) {
			for _, name := range anyName.FindAllString(found[1], -1) {
				// A sentence begins with a capital, and a field seldom does.
				if !strings.HasPrefix(name, "X-") && name != strings.ToUpper(name) {
					name = strings.ToLower(name[:1]) + name[1:]
				}
				if !slices.Contains(notNames, strings.ToLower(name)) && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
		if len(names) > 0 {
			return names
		}
	}
	return nil
}
