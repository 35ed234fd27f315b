package syntax

func (x *scopeIndex) readJavaScript(root Node) {
	var assignments []Node
	for i := range root.data().after {
		n := Node{root.file, i}
		if !n.named() {
			continue
		}
		switch n.Kind() {
		case "variable_declarator":
			scope := blockOf(n)
			if n.Parent().Is("variable_declaration") {
				scope = functionOrRoot(n)
			}
			x.declare(n.Field("name"), Binding{Kind: BoundVariable, Scope: scope, Value: n.Field("value")})
		case "function_declaration", "generator_function_declaration", "class_declaration", "abstract_class_declaration",
			"enum_declaration", "interface_declaration":
			x.declare(n.Field("name"), Binding{Kind: BoundDefinition, Scope: blockOf(n), Value: n})
		case "function_expression", "function", "class":
			x.declare(n.Field("name"), Binding{Kind: BoundDefinition, Scope: n, Value: n})
		case "for_in_statement":
			if n.Field("kind").Exists() {
				x.declare(n.Field("left"), Binding{Kind: BoundElement, Scope: n, Value: n.Field("right")})
			}
		case "catch_clause":
			x.declare(n.Field("parameter"), Binding{Kind: BoundOther, Scope: n})
		case "import_statement":
			x.declareImports(n, root)
		case "assignment_expression", "augmented_assignment_expression", "update_expression":
			assignments = append(assignments, n)
		}
		x.declareParameters(n)
	}
	// Declarations are hoisted, so assignments are read after all of them.
	for _, n := range assignments {
		if n.Is("assignment_expression") {
			x.assign(n.Field("left").Unwrap(), n.Field("right"))
		} else {
			x.assign(n.Child(0), n)
		}
	}
}

func (x *scopeIndex) readPython(root Node) {
	outer := map[scopedName]bool{}
	var outerAssignments []Node
	for i := range root.data().after {
		n := Node{root.file, i}
		if !n.named() {
			continue
		}
		switch n.Kind() {
		case "global_statement", "nonlocal_statement":
			for name := range n.Each() {
				outer[scopedName{pythonScopeOf(n).index, name.Text()}] = true
			}
		case "assignment", "augmented_assignment", "named_expression":
			target, scope := n.Child(0), pythonScopeOf(n)
			if target.Is("attribute", "subscript") || outer[scopedName{scope.index, target.Text()}] {
				outerAssignments = append(outerAssignments, n)
			} else {
				x.declare(target, Binding{Kind: BoundVariable, Scope: scope, Value: pythonAssigned(n)})
			}
		case "function_definition", "class_definition":
			x.declare(n.Field("name"), Binding{Kind: BoundDefinition, Scope: pythonScopeOf(n), Value: n})
		case "for_statement":
			x.declare(n.Field("left"), Binding{Kind: BoundElement, Scope: pythonScopeOf(n), Value: n.Field("right")})
		case "for_in_clause":
			x.declare(n.Field("left"), Binding{Kind: BoundElement, Scope: n.Parent(), Value: n.Field("right")})
		case "as_pattern":
			x.declare(n.Field("alias"), Binding{Kind: BoundOther, Scope: pythonScopeOf(n), Value: n.Child(0)})
		case "import_statement", "import_from_statement":
			x.declareImports(n, pythonScopeOf(n))
		}
		x.declareParameters(n)
	}
	for _, n := range outerAssignments {
		x.assign(n.Child(0), pythonAssigned(n))
	}
}

func pythonAssigned(n Node) Node {
	switch n.Kind() {
	case "assignment":
		return n.Field("right")
	case "named_expression":
		return n.Field("value")
	}
	return n
}

func (x *scopeIndex) declareParameters(n Node) {
	if !n.IsFunction() {
		return
	}
	for _, parameter := range n.Parameters() {
		x.declare(parameter.Pattern, Binding{Kind: BoundParameter, Scope: n})
	}
}

func (x *scopeIndex) declareImports(statement, scope Node) {
	for _, taken := range statement.Imports() {
		x.declare(taken.Local, Binding{Kind: BoundImport, Scope: scope, Import: taken})
	}
}

func blockOf(n Node) Node {
	if block := n.Ancestor("statement_block", "for_statement", "switch_body"); block.Exists() {
		return block
	}
	return n.file.Root()
}

func functionOrRoot(n Node) Node {
	if function := n.Function(); function.Exists() {
		return function
	}
	return n.file.Root()
}

func pythonScopeOf(n Node) Node {
	if scope := n.Ancestor("function_definition", "lambda", "class_definition"); scope.Exists() {
		return scope
	}
	return n.file.Root()
}
