package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// schema is one database: the options that it was made with, and its objects in an order in which they can be made.
type schema struct {
	options string
	objects []object
}

// object is a table, routine, view, trigger or event.
type object struct {
	kind, name, definition string
	// table is the one that a trigger belongs to.
	table string
	// A table has rows, and once it is saved, a copy of those of its columns that are not generated.
	rows                    int64
	checksum, copy, columns string
}

func (o object) sameAs(other object) bool {
	return o.kind == other.kind && o.name == other.name && o.definition == other.definition && o.rows == other.rows && o.checksum == other.checksum
}

// definitionColumn is where SHOW CREATE gives the statement.
var definitionColumn = map[string]int{"TABLE": 1, "VIEW": 1, "FUNCTION": 2, "PROCEDURE": 2, "TRIGGER": 2, "EVENT": 3}

// describe leaves the connection in that database.
func (m *mysql) describe(ctx context.Context, database string) (s schema, err error) {
	if err := m.run(ctx, "USE "+quoteMySQL(database)); err != nil {
		return s, err
	}
	if err := m.admin.QueryRowContext(ctx, "SELECT CONCAT(' COLLATE ', @@collation_database)").Scan(&s.options); err != nil {
		return s, err
	}
	listed, err := m.query(ctx, `
		SELECT 'TABLE', table_name, '' FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type <> 'VIEW'
		UNION ALL SELECT routine_type, routine_name, '' FROM information_schema.routines WHERE routine_schema = DATABASE()
		UNION ALL SELECT 'VIEW', table_name, '' FROM information_schema.views WHERE table_schema = DATABASE()
		UNION ALL SELECT 'TRIGGER', trigger_name, event_object_table FROM information_schema.triggers WHERE trigger_schema = DATABASE()
		UNION ALL SELECT 'EVENT', event_name, '' FROM information_schema.events WHERE event_schema = DATABASE()`)
	if err != nil {
		return s, err
	}
	for _, row := range listed {
		o := object{kind: row[0], name: row[1], table: row[2]}
		shown, err := m.query(ctx, "SHOW CREATE "+o.kind+" "+quoteMySQL(o.name))
		if err == nil && o.kind == "TABLE" {
			o.rows, o.checksum, err = m.measure(ctx, quoteMySQL(o.name))
		}
		if err != nil || len(shown) == 0 {
			return s, fmt.Errorf("read %s: %w", o.name, err)
		}
		o.definition = shown[0][definitionColumn[o.kind]]
		s.objects = append(s.objects, o)
	}
	return s, nil
}

// save describes a database, and copies its rows.
func (m *mysql) save(ctx context.Context, database string) (schema, error) {
	s, err := m.describe(ctx, database)
	if err != nil {
		return s, err
	}
	for i := range s.objects {
		o := &s.objects[i]
		if o.rows == 0 {
			continue
		}
		columns, err := m.list(ctx, `SELECT column_name FROM information_schema.columns
			WHERE table_schema = DATABASE() AND table_name = ? AND COALESCE(generation_expression, '') = ''`, o.name)
		if err != nil {
			return s, err
		}
		for i, column := range columns {
			columns[i] = quoteMySQL(column)
		}
		m.copies++
		o.copy, o.columns = fmt.Sprint("reprobe_saved.t", m.copies), strings.Join(columns, ", ")
		if err := m.run(ctx, fmt.Sprintf("CREATE TABLE %s AS SELECT %s FROM %s", o.copy, o.columns, quoteMySQL(o.name))); err != nil {
			return s, err
		}
	}
	return s, nil
}

// rebuild makes a database as it was saved, and leaves alone what has not changed.
func (m *mysql) rebuild(ctx context.Context, database string, saved schema) error {
	if err := m.run(ctx, "CREATE DATABASE IF NOT EXISTS "+quoteMySQL(database)+saved.options); err != nil {
		return err
	}
	now, err := m.describe(ctx, database)
	if err != nil {
		return err
	}
	var kept []object
	for _, o := range now.objects {
		// A trigger goes with its table, so it does not fire as the rows are put back.
		orphan := o.kind == "TRIGGER" && !slices.ContainsFunc(kept, func(k object) bool { return k.kind == "TABLE" && k.name == o.table })
		if slices.ContainsFunc(saved.objects, o.sameAs) && !orphan {
			kept = append(kept, o)
		} else if err := m.run(ctx, "DROP "+o.kind+" IF EXISTS "+quoteMySQL(o.name)); err != nil {
			return err
		}
	}
	missing := slices.DeleteFunc(slices.Clone(saved.objects), func(o object) bool { return slices.ContainsFunc(kept, o.sameAs) })
	// A view may rest on a later one, so what fails is tried again for as long as something else succeeds.
	for before := 0; len(missing) != before; {
		before, err = len(missing), nil
		missing = slices.DeleteFunc(missing, func(o object) bool {
			failure := m.run(ctx, o.definition)
			if failure == nil && o.copy != "" {
				failure = m.run(ctx, fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s", quoteMySQL(o.name), o.columns, o.copy))
			}
			err = errors.Join(err, failure)
			return failure == nil
		})
	}
	return err
}

// mark changes whenever a statement that could write has begun.
func (m *mysql) mark(ctx context.Context) (string, error) {
	counters, err := m.query(
		ctx,
		`SHOW GLOBAL STATUS WHERE Variable_name REGEXP '^Com_(insert|update|delete|replace|load|truncate|create|alter|drop|rename)'`,
	)
	return fmt.Sprint(counters), err
}

// endSessions waits for them, since a statement may outlive its client and still commit.
func (m *mysql) endSessions(ctx context.Context) error {
	for {
		sessions, err := m.list(ctx, "SELECT id FROM information_schema.processlist WHERE user = ?", template)
		if err != nil || len(sessions) == 0 {
			return err
		}
		for _, id := range sessions {
			_ = m.run(ctx, "KILL "+id) // It may have ended by itself.
		}
		time.Sleep(time.Millisecond)
	}
}

func (m *mysql) checkpoint(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.endSessions(ctx); err != nil {
		return err
	}
	databases, err := m.databases(ctx)
	if err != nil {
		return err
	}
	m.saved = map[string]schema{}
	for _, database := range databases {
		if m.saved[database], err = m.save(ctx, database); err != nil {
			return err
		}
	}
	m.cleanAt, err = m.mark(ctx)
	return err
}

func (m *mysql) restore(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.endSessions(ctx); err != nil {
		return err
	}
	if mark, err := m.mark(ctx); err != nil || mark == m.cleanAt {
		return err
	}
	databases, err := m.databases(ctx)
	if err != nil {
		return err
	}
	for _, database := range databases {
		if _, saved := m.saved[database]; !saved {
			if err := m.run(ctx, "DROP DATABASE "+quoteMySQL(database)); err != nil {
				return err
			}
		}
	}
	for database, saved := range m.saved {
		if err := m.rebuild(ctx, database, saved); err != nil {
			return err
		}
	}
	m.cleanAt, err = m.mark(ctx)
	return err
}
