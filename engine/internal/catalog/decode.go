package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// decoder rebuilds a schema from catalog entries.
type decoder struct {
	schema *schema.Schema
	// pendingTypes holds the user-defined types that are not yet decoded. Each
	// is decoded at its first reference, so entries may be in any order.
	pendingTypes map[ast.Name]*userTypeEntry
}

// decodeSchema returns the schema that the stored entries describe, and fills in c.progress and c.droppedLogs.
func (c *Catalog) decodeSchema(stored map[string][]byte) (*schema.Schema, error) {
	d := &decoder{schema: schema.New(c.registry.GetKeyspaces), pendingTypes: map[ast.Name]*userTypeEntry{}}
	var tables []*tableEntry
	for name, value := range stored {
		var e entry
		err := json.Unmarshal(value, &e)
		switch {
		case e.Version > entryVersion:
			return nil, fmt.Errorf("the schema entry %q has format version %d, and this ebb reads only version %d: use a newer ebb", name, e.Version, entryVersion)
		case err != nil:
			return nil, newCorruptEntryError(name, err)
		case e.Keyspace != nil:
			keyspace := e.Keyspace
			d.schema = d.schema.With(&schema.Keyspace{Name: keyspace.Name, Replication: keyspace.Replication, DurableWrites: keyspace.DurableWrites})
		case e.Type != nil:
			d.pendingTypes[ast.Name{Keyspace: e.Type.Keyspace, Name: e.Type.Name}] = e.Type
		case e.Table != nil:
			tables = append(tables, e.Table)
		case e.Progress != nil:
			c.progress = *e.Progress
		case e.DroppedLog != nil:
			c.droppedLogs[ast.Name{Keyspace: e.DroppedLog.Keyspace, Name: e.DroppedLog.Table}] = e.DroppedLog.LastSeq
		default:
			return nil, newCorruptEntryError(name, errors.New("it contains no schema object"))
		}
	}
	for _, name := range slices.Collect(maps.Keys(d.pendingTypes)) {
		if _, err := d.resolveUserType(name); err != nil {
			return nil, newCorruptEntryError(formatEntryName(schema.TypeTarget, name.Keyspace, name.Name), err)
		}
	}
	for _, e := range tables {
		if err := d.addTable(e); err != nil {
			return nil, newCorruptEntryError(formatEntryName(schema.TableTarget, e.Keyspace, e.Name), err)
		}
	}
	return d.schema, nil
}

func newCorruptEntryError(name string, cause error) error {
	return cqlerr.New(cqlerr.Damaged, "the schema entry %q is corrupt: %w", name, cause)
}

// resolveUserType returns a user-defined type, and first decodes it if it is pending.
func (d *decoder) resolveUserType(name ast.Name) (*types.Type, error) {
	keyspace, err := d.schema.Keyspace(name.Keyspace)
	if err != nil {
		return nil, err
	}
	e := d.pendingTypes[name]
	if e == nil {
		return keyspace.Type(name.Name)
	}
	// Deleting first makes a recursive type fail as unknown, instead of recursing indefinitely.
	delete(d.pendingTypes, name)
	fieldTypes, err := d.decodeTypes(name.Keyspace, e.FieldTypes)
	if err != nil {
		return nil, err
	}
	if len(fieldTypes) != len(e.FieldNames) {
		return nil, fmt.Errorf("type %s has %d field_names and %d field_types", e.Name, len(e.FieldNames), len(fieldTypes))
	}
	udt := types.UDTOf(e.Keyspace, e.Name, e.FieldNames, fieldTypes)
	d.schema = d.schema.With(d.schema.FindKeyspace(name.Keyspace).WithType(udt))
	return udt, nil
}

func (d *decoder) decodeTypes(keyspace string, entries []typeEntry) ([]*types.Type, error) {
	decoded := make([]*types.Type, len(entries))
	for i, e := range entries {
		var err error
		decoded[i], err = d.decodeType(keyspace, e)
		if err != nil {
			return nil, err
		}
	}
	return decoded, nil
}

