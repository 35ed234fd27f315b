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
func unserialisable(s *scene) []fix {
	switch kind := s.quoted(unserialisableType); {
	case s.says("serialize a BigInt"):
		return s.convert("BigInt", conversions["BigInt"])
	case s.says("Out of range float values"):
		return each(s.serialised(), func(payload node) []fix {
			return always("Send NaN and infinity as null.", "Such a number stands for a value that is not known.", func(p *edit.Patch) {
				json := p.ImportModule(payload, "json")
				p.Wrap(payload, json+".loads("+json+".dumps(", "), parse_constant=lambda _: None)")
			})
		})
	case s.says("circular structure"):
		return each(s.serialised(), s.breakCircle)
	case s.says(`"chunk" argument must be`, "payload of invalid type", "Invalid status code", "safe parameter to False"):
		return each(s.InReach(code.Calls...), s.sentRaw)
	case s.says("but it was a") && conversions[kind] == conversion{}:
		return each(s.Handler.Returns(), func(result node) []fix {
			return attempt("Send the result as JSON.", "The value itself is the answer.", func(p *edit.Patch) bool {
				p.Wrap(result, p.Import(result, "flask", "jsonify")+"(", ")")
				return slices.Contains([]string{"int", "float", "bool", "list"}, kind) && !s.isAnswer(result) && !result.Is("expression_list")
			})
		})
	case kind != "":
		if c := s.conversionFor(kind); c.form != "" {
			return s.convert(kind, c)
		}
	}
	return nil
}

// serialised lists the values that the failing code turns into JSON.
func (s *scene) serialised() []node {
	var values []node
	for _, call := range s.near(code.Calls...) {
		values = append(values, reply.Payload(call)...)
	}
	if values = keep(values, func(value node) bool { return len(reply.Payload(value)) == 0 }); len(values) > 0 {
		return values
	}
	for _, result := range s.Handler.Returns() {
		if payload := reply.Payload(result); len(payload) > 0 {
			values = append(values, payload...)
		} else {
			if result.Is("expression_list") {
				result = result.Child(0)
			}
			values = append(values, result)
		}
	}
	for _, assignment := range s.InReach("assignment_expression") {
		if assignment.Field("left").Dotted() == reply.Response(assignment).Text()+".body" {
			values = append(values, assignment.Field("right"))
		}
	}
	return values
}

// convert converts each value of the type where it enters the answer, or else wherever the serialiser meets one.
func (s *scene) convert(kind string, c conversion) []fix {
	summary, assumes := "Send each "+kind+" as `"+strings.Replace(c.form, "$", "value", 1)+"`.", "Callers accept it in that form."
	var values []node
	for _, payload := range s.serialised() {
		values = append(values, s.partsOfKind(payload, kind, c, maxCallDepth)...)
	}
	direct := always(summary, assumes, func(p *edit.Patch) {
		for _, value := range values {
			c.apply(p, value)
		}
	})
	return append(direct, each(s.serialised(), func(payload node) []fix {
		return attempt(summary, assumes, func(p *edit.Patch) bool {
			style := edit.StyleOf(payload)
			if !style.Python {
				return serialiseWith(p, payload, "(_key, value) => (typeof value === "+style.Quote("bigint")+" ? value.toString() : value)")
			}
			return s.encodeWith(p, payload, c)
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
func (s *scene) encodeWith(p *edit.Patch, payload node, c conversion) bool {
	fallback := "lambda value: " + strings.Replace(c.form, "$", "value", 1)
	if name, isCall := strings.CutSuffix(c.form, "($)"); isCall {
		fallback = name
	}
	switch call := code.CallTaking(payload); {
	case code.Named(call, "dumps"):
		p.AddArgument(call, "default="+fallback)
		return call.Argument(0) == payload && !call.Keyword("default").Exists()
	case code.Named(call, "JSONResponse") && s.Uses("fastapi"):
		p.Wrap(payload, p.Import(payload, "fastapi.encoders", "jsonable_encoder")+"(", ")")
	default:
		json := p.ImportModule(payload, "json")
		p.Wrap(payload, json+".loads("+json+".dumps(", ", default="+fallback+"))")
	}
	return true
}

// breakCircle sends the id in the place of a link that points back at its owner.
func (s *scene) breakCircle(payload node) []fix {
	if s.says("Socket", "IncomingMessage", "ServerResponse", "Timeout", "HTTPParser") {
		return nil
	}
	var links []string
	for _, match := range slices.Backward(circleProperty.FindAllStringSubmatch(s.crash.Error, -1)) {
		isLink := func(value node) bool {
			return code.IsVariable(value) || value.Is("this") || s.Trace(value).Kind == flow.Lookup
		}
		if key := match[1]; (slices.ContainsFunc(s.Samples(key), isLink) || s.isDeclaredField(key)) && prose.Singular(key) == key && !payload.Property(key).Exists() {
			links = append(links, key)
		}
	}
	if len(links) == 0 {
		return nil
	}
	return attempt("Send only the id of `"+links[0]+"`, which points back at its owner.", "Callers need no more of `"+links[0]+"` than its id, if it has one.", func(p *edit.Patch) bool {
		return serialiseWith(p, payload, "(key, value) => (key === "+edit.StyleOf(payload).Quote(links[0])+" ? value?.id : value)")
	})
}

// sentRaw mends an object or a number that is sent where text is expected.
func (s *scene) sentRaw(call node) []fix {
	value := call.Argument(0)
	onLine := s.file == nil || slices.Contains(s.near(code.Calls...), call)
	return attempt("Send the value as JSON.", "The value itself is the answer.", func(p *edit.Patch) bool {
		switch {
		case code.Named(call, "JsonResponse") && s.says("safe parameter"):
			p.AddArgument(call, "safe=False")
		case !value.Exists() || value.IsString() || code.Root(call).Text() != reply.Response(call).Text() || s.says("undefined"):
			return false
		case code.Named(call, "send") && s.says("Invalid status code"):
			p.Replace(code.Property(call.Callee()), "json")
		case code.Named(call, "end", "write", "send") && !s.says("Invalid status code"):
			p.Wrap(value, "JSON.stringify(", ")")
		}
		return onLine
	})
}
