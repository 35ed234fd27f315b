package repair

import (
	"slices"

	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/scenario"
)

// jsonType is the type of a value in a request's body, or its absence.
type jsonType string

const (
	jsonAbsent  jsonType = "absent"
	jsonNull    jsonType = "null"
	jsonString  jsonType = "string"
	jsonNumber  jsonType = "number"
	jsonBoolean jsonType = "boolean"
	jsonList    jsonType = "list"
	jsonObject  jsonType = "object"
	// jsonUnreached is for a field of something that is itself no object.
	jsonUnreached jsonType = ""
)

// typeAt is the type of what a request sent at a path of its body. Of a list it looks at the first item.
func typeAt(step scenario.Step, path []string) jsonType {
	value := step.Send
	switch {
	case len(path) == 1 && step.SendFiles[path[0]].Name != "":
		return jsonObject
	case step.SendForm != nil:
		value = step.SendForm
	case value == nil && len(path) == 0:
		return jsonAbsent
	case value == nil:
		// Some frameworks make an empty object of no body.
		value = map[string]any{}
	}
	for i, key := range path {
		list, isList := value.([]any)
		object, isObject := value.(map[string]any)
		_, has := object[key]
		switch {
		case key == flow.Item && len(list) > 0:
			value = list[0]
		case key != flow.Item && has:
			value = object[key]
		case key != flow.Item && i == len(path)-1 && (isObject || isList || value != nil):
			return jsonAbsent
		default:
			return jsonUnreached
		}
	}
	return typeOf(value)
}

func typeOf(value any) jsonType {
	switch value.(type) {
	case nil:
		return jsonNull
	case string:
		return jsonString
	case bool:
		return jsonBoolean
	case []any:
		return jsonList
	case map[string]any:
		return jsonObject
	}
	return jsonNumber
}

// wasAccepted says whether the route took a request with one of these types at a path of its body.
func wasAccepted(c *crashContext, path []string, types ...jsonType) bool {
	return slices.ContainsFunc(c.problem.Accepted, func(step scenario.Step) bool { return slices.Contains(types, typeAt(step, path)) })
}

// followsDelete says whether a step before the one that crashed removed something.
func followsDelete(c *crashContext) bool {
	steps := c.crash.Steps
	return slices.ContainsFunc(steps[:max(len(steps)-1, 0)], deletes)
}

func deletes(step scenario.Step) bool {
	return step.Method == "DELETE" || !step.HasSafeMethod() && scenario.FindWord(step.Path(), "delete", "remove", "destroy", "close") != ""
}