func (d *decoder) decodeType(keyspace string, e typeEntry) (*types.Type, error) {
	scalar := types.Scalar(e.Kind)
	if scalar != nil {
		return scalar, nil
	}
	if e.Kind == userTypeKind {
		udt, err := d.resolveUserType(ast.Name{Keyspace: keyspace, Name: e.Name})
		if err == nil && e.Frozen {
			udt = udt.Freeze()
		}
		return udt, err
	}
	kind, err := parseEnum("type kind", e.Kind, types.KindList, types.KindVector)
	if err != nil {
		return nil, err
	}
	if len(e.Elems) == 0 || kind == types.KindMap && len(e.Elems) != 2 {
		return nil, fmt.Errorf("a %s type has %d element types", kind, len(e.Elems))
	}
	elems, err := d.decodeTypes(keyspace, e.Elems)
	return &types.Type{Kind: kind, Frozen: e.Frozen, Elems: elems, Dimension: e.Dimension}, err
}

func (d *decoder) addTable(e *tableEntry) error {
	keyspace, err := d.schema.Keyspace(e.Keyspace)
	if err != nil {
		return err
	}
	table := &schema.Table{
		Keyspace: e.Keyspace, Name: e.Name, ID: e.ID, UUID: e.UUID,
		NextColumnID: e.NextColumnID, IsCounter: e.Counter, Options: e.Options,
	}
	var nextPositions [schema.Regular + 1]int
	for _, stored := range e.Columns {
		column := &schema.Column{Name: stored.Name, ID: stored.ID, Descending: stored.Descending}
		column.Kind, column.Type, err = d.decodeKindAndType(e.Keyspace, stored.Kind, stored.Type)
		if err != nil {
			return err
		}
		column.MaxTTL = stored.MaxTTL
		if stored.DefaultTTL != nil {
			column.DefaultTTL, column.HasDefaultTTL = *stored.DefaultTTL, true
		}
		column.Position = nextPositions[column.Kind]
		nextPositions[column.Kind]++
		table.Columns = append(table.Columns, column)
	}
	for _, stored := range e.Dropped {
		column := schema.DroppedColumn{Name: stored.Name, Timestamp: stored.Time, Retained: stored.Retained}
		column.Kind, column.Type, err = d.decodeKindAndType(e.Keyspace, stored.Kind, stored.Type)
		if err != nil {
			return err
		}
		table.Dropped = append(table.Dropped, column)
	}
	if len(table.Build().PartitionKey) == 0 {
		return fmt.Errorf("table %s has no partition key", e.Name)
	}
	for _, stored := range e.Indexes {
		index := &schema.Index{Name: stored.Name, ID: stored.ID, Column: table.ColumnByID(stored.Column), Class: stored.Class, SAI: stored.Class != "", Options: stored.Options}
		index.Target, err = parseEnum("index target", stored.Target, schema.Simple, schema.Full)
		if err != nil {
			return err
		}
		if index.Column == nil {
			return fmt.Errorf("index %s refers to the unknown column id %d", stored.Name, stored.Column)
		}
		table.Indexes = append(table.Indexes, index)
	}
	d.schema = d.schema.With(keyspace.WithTable(table))
	return nil
}

func (d *decoder) decodeKindAndType(keyspace, kindName string, e typeEntry) (schema.ColumnKind, *types.Type, error) {
	kind, kindErr := parseEnum("column kind", kindName, schema.PartitionKey, schema.Regular)
	columnType, typeErr := d.decodeType(keyspace, e)
	return kind, columnType, errors.Join(kindErr, typeErr)
}

// parseEnum returns the constant in [first, last] whose String is name. fieldName is for the error message.
func parseEnum[T interface {
	~uint8
	fmt.Stringer
}](fieldName, name string, first, last T) (T, error) {
	for value := first; value <= last; value++ {
		if value.String() == name {
			return value, nil
		}
	}
	return 0, fmt.Errorf("unknown %s %q", fieldName, name)
}
