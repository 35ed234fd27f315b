package eval

import (
	"regexp"
	"strconv"
	"strings"

	"reprobe/engine/source/syntax"
)

var (
	percentField = regexp.MustCompile(`%()[sd]`)
	braceField   = regexp.MustCompile(`\{\{|\}\}|\{(\w*)\}`)
)

// fillIn formats a text as Python's % and format do.
func fillIn(format Text, field *regexp.Regexp, c *Call) Value {
	next, guessed := 0, format.Guessed
	filled := field.ReplaceAllStringFunc(format.S, func(match string) string {
		if match == "{{" || match == "}}" {
			return match[:1]
		}
		name := field.FindStringSubmatch(match)[1]
		position, err := strconv.Atoi(name)
		if name == "" {
			position, next = next, next+1
		} else if err != nil {
			position = -1
		}
		text := TextOf(c.Arg(position, name), c.Node.Argument(position))
		guessed = guessed || text.Guessed
		return text.S
	})
	return Text{Guessed: guessed}.Plus(Text{S: filled})
}

func textMethod(text Text, method string, c *Call) Value {
	switch method {
	case "format":
		return fillIn(text, braceField, c)
	case "join":
		return joinItems(c.Arg(0), text)
	case "concat":
		for i, argument := range c.Args {
			text = text.Plus(TextOf(argument, c.Node.Argument(i)))
		}
		return text
	}
	if !text.Known() {
		return nil
	}
	switch result := knownTextMethod(text.S, method, c).(type) {
	case string:
		return Text{Guessed: text.Guessed}.Plus(Text{S: result})
	case bool:
		return Bool(result)
	default:
		return result
	}
}

// knownTextMethod gives a string, a bool or a Value.
func knownTextMethod(s, method string, c *Call) any {
	argument, isText := StringOf(c.Arg(0))
	if c.Arg(0) == (Nothing{}) {
		argument, isText = " \t\r\n", true
	}
	switch method {
	case "toLowerCase", "toLocaleLowerCase", "lower":
		return strings.ToLower(s)
	case "toUpperCase", "upper":
		return strings.ToUpper(s)
	case "toString":
		return s
	case "slice", "substring":
		if from, to, ok := bounds(len(s), c); ok {
			return s[from:to]
		}
	case "charAt":
		if i, ok := c.Arg(0).(Number); ok && i >= 0 && int(i) < len(s) {
			return s[int(i) : int(i)+1]
		}
	case "replace", "replaceAll":
		return replace(s, method == "replaceAll" || c.Node.Is("call"), c)
	case "match":
		if expression, ok := c.Arg(0).(Regexp); ok {
			return regexpMethod(expression, "exec", c.with(Text{S: s}))
		}
	}
	if !isText {
		return nil
	}
	switch method {
	case "trim", "strip":
		return strings.Trim(s, argument)
	case "lstrip":
		return strings.TrimLeft(s, argument)
	case "rstrip":
		return strings.TrimRight(s, argument)
	case "removeprefix":
		return strings.TrimPrefix(s, argument)
	case "removesuffix":
		return strings.TrimSuffix(s, argument)
	case "startsWith", "startswith":
		return strings.HasPrefix(s, argument)
	case "endsWith", "endswith":
		return strings.HasSuffix(s, argument)
	case "includes":
		return strings.Contains(s, argument)
	case "indexOf", "find":
		return Number(strings.Index(s, argument))
	case "lastIndexOf", "rfind":
		return Number(strings.LastIndex(s, argument))
	case "split":
		return listOfStrings(strings.Split(s, argument))
	}
	return nil
}

// bounds reads the arguments of slice.
func bounds(length int, c *Call) (from, to int, ok bool) {
	ends := [2]int{0, length}
	for i := range ends {
		switch end := c.Arg(i).(type) {
		case Number:
			if end < 0 {
				end += Number(length)
			}
			ends[i] = min(max(int(end), 0), length)
		case Nothing:
		default:
			return 0, 0, false
		}
	}
	return ends[0], max(ends[0], ends[1]), true
}

func replace(s string, all bool, c *Call) any {
	with, ok := StringOf(c.Arg(1))
	source, isRegexp := c.Arg(0).(Regexp)
	if old, isText := StringOf(c.Arg(0)); isText {
		source = Regexp(regexp.QuoteMeta(old))
	} else if !isRegexp {
		return nil
	}
	expression, err := regexp.Compile(string(source))
	if err != nil || !ok {
		return nil
	}
	if all || strings.Contains(c.Node.Argument(0).Field("flags").Text(), "g") {
		return expression.ReplaceAllString(s, with)
	}
	if at := expression.FindStringSubmatchIndex(s); at != nil {
		return s[:at[0]] + string(expression.ExpandString(nil, with, s, at)) + s[at[1]:]
	}
	return s
}

// replaceWith answers replace with a function, which is how a path is made into a regular expression.
func (m *Machine) replaceWith(text Text, c *Call) Value {
	source, ok := c.Arg(0).(Regexp)
	expression, err := regexp.Compile(string(source))
	if !ok || err != nil || !text.Known() {
		return nil
	}
	replaced := expression.ReplaceAllStringFunc(text.S, func(match string) string {
		return TextOf(m.Call(c.Arg(1), c.with(listOfStrings(expression.FindStringSubmatch(match)).Items...)), syntax.Node{}).S
	})
	return Text{Guessed: text.Guessed}.Plus(Text{S: replaced})
}

func regexpMethod(source Regexp, method string, c *Call) Value {
	if method != "test" && method != "exec" {
		return nil
	}
	if host, ok := c.Arg(0).(Host); ok {
		return host.Call("match", c.with(source))
	}
	s, known := StringOf(c.Arg(0))
	if !known {
		return nil
	}
	expression, err := regexp.Compile(string(source))
	if err != nil {
		return nil
	}
	if groups := expression.FindStringSubmatch(s); groups != nil {
		return listOfStrings(groups)
	}
	return Nothing{}
}

func joinItems(items Value, separator Text) Value {
	list, ok := items.(*List)
	if !ok {
		return nil
	}
	var joined Text
	for i, item := range list.Items {
		if i > 0 {
			joined = joined.Plus(separator)
		}
		joined = joined.Plus(TextOf(item, syntax.Node{}))
	}
	return joined
}
