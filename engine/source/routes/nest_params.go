package routes

import (
	"cmp"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

var (
	nestPlaces = map[string]string{"Query": InQuery, "Param": InPath, "Headers": InHeader}
	nestPipes  = map[string]string{
		"ParseIntPipe":   "int",
		"ParseFloatPipe": "float",
		"ParseBoolPipe":  "bool",
		"ParseUUIDPipe":  "uuid",
		"ParseDatePipe":  "date",
	}
)

// nestParams reads a controller method's decorated parameters, and then what it does with them.
func (f *finder) nestParams(method *eval.Function) []Param {
	return f.explore(method, func() []eval.Value {
		var args []eval.Value
		for _, parameter := range method.Parameters() {
			var argument eval.Value
			f.nestDecorators(method, parameter.Node, func(name string, c *eval.Call, _ syntax.Node) {
				in := nestPlaces[name]
				key, named := eval.StringOf(c.Arg(0))
				switch {
				case name == "Req" || name == "Request":
					argument = &request{finder: f}
				case in != "" && named:
					argument = f.input(key, in).convert(pipedType(c)).convert(typeNamed(parameter.Type.Text()))
				case in != "":
					argument = &bag{finder: f, in: in}
					f.readSchema(f.machine.Evaluate(method, parameter.Type), in)
				}
			})
			args = append(args, argument)
		}
		return args
	}).params()
}

func pipedType(c *eval.Call) (found string) {
	for _, argument := range c.From(1) {
		if pipe, ok := argument.(*eval.Outside); ok {
			found = cmp.Or(found, nestPipes[pipe.Last()])
		}
	}
	return found
}

// nestConfig stands for what app.get(...) gives, which before the routes are set up is the ConfigService.
type nestConfig struct{ finder *finder }

func (nestConfig) Get(string) eval.Value { return nil }

// Call looks "app.prefix" up in what registerAs("app", ...) makes, and otherwise takes the default.
func (config nestConfig) Call(_ string, c *eval.Call) eval.Value {
	f := config.finder
	key, known := eval.StringOf(c.Arg(0))
	if !known {
		return config
	}
	words := strings.Split(key, ".")
	for _, file := range f.files {
		if !strings.Contains(strings.ToLower(file.Path), "config") || file.IsPython() {
			continue
		}
		factory, rest := eval.DefaultOf(f.machine.Module(file.Path)), words
		if registered, ok := factory.(*eval.Outside); ok && registered.Name == "registerAs" && registered.Call != nil &&
			registered.Call.Arg(0) == (eval.Text{S: words[0]}) {
			factory, rest = registered.Call.Arg(1), words[1:]
		}
		if _, ok := factory.(*eval.Function); !ok {
			continue
		}
		v := f.machine.Call(factory, &eval.Call{})
		for _, word := range rest {
			v = f.machine.Get(v, word)
		}
		if _, isObject := v.(*eval.Object); isObject {
			return v
		} else if text, ok := v.(eval.Text); ok {
			return eval.Text{S: text.S, Guessed: true}
		}
	}
	return f.machine.Setting(key, c.Arg(1))
}
