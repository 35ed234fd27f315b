package syntax

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"reprobe/engine/report"
	"reprobe/engine/textfile"
)

var byteOrderMark = []byte("\xef\xbb\xbf")

// ParseError says that a file is not valid in its language.
type ParseError struct {
	Path    string
	Line    int
	Message string
}

func (e *ParseError) Error() string { return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message) }

// Check says whether a file really parses, which the forgiving grammars of Parse
// cannot. Python is compiled, never run, by the given interpreter ("" for
// python3). A file of another kind passes. The error is a *ParseError unless the
// check itself could not be made.
func Check(ctx context.Context, name string, source []byte, python string) error {
	switch language := LanguageOf(name, source); {
	case language == Python:
		return checkPython(ctx, name, source, cmp.Or(python, "python3"))
	case language != "":
		return checkScript(name, source, language)
	case path.Ext(name) == ".json":
		return checkJSON(name, source)
	}
	return nil
}

func checkScript(name string, source []byte, language Language) error {
	// esbuild has no limits of its own, and would overflow the stack.
	if _, err := Parse(name, source); err != nil {
		return fmt.Errorf("%s could not be checked: %w", name, err)
	}
	loaders := map[Language]api.Loader{JavaScript: api.LoaderJSX, TypeScript: api.LoaderTS, TSX: api.LoaderTSX}
	result := api.Transform(string(source), api.TransformOptions{
		Loader: loaders[language], Sourcefile: name, LogLevel: api.LogLevelSilent,
		TsconfigRaw: `{"compilerOptions": {"experimentalDecorators": true}}`,
	})
	if len(result.Errors) == 0 {
		return nil
	}
	fault := &ParseError{Path: name, Line: 1, Message: result.Errors[0].Text}
	if at := result.Errors[0].Location; at != nil {
		fault.Line = at.Line
	}
	return fault
}

func checkJSON(name string, source []byte) error {
	source = bytes.TrimPrefix(source, byteOrderMark)
	if base := path.Base(name); strings.HasPrefix(base, "tsconfig") || strings.HasPrefix(base, "jsconfig") {
		_, err := textfile.ParseToolJSON(name, string(source))
		if fault, ok := errors.AsType[*report.InputError](err); ok {
			return &ParseError{name, fault.Line, fault.Err.Error()}
		}
		return err
	}
	var fault *json.SyntaxError
	if err := json.Unmarshal(source, new(json.RawMessage)); errors.As(err, &fault) {
		return &ParseError{name, 1 + bytes.Count(source[:fault.Offset], []byte("\n")), fault.Error()}
	}
	return nil
}

const compileStdin = `import json, sys
try:
    compile(sys.stdin.buffer.read(), "source", "exec", dont_inherit=True)
    print("null")
except (SyntaxError, ValueError, RecursionError, MemoryError) as e:
    print(json.dumps({"Line": getattr(e, "lineno", 0) or 1, "Message": getattr(e, "msg", str(e)) or "it is nested too deeply"}))
`

func checkPython(ctx context.Context, name string, source []byte, python string) error {
	// -I and -S keep the app's folder and its site hooks from running anything here.
	command := exec.CommandContext(ctx, python, "-I", "-S", "-c", compileStdin)
	command.Stdin = bytes.NewReader(source)
	output, err := command.Output()
	var fault *ParseError
	if err == nil {
		err = json.Unmarshal(output, &fault)
	}
	switch {
	case err != nil:
		return fmt.Errorf("check %s with %s: %w", name, python, cmp.Or(ctx.Err(), err))
	case fault != nil:
		fault.Path = name
		return fault
	}
	return nil
}
