package config

import (
	"errors"
	"fmt"
	"slices"

	"reprobe/engine/report"
	"reprobe/engine/textfile"
)

// overlayName stands for the file in a fault of the overlay.
const overlayName = "the project's settings"

// The limits of one layer. Every value may become a variable or a mask, which each line of the app's output is searched for.
const (
	maxBytes  = 1 << 20
	maxValues = 5000
)

// The limits of env keep it within what the system lets a process start with.
const (
	maxVariables     = 1000
	maxVariableBytes = 100 << 10
)

var fileNames = []string{".reprobe/config.yaml", ".reprobe/config.yml"}

// Load reads the config of the app in dir, with overlay laid over it. lookup
// answers ${NAME}; nil leaves each as it is written, for callers that run
// nothing. Every error is a *report.InputError.
func Load(dir string, overlay []byte, lookup func(string) (string, bool)) (Config, error) {
	name, text, err := textfile.ReadFirst(dir, fileNames...)
	if err != nil {
		return Config{}, err
	}
	if other, _, _ := textfile.ReadFirst(dir, fileNames[1:]...); other != "" && other != name {
		return Config{}, &report.InputError{File: other, Err: errors.New(name + " is there too; keep one of them")}
	}
	base, err := parse(name, text)
	if err != nil {
		return Config{}, err
	}
	over, err := parse(overlayName, textfile.Decode(overlay))
	if err != nil {
		return Config{}, err
	}
	return decode(layOver(base, over), lookup)
}

// Check reports the first fault of an overlay, without reading the environment.
func Check(overlay []byte) error {
	_, err := parse(overlayName, textfile.Decode(overlay))
	return err
}

// parse checks a layer by itself, so that the other cannot hide its faults.
func parse(name, text string) (*textfile.Node, error) {
	if len(text) > maxBytes {
		return nil, &report.InputError{File: name, Err: fmt.Errorf("a config may have at most %d MB", maxBytes>>20)}
	}
	root, err := textfile.ParseYAML(name, text)
	if err == nil {
		err = textfile.RefuseGarbled(root)
	}
	if err != nil {
		return nil, err
	}
	if root == nil {
		return &textfile.Node{Kind: textfile.Object}, nil
	}
	if values, size := measure(root); values > maxValues || size > maxBytes {
		return nil, root.Errorf("a config may have at most %d values and %d MB, with its aliases expanded", maxValues, maxBytes>>20)
	}
	_, err = decode(root, nil)
	return root, err
}

func measure(n *textfile.Node) (values, size int) {
	size = len(n.Key) + len(n.Text)
	for _, item := range n.Items {
		inner, innerSize := measure(item)
		values, size = values+1+inner, size+innerSize
	}
	return values, size
}

func membersByKey(object *textfile.Node) map[string]*textfile.Node {
	members := make(map[string]*textfile.Node, len(object.Items))
	for _, member := range object.Items {
		members[member.Key] = member
	}
	return members
}

// layOver merges objects key by key, and otherwise lets over win. A login is
// replaced whole, and exclusions add up, so that no overlay lifts one by accident.
func layOver(base, over *textfile.Node) *textfile.Node {
	if base == nil || base.Kind != textfile.Object || over.Kind != textfile.Object {
		return over
	}
	merged, lower, upper := *over, membersByKey(base), membersByKey(over)
	merged.Items = slices.DeleteFunc(slices.Clone(base.Items), func(n *textfile.Node) bool { return upper[n.Key] != nil })
	topLevel := over.Key == ""
	for _, member := range over.Items {
		under := lower[member.Key]
		switch {
		case topLevel && member.Key == "login":
		case topLevel && member.Key == "exclude" && under != nil:
			member = &textfile.Node{Kind: textfile.List, Key: member.Key, Items: slices.Concat(textfile.Each(under), textfile.Each(member))}
		default:
			member = layOver(under, member)
		}
		merged.Items = append(merged.Items, member)
	}
	return &merged
}
