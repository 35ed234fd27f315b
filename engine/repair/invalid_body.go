package repair

import (
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// need is what a use of a value asks of it. The strongest come last.
type need int

const (
	needsValue need = iota + 1
	// needsScalar is a database's: no object and no list.
	needsScalar
	needsObject
	needsList
	needsNumber
	needsText
	// needsDate and needsParsing ask for more than a type.
	needsDate
	needsParsing
)

// demand is a use of a field of the body that a request was seen to break.
type demand struct {
	use  node
	path []string
	need need
	// broke holds the types that were sent when it failed.
	broke []jsonType
	// parser is the call of a needsParsing, and class what it raised.
	parser node
	class  string
}

func (d demand) name() string {
	return cmp.Or(strings.ReplaceAll(strings.Join(d.path, "."), "."+flow.Item, flow.Item), "the body")
}

func (d demand) brokeOn(types ...jsonType) bool {
	return slices.ContainsFunc(d.broke, func(t jsonType) bool { return slices.Contains(types, t) })
}

// invalidBody refuses a body whose field is missing, null or mistyped. One patch
// covers every field that the route was seen to fail on, and no other.
func invalidBody(c *crashContext) []fix {
	demands := brokenDemands(c)
	if len(demands) == 0 {
		return nil
	}
	if unread := misreadField(c, demands); len(unread) > 0 {
		return unread
	}
	for _, other := range others(c) {
		if other.Handler == c.Handler || other.crash.At == c.crash.At {
			demands = append(demands, brokenDemands(other)...)
		}
	}
	demands = merged(demands)
	var names []string
	for _, d := range demands {
		if name := "`" + d.name() + "`"; len(d.path) > 0 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	subject := cmp.Or(strings.Join(names, ", "), "the body")
	summary, assumes := "Refuse a request in which "+subject+" cannot be used.", "A request that crashed on "+subject+" is the caller's mistake."
	for _, d := range demands {
		if !isLeftOutByRight(c, d) {
			continue
		}
		if !allowAbsence(c, &edit.Patch{}, d) {
			return ask("`"+d.name()+"` is declared optional, and "+d.use.Location()+" fails without it.", "Is it required, or what stands in for it?")
		}
		summary, assumes = "Check "+subject+", and do without what is optional.", "`"+d.name()+"` is optional, as the app declares."
	}
	mend := func(viaSchema bool) []fix {
		return attempt(summary, assumes, func(p *edit.Patch) bool {
			return !slices.ContainsFunc(demands, func(d demand) bool { return !meet(c, p, d, viaSchema, len(demands) == 1) })
		})
	}
	return append(mend(true), mend(false)...)
}

func meet(c *crashContext, p *edit.Patch, d demand, viaSchema, alone bool) bool {
	if isLeftOutByRight(c, d) {
		mistyped := d.brokeOn(jsonString, jsonNumber, jsonBoolean, jsonList, jsonObject)
		return (!mistyped || guardField(c, p, d, true)) && allowAbsence(c, p, d)
	}
	if d.need == needsParsing {
		return guardParser(c, p, d, alone)
	}
	return viaSchema && extendValidator(c, p, d) || guardField(c, p, d, false)
}

// misreadField notices a field that the handler reads under one name while the app's check knows it by another.
func misreadField(c *crashContext, demands []demand) []fix {
	d := demands[0]
	if len(d.path) == 0 && len(c.problem.Accepted) == 0 && typeAt(c.problem.Sent, nil) == jsonObject {
		return ask("The request had a body, and the handler got none.", "Is a body parser missing, or mounted after this route?")
	}
	if len(d.path) != 1 || !d.brokeOn(jsonAbsent) {
		return nil
	}
	var names []string
	mentions := 0
	for _, use := range bodyUses(c) {
		if path, _ := c.BodyPath(use); slices.Equal(path, d.path) {
			mentions++
		} else if len(path) == 1 && isTestedEarlier(use, d.use) {
			names = append(names, path[0])
		}
	}
	if meant := nearest(d.path[0], names); meant != "" && mentions == 1 && len(d.path[0]) > 4 && !strings.ContainsAny(meant+d.path[0], "0123456789") {
		return respell(code.First(code.Property(d.use), code.Index(d.use), d.use.Argument(0)), d.path[0], names)
	}
	return nil
}

func isTestedEarlier(use, before node) bool {
	return use.End() < before.Start() && code.Condition(use.Ancestor("if_statement")).Contains(use)
}

// merged joins the demands on one field in one function, and puts a field after the object that holds it.
func merged(demands []demand) []demand {
	var all []demand
	for _, d := range demands {
		i := slices.IndexFunc(all, func(o demand) bool {
			return slices.Equal(o.path, d.path) && outsideIterators(o.use).Function() == outsideIterators(d.use).Function()
		})
		if i < 0 {
			all = append(all, d)
			continue
		}
		broke := append(all[i].broke, d.broke...)
		if d.need > all[i].need {
			all[i] = d
		}
		all[i].broke = broke
	}
	slices.SortStableFunc(all, func(a, b demand) int { return cmp.Or(len(a.path)-len(b.path), a.use.Start()-b.use.Start()) })
	return all
}
