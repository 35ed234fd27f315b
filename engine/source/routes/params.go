package routes

import (
	"slices"

	"reprobe/engine/source/routes/internal/eval"
)

// reading is what a handler was seen to do with a request.
type reading struct {
	inputs      []*input
	assumptions []*eval.Assumption
}

func (r *reading) include(params []Param) {
	for _, param := range params {
		r.inputs = append(r.inputs, &input{Param: param})
	}
}

func (r *reading) params() []Param {
	var params []Param
	for _, in := range r.inputs {
		if in.Name != "" && in.In != "" && !in.isPositional() {
			params = addParam(params, in.Param)
		}
	}
	return params
}

func (f *finder) take(run func()) *reading {
	outer, inner := f.reading, &reading{}
	f.reading = inner
	run()
	f.reading = outer
	return inner
}

// explore calls a function with stand-ins for the request, and takes down what it reads from them.
func (f *finder) explore(function *eval.Function, arguments func() []eval.Value) *reading {
	return f.take(func() { f.machine.Explore(function, &eval.Call{Args: arguments()}) })
}

// paramsOf lists what a route reads: its handler first, then its middleware.
func (f *finder) paramsOf(framework string, chain []eval.Value, before []middleware) []Param {
	return f.take(func() {
		for _, v := range slices.Backward(chain) {
			f.readValue(framework, v, 0)
		}
		for _, m := range before {
			f.readValue(framework, m.value, 0)
		}
	}).params()
}

// readValue reads a handler or a piece of middleware, and whatever it was made from.
func (f *finder) readValue(framework string, v eval.Value, depth int) {
	const maxDepth = 5
	if depth > maxDepth {
		return
	}
	var made *eval.Call
	switch v := v.(type) {
	case *eval.Function:
		f.reading.include(f.readFunction(framework, v))
		f.reading.include(f.schemas[v.Node])
		made = v.MadeBy
	case *eval.Outside:
		if framework == "fastapi" {
			f.readDependency(v)
			return
		}
		f.readValidator(v)
		made = v.Call
	case *eval.Object:
		f.readSchemas(v)
	case *eval.List:
		made = &eval.Call{Args: v.Items}
	}
	if made != nil {
		f.readPlacedSchema(made)
		for _, argument := range made.Args {
			f.readValue(framework, argument, depth+1)
		}
	}
}

func (f *finder) readFunction(framework string, function *eval.Function) []Param {
	if params, known := f.read[function]; known {
		return params
	}
	f.read[function] = nil // a dependency may depend on itself
	f.read[function] = f.explore(function, func() []eval.Value {
		switch {
		case framework == "fastapi":
			return f.fastAPIArguments(function)
		case function.Node.File().IsPython():
			return f.viewArguments(function)
		case framework == "next":
			return []eval.Value{&request{finder: f}, &request{finder: f}}
		}
		return []eval.Value{&request{finder: f, isContext: framework == "hono"}, nil, nil}
	}).params()
	return f.read[function]
}

// viewArguments stands in for the request and the path's parameters, which Flask and Django pass by name.
func (f *finder) viewArguments(view *eval.Function) []eval.Value {
	var args []eval.Value
	for _, parameter := range view.Parameters() {
		switch {
		case parameter.Name == "request":
			args = append(args, &request{finder: f})
		case !parameter.Rest:
			args = append(args, f.input(parameter.Name, InPath))
		}
	}
	return args
}
