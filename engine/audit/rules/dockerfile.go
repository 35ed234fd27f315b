package rules

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"
)

// dockerfile is a Dockerfile, split into its stages. It has at least one.
type dockerfile struct {
	name   string
	stages []*stage
}

type stage struct {
	from *parser.Node
	// base is the image or stage that it begins from, with known ARGs filled in.
	base, name string
	parent     *stage
	steps      []*parser.Node
	// variables are those in force, and global the ARGs ahead of the first FROM, which a stage must declare again.
	variables, global map[string]string
}

var dockerfileNames = []string{
	"Dockerfile.production",
	"Dockerfile.prod",
	"prod.Dockerfile",
	"Dockerfile",
	"dockerfile",
	"Containerfile",
	"docker/Dockerfile",
}

// dockerfileName finds the app's own Dockerfile, or else one above it that is about this app.
func (a *app) dockerfileName() string {
	name, found := a.files.Nearest(a.dir, dockerfileNames...)
	if dir := strings.TrimSuffix(path.Dir(name), "/docker"); !found || dir == a.dir || a.dir == "." || len(a.apps) == 1 {
		return name
	}
	if text, _ := a.files.Text(name); strings.Contains(text, " "+a.dir) || strings.Contains(text, "/"+path.Base(a.dir)) {
		return name
	}
	return ""
}

// dockerfile gives nil and no error when the app has none, or one without a FROM.
func (a *app) dockerfile() (*dockerfile, error) {
	name := a.dockerfileName()
	if name == "" {
		return nil, nil
	}
	text, err := a.files.Text(name)
	if err != nil || !slices.ContainsFunc(strings.Split(text, "\n"), isInstruction) {
		return nil, err
	}
	parsed, err := parser.Parse(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s does not parse", name)
	}
	file := &dockerfile{name: name}
	current := &stage{variables: map[string]string{}}
	global := current
	for _, step := range parsed.AST.Children {
		switch verb := verbOf(step); {
		case verb == "from" && step.Next != nil:
			current = file.begin(step, global)
		case !slices.Contains(dockerVerbs, verb), current == global && verb != "arg":
			return nil, fmt.Errorf("%s:%d does not parse", name, step.StartLine)
		default:
			current.add(step)
		}
	}
	if len(file.stages) == 0 {
		return nil, nil
	}
	return file, nil
}

var dockerVerbs = strings.Fields(
	"add arg cmd copy entrypoint env expose healthcheck label maintainer onbuild run shell stopsignal user volume workdir",
)

func isInstruction(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#'
}

func verbOf(step *parser.Node) string { return strings.ToLower(step.Value) }

func wordsOf(step *parser.Node) []string {
	var words []string
	for n := step.Next; n != nil; n = n.Next {
		words = append(words, n.Value)
	}
	return words
}

func (f *dockerfile) begin(from *parser.Node, global *stage) *stage {
	words := wordsOf(from)
	s := &stage{from: from, base: global.expand(words[0]), variables: map[string]string{}, global: global.variables}
	if len(words) == 3 {
		s.name = words[2]
	}
	if s.parent = f.named(s.base); s.parent != nil {
		maps.Copy(s.variables, s.parent.variables)
	}
	f.stages = append(f.stages, s)
	return s
}

func (f *dockerfile) named(reference string) *stage {
	for i, s := range f.stages {
		if strings.EqualFold(s.name, reference) || strconv.Itoa(i) == reference {
			return s
		}
	}
	return nil
}

func (f *dockerfile) final() *stage { return f.stages[len(f.stages)-1] }

func (s *stage) add(step *parser.Node) {
	s.steps = append(s.steps, step)
	words := wordsOf(step)
	switch verbOf(step) {
	case "arg":
		for _, word := range words {
			if key, value, given := strings.Cut(word, "="); given {
				s.variables[key] = s.expand(value)
			} else if value, known := s.global[key]; known {
				s.variables[key] = value
			}
		}
	case "env":
		// The parser gives each key, its value and the sign between them.
		for i := 0; i+1 < len(words); i += 3 {
			s.variables[words[i]] = s.expand(words[i+1])
		}
	}
}

// expand fills in variables, and leaves a "$" for each that has no known value.
func (s *stage) expand(word string) string {
	return os.Expand(strings.Trim(word, `"'`), func(reference string) string {
		key, fallback, given := strings.Cut(reference, ":-")
		if value, known := s.variables[key]; known {
			return value
		} else if given {
			return fallback
		}
		return "$"
	})
}

// all lists the steps with one of the verbs that make the stage, those of the stages under it first.
func (s *stage) all(verbs ...string) []*parser.Node {
	var steps []*parser.Node
	if s.parent != nil {
		steps = s.parent.all(verbs...)
	}
	for _, step := range s.steps {
		if slices.Contains(verbs, verbOf(step)) {
			steps = append(steps, step)
		}
	}
	return steps
}

func (s *stage) root() *stage {
	for s.parent != nil {
		s = s.parent
	}
	return s
}

// image is the bare name of the image under the stage: "node" for docker.io/library/node:22.
func (s *stage) image() string {
	reference, _, _ := strings.Cut(s.root().base, "@")
	name, _, _ := strings.Cut(path.Base(reference), ":")
	return name
}
