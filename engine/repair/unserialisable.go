package repair

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/prose"
	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
)

var (
	unserialisableType = regexp.MustCompile(`Object of type (\w+) is not JSON serializable|but it was an? (\w+)\.`)
	circleProperty     = regexp.MustCompile(`property '(\w+)'`)
)

// unserialisable mends an answer that holds a value which JSON has no form for.
func unserialisable(c *crashContext) []fix {
	switch kind := c.quoted(unserialisableType); {
	case c.says("serialize a BigInt"):
		return convertValues(c, "BigInt", conversions["BigInt"])
	case c.says("Out of range float values"):
		return each(serialisedValues(c), func(payload node) []fix {
			return always("Send NaN and infinity as null.", "Such a number stands for a value that is not known.", func(p *edit.Patch) {
				json := p.ImportModule(payload, "json")
				p.Wrap(payload, json+".loads("+json+".dumps(", "), parse_constant=lambda _: None)")
			})
		})
	case c.says("circular structure"):
		return c.each(serialisedValues(c), breakCircle)
	case c.says(`"chunk" argument must be`, "payload of invalid type", "Invalid status code", "safe parameter to False"):
		return c.each(c.InReach(code.Calls...), sentRaw)
	case c.says("but it was a") && conversions[kind] == conversion{}:
		return each(c.Handler.Returns(), func(result node) []fix {
			return attempt("Send the result as JSON.", "The value itself is the answer.", func(p *edit.Patch) bool {
				p.Wrap(result, p.Import(result, "flask", "jsonify")+"(", ")")
				return slices.Contains([]string{"int", "float", "bool", "list"}, kind) && !isAnswer(c, result) && !result.Is("expression_list")
			})
		})
	case kind != "":
		if conv := conversionFor(c, kind); conv.form != "" {
			return convertValues(c, kind, conv)
		}
	}
	return nil
}

// serialisedValues lists the values that the failing code turns into JSON.
func serialisedValues(c *crashContext) []node {
	var values []node
	for _, call := range c.near(code.Calls...) {
		values = append(values, reply.Payload(call)...)
	}
	if values = keep(values, func(value node) bool { return len(reply.Payload(value)) == 0 }); len(values) > 0 {
		return values
	}
	for _, result := range c.Handler.Returns() {
		if payload := reply.Payload(result); len(payload) > 0 {
			values = append(values, payload...)
		} else {
			if result.Is("expression_list") {
				result = result.Child(0)
			}
			values = append(values, result)
		}
	}
	for _, assignment := range c.InReach("assignment_expression") {
		if assignment.Field("left").Dotted() == reply.Response(assignment).Text()+".body" {
			values = append(values, assignment.Field("right"))
		}
	}
	return values
}

// convertValues converts each value of the type where it enters the answer, or else wherever the serialiser meets one.
func convertValues(c *crashContext, kind string, conv conversion) []fix {
	summary, assumes := "Send each "+kind+" as `"+strings.Replace(conv.form, "$", "value", 1)+"`.", "Callers accept it in that form."
	var values []node
	for _, payload := range serialisedValues(c) {
		values = append(values, partsOfKind(c, payload, kind, conv, maxCallDepth)...)
	}
	direct := always(summary, assumes, func(p *edit.Patch) {
		for _, value := range values {
			conv.apply(p, value)
		}
	})
	return append(direct, each(serialisedValues(c), func(payload node) []fix {
		return attempt(summary, assumes, func(p *edit.Patch) bool {
			style := edit.StyleOf(payload)
			if !style.Python {
				return serialiseWith(p, payload, "(_key, value) => (typeof value === "+style.Quote("bigint")+" ? value.toString() : value)")
			}
			return encodeWith(c, p, payload, conv)
		})
	})...)
}

// serialiseWith passes a JavaScript answer through a replacer.
func serialiseWith(p *edit.Patch, payload node, replacer string) bool {
	switch call := code.CallTaking(payload); {
	case !code.Named(call, "stringify"):
		p.Wrap(payload, "JSON.parse(JSON.stringify(", ", "+replacer+"))")
	case call.Argument(0) != payload:
		return false
	case len(call.Arguments()) == 1:
		p.AddArgument(call, replacer)
	default:
		p.Replace(call.Argument(1), replacer)
		return code.IsNothing(call.Argument(1))
	}
	return true
}

// encodeWith gives Python's serialiser a default for what it does not know.
func encodeWith(c *crashContext, p *edit.Patch, payload node, conv conversion) bool {
	fallback := "lambda value: " + strings.Replace(conv.form, "$", "value", 1)
	if name, isCall := strings.CutSuffix(conv.form, "($)"); isCall {
		fallback = name
	}
	switch call := code.CallTaking(payload); {
	case code.Named(call, "dumps"):
		p.AddArgument(call, "default="+fallback)
		return call.Argument(0) == payload && !call.Keyword("default").Exists()
	case code.Named(call, "JSONResponse") && c.Uses("fastapi"):
		p.Wrap(payload, p.Import(payload, "fastapi.encoders", "jsonable_encoder")+"(", ")")
	default:
		json := p.ImportModule(payload, "json")
		p.Wrap(payload, json+".loads("+json+".dumps(", ", default="+fallback+"))")
	}
	return true
}

// breakCircle sends the id in the place of a link that points back at its owner.
func breakCircle(c *crashContext, payload node) []fix {
	if c.says("Socket", "IncomingMessage", "ServerResponse", "Timeout", "HTTPParser") {
		return nil
	}
	var links []string
	for _, match := range slices.Backward(circleProperty.FindAllStringSubmatch(c.crash.Error, -1)) {
		isLink := func(value node) bool {
			return code.IsVariable(value) || value.Is("this") || c.Trace(value).Kind == flow.Lookup
		}
		if key := match[1]; (slices.ContainsFunc(c.Samples(key), isLink) || isDeclaredField(c, key)) && prose.Singular(key) == key &&
			!payload.Property(key).Exists() {
			links = append(links, key)
		}
	}
	if len(links) == 0 {
		return nil
	}
	return attempt(
		"Send only the id of `"+links[0]+"`, which points back at its owner.",
		"Callers need no more of `"+links[0]+"` than its id, if it has one.",
		func(p *edit.Patch) bool {
			return serialiseWith(p, payload, "(key, value) => (key === "+edit.StyleOf(payload).Quote(links[0])+" ? value?.id : value)")
		},
	)
}

// sentRaw mends an object or a number that is sent where text is expected.
func sentRaw(c *crashContext, call node) []fix {
	value := call.Argument(0)
	onLine := c.file == nil || slices.Contains(c.near(code.Calls...), call)
	return attempt("Send the value as JSON.", "The value itself is the answer.", func(p *edit.Patch) bool {
		switch {
		case code.Named(call, "JsonResponse") && c.says("safe parameter"):
			p.AddArgument(call, "safe=False")
		case !value.Exists() || value.IsString() || call.ChainRoot().Text() != reply.Response(call).Text() || c.says("undefined"):
			return false
		case code.Named(call, "send") && c.says("Invalid status code"):
			p.Replace(code.Property(call.Callee()), "json")
		case code.Named(call, "end", "write", "send") && !c.says("Invalid status code"):
			p.Wrap(value, "JSON.stringify(", ")")
		}
		return onLine
	})
}
