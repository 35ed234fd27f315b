package inputs

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

func findModels(project *syntax.Project) *catalog {
	c := &catalog{byName: map[string]*model{}, declaredBy: map[syntax.Node]*model{}}
	for _, file := range project.Files() {
		if !slices.ContainsFunc([]string{"Schema", "define", ".init(", "Table(", "Entity", "Column", "column", "Model", "model"},
			func(word string) bool { return bytes.Contains(file.Source, []byte(word)) }) {
			continue
		}
		for n := range file.Root().Find("call_expression", "new_expression", "class_declaration", "class_definition") {
			if n.IsClass() && isModelClass(n) {
				newReader(project, c).readModelClass(n)
			} else if n.IsCall() && declaresModel.MatchString(calledName(n)) {
				newReader(project, c).readModelCall(n)
			}
		}
	}
	c.readSchemaFiles(project)
	return c
}

var (
	declaresModel = regexp.MustCompile(`^(Schema|model|define|init|(pg|mysql|sqlite)Table)$`)
	declaresField = regexp.MustCompile(`^([\w.]*\.)?(Column|mapped_column)$|^models\.(\w+Field|ForeignKey)$`)
	declaresTable = regexp.MustCompile(`^(Entity|Schema|Table)$`)
	notAColumn    = regexp.MustCompile(`relationship\(|Relationship\(|ToMany|AutoField|auto_now|Generated|DateColumn|editable=False|Manager\(`)
)

func isModelClass(n syntax.Node) bool {
	return slices.ContainsFunc(n.Decorators(), func(d syntax.Node) bool { return declaresTable.MatchString(d.Callee().Text()) }) ||
		strings.Contains(n.Field("superclasses").Text(), "table=True") ||
		slices.ContainsFunc(membersOf(n), func(member syntax.Node) bool {
			return declaresField.MatchString(member.Field("right").Callee().Dotted()) || member.MemberName() == "__tablename__"
		})
}

// readModelClass reads a class of TypeORM, Nest's Mongoose, SQLAlchemy, SQLModel or Django.
func (r *reader) readModelClass(n syntax.Node) {
	columns := r.classShape(n, 0).Fields
	table, _ := r.classMember(n, nil, "__tablename__", 0).(string)
	for _, member := range membersOf(n) {
		i := slices.IndexFunc(columns, func(f Field) bool { return f.Name == member.MemberName() })
		if i < 0 {
			continue
		}
		if strings.HasPrefix(member.Field("right").Text(), "models.") {
			columns[i].Presence = cmp.Or(columns[i].Presence, Required)
		}
		if columns[i].Refers != "" && columns[i].Type == Object {
			columns[i].Shape = Shape{Refers: columns[i].Refers}
		}
		if notAColumn.MatchString(member.Text()) {
			columns = slices.Delete(columns, i, i+1)
		}
	}
	r.catalog.declaredBy[n] = r.catalog.add(n.Field("name").Text(), columns, table)
}

// readModelCall reads a declaration of Mongoose, Sequelize or Drizzle.
func (r *reader) readModelCall(n syntax.Node) {
	name, _ := n.Argument(0).Literal()
	variable, fields := n.Parent().Field("name").Text(), n.Argument(1)
	switch calledName(n) {
	case "Schema":
		name, fields = variable, n.Argument(0)
	case "init":
		name, fields = strings.TrimSuffix(n.Callee().Dotted(), ".init"), n.Argument(0)
		if name == "this" || name == "super" {
			name = n.Ancestor("class_body").Parent().Field("name").Text()
		}
		if !strings.Contains(n.Argument(1).Text(), "sequelize") {
			return
		}
	case "model":
		if schema := r.project.Resolve(fields); schema.IsCall() {
			fields = schema.Argument(0)
		}
	}
	if declared, ok := r.global(fields).(*object); ok && name != "" {
		columns := r.columnsOf(declared, 0)
		if known := r.catalog.named(name); known != nil && calledName(n) == "model" {
			known.name = name // in place of its schema's
		}
		r.catalog.add(name, columns, variable)
	}
}

func (r *reader) columnsOf(declared *object, depth int) []Field {
	var columns []Field
	for _, key := range declared.keys {
		column := r.columnOf(declared.values[key], depth)
		column.Name = key
		columns = append(columns, column)
	}
	return columns
}

// columnOf adds Mongoose's nested objects and lists to what describe reads.
func (r *reader) columnOf(declaration value, depth int) Field {
	if depth > maxDepth || r.spent() {
		return Field{}
	}
	switch v := declaration.(type) {
	case *list:
		return Field{Shape: Shape{Type: Array, Items: new(r.columnOf(r.member(v, "0"), depth+1).Shape)}}
	case *outside:
		if fields, ok := v.call.arg(0).(*object); ok && v.name == "Schema" {
			return r.columnOf(fields, depth+1)
		}
	case *object:
		if _, nested := v.get("type").(*object); nested || !slices.Contains(v.keys, "type") {
			return Field{Shape: Shape{Type: Object, Fields: r.columnsOf(v, depth+1)}}
		}
	}
	return r.describe(declaration, depth)
}

func calledName(call syntax.Node) string {
	_, name := call.Callee().Member()
	return cmp.Or(name, call.Callee().Dotted())
}
