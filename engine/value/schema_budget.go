package value

import (
	"errors"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A value may take so many steps, so many more for each value inside it, and never more than the most.
const baseSteps, stepsEach, mostSteps = 20_000, 200, 3_000_000

var errTooManySteps = errors.New("it takes too many steps")

// budget ends a validation whose work doubles at each $ref. The validator takes no context, but calls an extension for each schema.
type budget struct {
	mutex sync.Mutex
	left  int
}

func limitSteps(compiler *jsonschema.Compiler) *budget {
	b := &budget{}
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL:     "reprobe:///budget",
		Compile: func(*jsonschema.CompilerContext, map[string]any) (jsonschema.SchemaExt, error) { return b, nil },
	})
	return b
}

// Validate implements jsonschema.SchemaExt.
func (b *budget) Validate(*jsonschema.ValidatorContext, any) {
	if b.left--; b.left < 0 {
		panic(errTooManySteps)
	}
}

func (b *budget) validate(schema *jsonschema.Schema, v any) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.left = min(baseSteps+stepsEach*sizeOf(v), mostSteps)
	return schema.Validate(v)
}

func sizeOf(v any) int {
	size := 1
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			size += sizeOf(item)
		}
	case map[string]any:
		for _, member := range v {
			size += sizeOf(member)
		}
	}
	return size
}
