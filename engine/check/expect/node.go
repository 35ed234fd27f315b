package expect

import (
	"regexp"
	"strconv"

	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

type node = textfile.Node

func textNode(key, text string) *node { return &node{Kind: textfile.String, Key: key, Text: text} }

func numberNode(key string, n int) *node {
	return &node{Kind: textfile.Number, Key: key, Text: strconv.Itoa(n)}
}

func trueNode(key string) *node { return &node{Kind: textfile.Bool, Key: key, Text: "true"} }

func objectNode(key string, members ...*node) *node {
	return &node{Kind: textfile.Object, Key: key, Items: members}
}

func listNode(key string, items ...*node) *node {
	return &node{Kind: textfile.List, Key: key, Items: items}
}

var shortNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,11})(\.\d{0,3}[1-9])?$`)

func urlValueNode(key, text string) *node {
	n := textNode(key, text)
	if shortNumber.MatchString(text) {
		n.Kind = textfile.Number
	}
	return n
}

func statusNode(codes []string) *node {
	status := listNode("status")
	for _, code := range codes {
		status.Items = append(status.Items, urlValueNode("status", code))
	}
	if len(status.Items) == 1 {
		return status.Items[0]
	}
	return status
}

// valueNode takes what can be written as JSON.
func valueNode(key string, v any) *node {
	n, err := textfile.ParseJSON("", value.JSON(v))
	if err != nil || n == nil {
		return &node{Key: key}
	}
	n.Key = key
	return n
}
