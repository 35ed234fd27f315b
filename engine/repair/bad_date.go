package repair

import (
	"regexp"
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

var (
	dateMethods = []string{
		"toISOString",
		"getTime",
		"getFullYear",
		"getMonth",
		"getDate",
		"getDay",
		"getUTCFullYear",
		"toLocaleDateString",
		"toDateString",
		"toUTCString",
	}
	unparsedDate = regexp.MustCompile(`time data ('.*?') does not match|Invalid isoformat string: ('.*?')`)
	isoDate      = regexp.MustCompile(`^'\d{4}-\d\d-\d\d`)
)

const dateAssumption = "A record may have no usable date, and callers accept null for it."

// badDate mends a stored date that is blank, unreadable, or still a string.
func badDate(c *crashContext) []fix {
	switch {
	case c.says("Invalid time value", "Invalid Date"):
		return c.each(failedDates(c), invalidDate)
	case c.says("is not a function"):
		return c.each(c.failedCalls(), dateStillText)
	case c.says("'str' object has no attribute"):
		return c.each(c.failedCalls(), pythonDateStillText)
	case c.says("offset-naive and offset-aware"):
		return naiveNow(c)
	case c.is("ValueError"):
		return c.each(keep(c.failedCalls(), func(call node) bool { return code.Named(call, "strptime", "fromisoformat") }), unreadableDate)
	}
	return nil
}

// failedDates lists the Date objects that the failing call was formatting.
func failedDates(c *crashContext) []node {
	var dates []node
	for _, call := range c.pinned(keep(c.near("call_expression"), func(call node) bool { return code.Named(call, "toISOString", "format", "formatISO", "formatToParts") })) {
		dates = append(dates, code.First(call.Argument(0), code.Receiver(call)))
	}
	return dates
}

func invalidDate(c *crashContext, date node) []fix {
	made := c.Trace(date).Node
	if _, fromRequest := c.Derived(date); fromRequest || readsUnknownField(c, made.Argument(0)) {
		return nil
	}
	return attempt("Give null for a date that cannot be read.", dateAssumption, func(p *edit.Patch) bool {
		repeatable := code.IsPlain(date) || date.Unwrap().Is("new_expression") && code.IsPlain(date.Unwrap().Field("arguments"))
		use := date
		if call := code.CallTaking(date); call.Exists() {
			use = call
		}
		top := c.nulling(p).computation(use)
		otherwise := "null"
		if isInText(top) {
			otherwise = edit.StyleOf(top).Quote("")
		}
		p.Loosen(top, "Number.isNaN("+code.Grouped(date)+".getTime()) ? "+otherwise+" : ", "")
		return repeatable && (isInText(top) || c.nulling(p).settles(top))
	})
}

// readsUnknownField says whether a value is a field that is no optional one, such as a misspelt name.
func readsUnknownField(c *crashContext, value node) bool {
	origin := c.Trace(value)
	return origin.Kind == flow.Field && !mayBeLeftOut(c, origin, 0)
}

func dateStillText(c *crashContext, call node) []fix {
	value := code.Receiver(call)
	if !slices.Contains(dateMethods, code.Name(call)) || !c.says(code.Name(call)+" is not") {
		return nil
	}
	return always(
		"Make a Date of "+brief(value)+" before using it as one.",
		"The value is a date that was stored as text or as milliseconds.",
		func(p *edit.Patch) {
			p.Wrap(value, "new Date(", ")")
		},
	)
}

func pythonDateStillText(c *crashContext, call node) []fix {
	value := code.Receiver(call)
	if !code.Named(call, "isoformat", "strftime", "date", "timestamp", "weekday") || !c.says("'"+code.Name(call)+"'") || !code.IsPlain(value) {
		return nil
	}
	return always("Parse "+brief(value)+" before using it as a date.", "The value is a date that was stored as ISO 8601 text.", func(p *edit.Patch) {
		class := "datetime"
		if code.Named(call, "isoformat") &&
			slices.ContainsFunc(c.Samples(c.Trace(value).Key), func(sample node) bool { return len(sample.Text()) == len("'2000-01-01'") }) {
			class = "date"
		}
		// str() lets the records that already hold a date through.
		p.Wrap(value, p.Import(value, "datetime", class)+".fromisoformat(str(", "))")
	})
}

func naiveNow(c *crashContext) []fix {
	var clocks []node
	c.Sources(c.near("comparison_operator", "binary_operator"), func(source flow.Origin) {
		if code.IsCall(source.Node, "now", "utcnow") && len(source.Node.Field("arguments").Children()) == 0 {
			clocks = append(clocks, source.Node)
		}
	})
	return each(clocks, func(clock node) []fix {
		return always("Read the clock with a time zone.", "The stored times all have a time zone.", func(p *edit.Patch) {
			p.Replace(clock, code.Receiver(clock).Text()+".now("+p.Import(clock, "datetime", "timezone")+".utc)")
		})
	})
}

func unreadableDate(c *crashContext, call node) []fix {
	text, stored := call.Argument(0), c.quoted(unparsedDate)
	if _, fromRequest := c.Derived(text); fromRequest || len(sentIngredients(c, text)) > 0 || !text.Exists() {
		return nil
	}
	format, _ := c.Project.StringValue(call.Argument(1))
	if (isoDate.MatchString(stored) || c.says("unconverted data remains")) && isoFormat.MatchString(format) {
		return always(
			"Read the date as ISO 8601, with or without a time.",
			"Stored dates are ISO 8601, in more than one of its forms.",
			func(p *edit.Patch) {
				p.Replace(call, code.Receiver(call).Text()+".fromisoformat("+text.Text()+")")
			},
		)
	}
	if stored == "''" {
		return attempt("Give null for a date that is blank.", dateAssumption, func(p *edit.Patch) bool {
			return code.IsPlain(text) && c.nulling(p).when(text.Text(), call)
		})
	}
	// A date that is written in another format is data, and null would lose it.
	if writtenDate.MatchString(stored) && !isoDate.MatchString(stored) {
		return nil
	}
	return attempt("Give null for a date that cannot be read, and log it.", dateAssumption, func(p *edit.Patch) bool {
		parse := tolerantParser(p, call, "date", "ValueError", "None")
		top := c.nulling(p).computation(call)
		if top == call {
			p.Replace(call, parse)
			return c.nulling(p).settles(call)
		}
		if statement := code.Statement(call); code.VisibleAt(call, statement) && !code.IsConditional(call, statement) {
			name := code.FreeName(statement, "parsed")
			p.Before(statement, name+" = "+parse)
			p.Replace(call, name)
			return c.nulling(p).when(name, call)
		}
		return code.IsPlain(text) && c.nulling(p).when(parse, call)
	})
}

var (
	isoFormat   = regexp.MustCompile(`^%Y-%m-%d`)
	writtenDate = regexp.MustCompile(`\d+\D+\d+`)
)
