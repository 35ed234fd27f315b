package inputs

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"weak"

	"reprobe/engine/source/syntax"
)

// model is a table or a collection, with the columns that a request may fill.
type model struct {
	name    string
	columns []Field
	// order names every column of a table that was declared in SQL.
	order []string
}

func (m *model) column(name string) *Field {
	if i := slices.IndexFunc(m.columns, func(f Field) bool { return squash(f.Name) == squash(name) }); i >= 0 {
		return &m.columns[i]
	}
	if column := strings.TrimSuffix(squash(name), "id"); column != squash(name) && column != "" {
		if f := m.column(column); f != nil && f.Refers != "" {
			return f
		}
	}
	return nil
}

func squash(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// catalog holds a project's models. Code reaches one by many roads, but nearly always under its name.
type catalog struct {
	byName     map[string]*model
	declaredBy map[syntax.Node]*model
}

var modelAffixes = regexp.MustCompile(`^(new|existing|db)?(.{3,}?)(model|repository|repo|schema|table|entity|collection|document)?$`)

// modelKey is the same for User, users, userModel and usersRepository.
func modelKey(name string) string {
	key := squash(name)
	if !strings.HasPrefix(key, "news") {
		key = modelAffixes.ReplaceAllString(key, "$2")
	}
	if stem, ok := strings.CutSuffix(key, "ies"); ok {
		return stem + "y"
	}
	if stem, ok := strings.CutSuffix(key, "ie"); ok {
		return stem + "y"
	}
	return strings.TrimRight(key, "es")
}

func (c *catalog) named(name string) *model { return c.byName[modelKey(name)] }

var generatedColumn = regexp.MustCompile(`^(id|(created|updated|deleted|modified|inserted)(at|on))$`)

func (c *catalog) add(name string, columns []Field, aliases ...string) *model {
	m := &model{name: name, columns: slices.DeleteFunc(columns, func(f Field) bool { return generatedColumn.MatchString(squash(f.Name)) })}
	for _, alias := range append(aliases, name) {
		if key := modelKey(alias); key != "" && c.byName[key] == nil {
			c.byName[key] = m
		}
	}
	return m
}

// lastCatalog spares each route of a project the search for its models.
var lastCatalog struct {
	sync.Mutex
	of      weak.Pointer[syntax.Project]
	catalog *catalog
}

func (r *reader) models() *catalog {
	if r.catalog == nil {
		lastCatalog.Lock()
		defer lastCatalog.Unlock()
		if lastCatalog.of.Value() != r.project {
			lastCatalog.of, lastCatalog.catalog = weak.Make(r.project), findModels(r.project)
		}
		r.catalog = lastCatalog.catalog
	}
	return r.catalog
}
