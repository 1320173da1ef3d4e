package ddl

import (
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

func (e *editor) createType(stmt *ast.CreateType) error {
	keyspace, err := e.lookupKeyspace(stmt.Type, false)
	if err != nil {
		return err
	}
	if keyspace.FindType(stmt.Type.Name) != nil {
		if stmt.IfNotExists {
			return nil
		}
		return cqlerr.Invalidf("type %s already exists in keyspace %s", schema.Quote(stmt.Type.Name), schema.Quote(keyspace.Name))
	}
	if err := checkColumnName(stmt.Type.Name); err != nil {
		return err
	}
	udt, err := addFields(keyspace, types.UDTOf(keyspace.Name, stmt.Type.Name, nil, nil), stmt.Fields...)
	if err != nil {
		return err
	}
	if err := checkFieldNames(udt); err != nil {
		return err
	}
	return e.putType(schema.Created, udt)
}

// addFields returns a copy of udt with fields appended.
func addFields(keyspace *schema.Keyspace, udt *types.Type, fields ...ast.FieldDef) (*types.Type, error) {
	names := slices.Clone(udt.FieldNames)
	elems := slices.Clone(udt.Elems)
	for _, field := range fields {
		t, err := keyspace.ResolveType(field.Type)
		if err != nil {
			return nil, err
		}
		if err := checkField(udt, field, t); err != nil {
			return nil, err
		}
		names = append(names, field.Name)
		elems = append(elems, t)
	}
	return types.UDTOf(udt.Keyspace, udt.Name, names, elems), nil
}

func checkField(udt *types.Type, field ast.FieldDef, t *types.Type) error {
	switch {
	case t.Kind == types.KindCounter:
		return cqlerr.Invalidf("field %s cannot be a counter: a user-defined type cannot contain counters", schema.Quote(field.Name))
	case t.Kind == types.KindUDT && !t.Frozen:
		return cqlerr.Invalidf("field %s must be frozen<%.64s>, as any user-defined type inside another", schema.Quote(field.Name), t)
	case t.ReferencesUDT(udt.Keyspace, udt.Name):
		return cqlerr.Invalidf("field %s would make type %s recursive", schema.Quote(field.Name), schema.Quote(udt.Name))
	}
	return nil
}

func checkFieldNames(udt *types.Type) error {
	seen := make(map[string]bool, len(udt.FieldNames))
	for _, name := range udt.FieldNames {
		if seen[name] {
			return cqlerr.Invalidf("type %s already has a field %s", schema.Quote(udt.Name), schema.Quote(name))
		}
		if err := checkColumnName(name); err != nil {
			return err
		}
		seen[name] = true
	}
	return nil
}

func (e *editor) putType(kind schema.ChangeKind, udt *types.Type) error {
	e.Schema = e.Schema.With(e.Schema.FindKeyspace(udt.Keyspace).WithType(udt))
	e.recordChange(kind, schema.TypeTarget, udt.Keyspace, udt.Name)
	return schema.CheckTypeSize(udt)
}

// lookupUserType returns the named type and its keyspace, and checks that they can be
// modified. With ifExists, it returns nil and no error for a missing type.
func (e *editor) lookupUserType(name ast.Name, ifExists bool) (*schema.Keyspace, *types.Type, error) {
	keyspace, err := e.lookupKeyspace(name, ifExists)
	switch {
	case keyspace == nil:
		return nil, nil, err
	case ifExists:
		return keyspace, keyspace.FindType(name.Name), nil
	}
	udt, err := keyspace.Type(name.Name)
	return keyspace, udt, err
}

func (e *editor) alterType(stmt *ast.AlterType) error {
	keyspace, old, err := e.lookupUserType(stmt.Type, stmt.IfExists)
	if old == nil {
		return err
	}
	var udt *types.Type
	switch stmt.Kind {
	case ast.AlterAdd:
		if stmt.IfField && old.FieldIndex(stmt.Field.Name) >= 0 {
			return nil
		}
		if udt, err = addFields(keyspace, old, stmt.Field); err != nil {
			return err
		}
		err = cmp.Or(checkNotInPartitionKey(keyspace, old), checkNoOrderedDuration(keyspace, udt))
	case ast.AlterRename:
		udt, err = renameFields(old, stmt)
	default:
		err = cqlerr.Invalidf("a field's type cannot be changed: add a field of the new type to type %s instead", schema.Quote(old.Name))
	}
	if err != nil {
		return err
	}
	if err := checkFieldNames(udt); err != nil || udt.Equal(old) {
		return err
	}
	if err := e.putType(schema.Updated, udt); err != nil {
		return err
	}
	return e.propagateType(keyspace, udt)
}

// checkNotInPartitionKey rejects a new field that would change the serialization, and
// so the tokens, of partition keys that are already stored.
func checkNotInPartitionKey(keyspace *schema.Keyspace, udt *types.Type) error {
	for table := range keyspace.Tables() {
		if referencesType(table.PartitionKey, udt) {
			return cqlerr.Invalidf("cannot add a field to type %s while it is in the partition key of table %s", schema.Quote(udt.Name), table)
		}
	}
	return nil
}

// checkNoOrderedDuration rejects a duration in a type that a clustering column or an index uses. No
// CREATE statement could create such a table, so its dump would not load.
func checkNoOrderedDuration(keyspace *schema.Keyspace, udt *types.Type) error {
	if !udt.ContainsDuration() {
		return nil
	}
	for table := range keyspace.Tables() {
		ordered := slices.Clone(table.Clustering)
		for _, index := range table.Indexes {
			ordered = append(ordered, index.Column)
		}
		if referencesType(ordered, udt) {
			return cqlerr.Invalidf("durations have no order, so one cannot be added to type %s while it is in the primary key or an index of table %s", schema.Quote(udt.Name), table)
		}
	}
	return nil
}

// renameFields applies all renames simultaneously, so two fields can swap names.
func renameFields(old *types.Type, stmt *ast.AlterType) (*types.Type, error) {
	names := slices.Clone(old.FieldNames)
	for _, rename := range stmt.Renames {
		if i := old.FieldIndex(rename.From); i >= 0 {
			names[i] = rename.To
		} else if !stmt.IfField {
			return nil, cqlerr.Invalidf("type %s has no field %s%s", schema.Quote(old.Name), schema.Quote(rename.From),
				schema.Suggest(rename.From, slices.Values(old.FieldNames)))
		}
	}
	return types.UDTOf(old.Keyspace, old.Name, names, old.Elems), nil
}

// propagateType updates the keyspace's other types and tables to the new version of udt.
func (e *editor) propagateType(keyspace *schema.Keyspace, udt *types.Type) error {
	for other := range keyspace.Types() {
		if other.Name != udt.Name && other.ReferencesUDT(udt.Keyspace, udt.Name) {
			if err := e.putType(schema.Updated, other.ReplaceUDT(udt)); err != nil {
				return err
			}
		}
	}
	for table := range keyspace.Tables() {
		if !referencesType(table.Columns, udt) {
			continue
		}
		table = table.Edit()
		for _, column := range table.Columns {
			column.Type = column.Type.ReplaceUDT(udt)
			if err := schema.CheckTypeSize(column.Type); err != nil {
				return err
			}
		}
		e.putTable(schema.Updated, table)
	}
	return nil
}

func referencesType(columns []*schema.Column, udt *types.Type) bool {
	return slices.ContainsFunc(columns, func(c *schema.Column) bool { return c.Type.ReferencesUDT(udt.Keyspace, udt.Name) })
}

func (e *editor) dropType(stmt *ast.DropType) error {
	keyspace, udt, err := e.lookupUserType(stmt.Type, stmt.IfExists)
	if udt == nil {
		return err
	}
	for other := range keyspace.Types() {
		if other != udt && other.ReferencesUDT(udt.Keyspace, udt.Name) {
			return cqlerr.Invalidf("type %s cannot be dropped while type %s uses it", schema.Quote(udt.Name), schema.Quote(other.Name))
		}
	}
	for table := range keyspace.Tables() {
		if referencesType(table.Columns, udt) {
			return cqlerr.Invalidf("type %s cannot be dropped while table %s uses it", schema.Quote(udt.Name), table)
		}
	}
	e.Schema = e.Schema.With(keyspace.WithoutType(udt.Name))
	e.recordChange(schema.Dropped, schema.TypeTarget, udt.Keyspace, udt.Name)
	return nil
}
