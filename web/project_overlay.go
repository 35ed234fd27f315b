package web

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"reprobe/engine/config"
)

// overlayChange is one thing to put into a project's config.
type overlayChange struct {
	// keys lead from the top of the config to the value.
	keys  []string
	value any
	// add puts the value at the end of a list, in place of replacing it.
	add bool
}

// literal keeps typed text from being read as a reference to a secret.
func literal(text string) string { return config.Escape(strings.TrimSpace(text)) }

// apply keeps the rest of the config, with its comments.
func (change overlayChange) apply(text string) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", err
	}
	var out bytes.Buffer
	if len(document.Content) == 0 {
		document = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{}}}
		if comments := strings.TrimSpace(text); comments != "" {
			out.WriteString(comments + "\n")
		}
	}
	node := document.Content[0]
	for _, key := range change.keys {
		node = overlayMember(node, key)
	}
	if change.add {
		node = overlayItem(node, change.value)
	}
	if err := node.Encode(change.value); err != nil {
		return "", err
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(&document)
	return out.String(), err
}

// overlayMember finds a key's value in a mapping, and makes whichever is missing.
func overlayMember(mapping *yaml.Node, key string) *yaml.Node {
	if mapping.Kind != yaml.MappingNode {
		*mapping = yaml.Node{Kind: yaml.MappingNode}
	}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	value := &yaml.Node{}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value)
	return value
}

// overlayItem gives the place of a value in a list. A single value counts as a list of one.
func overlayItem(list *yaml.Node, value any) *yaml.Node {
	if list.Kind != yaml.SequenceNode {
		single := *list
		*list = yaml.Node{Kind: yaml.SequenceNode}
		if single.Kind == yaml.ScalarNode && single.Tag != "!!null" {
			list.Content = []*yaml.Node{&single}
		}
	}
	at := slices.IndexFunc(list.Content, func(item *yaml.Node) bool { return item.Value == value })
	if at < 0 {
		at, list.Content = len(list.Content), append(list.Content, &yaml.Node{})
	}
	return list.Content[at]
}
