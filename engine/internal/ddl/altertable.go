package ddl

import (
	"reflect"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

func (e *editor) alterTable(stmt *ast.AlterTable) error {
	old, err := e.lookupTable(stmt.Table, stmt.IfExists)
	if old == nil {
		return err
	}
	table := old.Edit()
	switch stmt.Kind {
	case ast.AlterAdd:
		err = e.alterAdd(table, stmt)
	case ast.AlterDrop:
		err = e.alterDrop(table, stmt)
	case ast.AlterRename:
		err = alterRename(table, stmt)
	case ast.AlterOptions:
		err = alterOptions(table, stmt.Properties)
	case ast.AlterSetDefaultTTL, ast.AlterDropDefaultTTL, ast.AlterSetMaxTTL, ast.AlterDropMaxTTL:
		err = alterColumnTTL(table, stmt)
	case ast.AlterColumnType:
		err = cqlerr.Invalidf("a column's type cannot be changed: add a column of the new type to table %s instead", table)
	}
	if err != nil {
		return err
	}
	if err := checkTable(table.Build(), cqlerr.Config); err != nil {
		return err
	}
	if !reflect.DeepEqual(table.Columns, old.Columns) || !reflect.DeepEqual(table.Options, old.Options) {
		e.putTable(schema.Updated, table)
	}
	return nil
}

func (e *editor) alterAdd(table *schema.Table, stmt *ast.AlterTable) error {
	oldColumnCount := len(table.Columns)
	if err := addColumns(e.Schema.FindKeyspace(table.Keyspace), table, stmt.Add, stmt.IfColumn); err != nil {
		return err
	}
	// Whether a table is a counter table never changes, even if it has only key columns.
	for _, column := range table.Columns[oldColumnCount:] {
		if column.Type.Kind == types.KindCounter && !table.IsCounter {
			return newMixedCountersError(cqlerr.Config, table, column)
		}
	}
	return nil
}

// checkReAddedColumn applies Cassandra's rules on reusing a dropped column's name.
func checkReAddedColumn(column *schema.Column, dropped schema.DroppedColumn) error {
	name := schema.Quote(column.Name)
	switch {
	case dropped.Type.Kind == types.KindCounter:
		return cqlerr.Invalidf("the dropped counter %s cannot be added again: choose another name", name)
	case !column.Type.CanReplace(dropped.Type):
		return cqlerr.Invalidf("column %s was dropped with type %.64s and cannot be added again as %.64s: choose another name", name, dropped.Type, column.Type)
	case column.Kind != dropped.Kind:
		return cqlerr.Invalidf("column %s was %s when it was dropped and cannot be added again as %s: choose another name", name, dropped.Kind, column.Kind)
	}
	return nil
}

// indexDroppedColumns maps the name of each dropped column to its index in table.Dropped.
func indexDroppedColumns(table *schema.Table) map[string]int {
	indexes := make(map[string]int, len(table.Dropped))
	for i, dropped := range table.Dropped {
		indexes[dropped.Name] = i
	}
	return indexes
}

func (e *editor) alterDrop(table *schema.Table, stmt *ast.AlterTable) error {
	timestamp := e.Timestamp
	if stmt.DropTimestamp != nil {
		timestamp = *stmt.DropTimestamp
	}
	newlyDropped := map[string]schema.DroppedColumn{}
	droppedIndexes := indexDroppedColumns(table)
	for _, name := range stmt.Drop {
		if stmt.IfColumn && table.FindColumn(name) == nil {
			continue
		}
		column, err := table.Column(name)
		if err != nil {
			return err
		}
		if column.IsKey() {
			return cqlerr.Invalidf("column %s is part of the PRIMARY KEY and cannot be dropped", schema.Quote(name))
		}
		if column.Type.Kind == types.KindUDT && column.Type.IsMultiCell() {
			return cqlerr.Invalidf("column %s cannot be dropped, because its user-defined type is not frozen", schema.Quote(name))
		}
		if err := checkNotIndexed(table, column); err != nil {
			return err
		}
		dropped := schema.DroppedColumn{Name: name, Type: expandUserTypes(column.Type), Kind: column.Kind, Timestamp: timestamp}
		// A counter cannot be added again, so its cells are not retained.
		if stmt.DropTimestamp != nil && !table.IsCounter {
			dropped.Retained = &schema.RetainedCells{ColumnID: column.ID, DropTimestamp: timestamp}
			if i, ok := droppedIndexes[name]; ok && table.Dropped[i].Retained != nil {
				dropped.Retained.DropTimestamp = max(timestamp, table.Dropped[i].Retained.DropTimestamp)
			}
		}
		newlyDropped[name] = dropped
	}
	table.Columns = slices.DeleteFunc(table.Columns, func(c *schema.Column) bool { return newlyDropped[c.Name].Type != nil })
	table.Dropped = slices.DeleteFunc(table.Dropped, func(d schema.DroppedColumn) bool { return newlyDropped[d.Name].Type != nil })
	for _, dropped := range newlyDropped {
		table.Dropped = append(table.Dropped, dropped)
	}
	return nil
}

// expandUserTypes returns t with each user-defined type replaced by a tuple.
func expandUserTypes(t *types.Type) *types.Type {
	if !t.Contains(types.KindUDT) {
		return t
	}
	expanded := *t
	expanded.Elems = make([]*types.Type, len(t.Elems))
	for i, elem := range t.Elems {
		expanded.Elems[i] = expandUserTypes(elem)
	}
	if t.Kind == types.KindUDT {
		return types.TupleOf(expanded.Elems...)
	}
	return &expanded
}

func checkNotIndexed(table *schema.Table, column *schema.Column) error {
	for _, index := range table.Indexes {
		if index.Column == column {
			return cqlerr.Invalidf("index %s depends on column %s: drop the index first", schema.Quote(index.Name), schema.Quote(column.Name))
		}
	}
	return nil
}

func alterRename(table *schema.Table, stmt *ast.AlterTable) error {
	renamed := map[string]bool{}
	newNames := map[string]bool{}
	for _, rename := range stmt.Renames {
		if stmt.IfColumn && table.FindColumn(rename.From) == nil {
			continue
		}
		column, err := table.Column(rename.From)
		if err != nil {
			return err
		}
		if !column.IsKey() {
			return cqlerr.Invalidf("column %s cannot be renamed: only PRIMARY KEY columns can", schema.Quote(rename.From))
		}
		if renamed[rename.From] {
			return cqlerr.Invalidf("column %s is renamed twice", schema.Quote(rename.From))
		}
		if newNames[rename.To] || table.FindColumn(rename.To) != nil {
			return cqlerr.Invalidf("table %s already has a column %s", table, schema.Quote(rename.To))
		}
		if err := checkColumnName(rename.To); err != nil {
			return err
		}
		if err := checkNotIndexed(table, column); err != nil {
			return err
		}
		renamed[rename.From], newNames[rename.To] = true, true
		column.Name = rename.To
	}
	return nil
}

func alterOptions(table *schema.Table, properties []ast.Property) error {
	if hasProperty(properties, "id") {
		return cqlerr.Configf("table option id cannot be changed")
	}
	if hasProperty(properties, "expiry_log_after") {
		return cqlerr.Configf("expiry_log_after is for CREATE TABLE only, because a change would renumber the expiry log")
	}
	return setOptions(&table.Options, properties)
}
