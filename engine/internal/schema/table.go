package schema

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/parser/ast"
)

// Table is a table's definition. To create one, set the fields above PartitionKey and call [Table.Build].
type Table struct {
	Keyspace, Name string
	// ID identifies the table's data in storage. It is zero for a system table.
	ID uint32
	// UUID is the id that system_schema reports.
	UUID [16]byte
	// Columns are in the order of SELECT *: partition key, clustering columns,
	// statics, regular columns. The last two groups are each in name order.
	Columns []*Column
	// Indexes are in name order. All are built and ready for queries.
	Indexes []*Index
	// Dropped holds the last column dropped under each name, in name order.
	Dropped []DroppedColumn
	// NextColumnID is the id of the next column to be added.
	NextColumnID uint32
	Options

	// These are consecutive subslices of Columns.
	PartitionKey, Clustering, Statics, Regular []*Column
	IsCounter, HasStatics                      bool

	byName map[string]*Column
	byID   map[uint32]*Column
}

// ColumnKind is a column's role in its table.
type ColumnKind uint8

// The kinds of column, in the order of SELECT *.
const (
	PartitionKey ColumnKind = iota
	Clustering
	Static
	Regular
)

// String returns the kind's name in system_schema.
func (k ColumnKind) String() string {
	return [...]string{"partition_key", "clustering", "static", "regular"}[k]
}

// Column is a column of one version of a table.
type Column struct {
	Name string
	// ID identifies the column's cells in storage. A rename keeps it, and no other column of the
	// table reuses it, except through [RetainedCells]. Key columns have one too.
	ID   uint32
	Type *types.Type
	Kind ColumnKind
	// Position is the column's index in the partition key or among the clustering
	// columns. It is -1 for other columns.
	Position int
	// Index is the column's index in [Table.Columns].
	Index      int
	Descending bool
	// DefaultTTL, in seconds, overrides the table's default if HasDefaultTTL is set.
	DefaultTTL    int32
	HasDefaultTTL bool
	// MaxTTL, in seconds, caps the TTL that a write or TOUCH gives the column's cells. Zero means no cap.
	MaxTTL int32
}

// IsKey reports whether the column is part of the primary key.
func (c *Column) IsKey() bool { return c.Kind <= Clustering }

// DroppedColumn is the record of a column that ALTER TABLE DROP removed.
type DroppedColumn struct {
	Name string
	// Type has tuples instead of user-defined types, which may have been dropped since.
	Type *types.Type
	Kind ColumnKind
	// Timestamp is the timestamp of the drop, in microseconds.
	Timestamp int64
	// Retained is nil unless the drop had USING TIMESTAMP, which keeps the cells with newer timestamps.
	Retained *RetainedCells
}

// RetainedCells identifies the cells of a dropped column that become visible if it is added again.
type RetainedCells struct {
	ColumnID uint32 `json:"column_id"`
	// DropTimestamp is the highest drop timestamp of the column. Cells with a timestamp <=
	// DropTimestamp stay dropped, even if they are written later.
	DropTimestamp int64 `json:"after"`
}

// Edit returns a copy of t, including its columns and indexes, that may be
// modified until [Table.Build] is called on it.
func (t *Table) Edit() *Table {
	next := *t
	next.Columns = make([]*Column, len(t.Columns))
	for i, column := range t.Columns {
		next.Columns[i] = new(*column)
	}
	next.Indexes = make([]*Index, len(t.Indexes))
	for i, index := range t.Indexes {
		next.Indexes[i] = new(*index)
		next.Indexes[i].Column = next.Columns[index.Column.Index]
	}
	next.Dropped = slices.Clone(t.Dropped)
	return next.Build()
}

// Build sorts the columns and indexes, derives the remaining fields from them, and returns t.
func (t *Table) Build() *Table {
	slices.SortFunc(t.Columns, compareColumns)
	slices.SortFunc(t.Indexes, func(a, b *Index) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(t.Dropped, func(a, b DroppedColumn) int { return strings.Compare(a.Name, b.Name) })
	t.byName = make(map[string]*Column, len(t.Columns))
	t.byID = make(map[uint32]*Column, len(t.Columns))
	var counts [Regular + 1]int
	for i, column := range t.Columns {
		column.Index = i
		if !column.IsKey() {
			column.Position = -1
		}
		t.byName[column.Name] = column
		t.byID[column.ID] = column
		t.IsCounter = t.IsCounter || column.Type.Kind == types.KindCounter
		counts[column.Kind]++
	}
	rest := t.Columns
	for kind, part := range []*[]*Column{&t.PartitionKey, &t.Clustering, &t.Statics, &t.Regular} {
		n := counts[kind]
		*part, rest = rest[:n:n], rest[n:]
	}
	t.HasStatics = len(t.Statics) > 0
	return t
}

func compareColumns(a, b *Column) int {
	switch {
	case a.Kind != b.Kind:
		return cmp.Compare(a.Kind, b.Kind)
	case a.IsKey():
		return cmp.Compare(a.Position, b.Position)
	}
	// Cassandra compares the first byte as signed, which sorts é before a.
	if firstNonASCII := "\x80"; (a.Name < firstNonASCII) != (b.Name < firstNonASCII) {
		return strings.Compare(b.Name, a.Name)
	}
	return strings.Compare(a.Name, b.Name)
}

// String returns the table's qualified name, for messages.
func (t *Table) String() string { return Quote(t.Keyspace) + "." + Quote(t.Name) }

// CQLName returns the table's qualified name, for statements. It is never truncated.
func (t *Table) CQLName() string { return ast.Name{Keyspace: t.Keyspace, Name: t.Name}.String() }

// IsSystem reports whether t is a system table, which has no stored rows and cannot be written.
func (t *Table) IsSystem() bool { return protocol.IsSystemKeyspace(t.Keyspace) }

// PrimaryKey returns the partition key and clustering columns.
func (t *Table) PrimaryKey() []*Column {
	n := len(t.PartitionKey) + len(t.Clustering)
	return t.Columns[:n:n]
}

// FindColumn returns the column with the given name, or nil.
func (t *Table) FindColumn(name string) *Column { return t.byName[name] }

// ColumnByID returns the column with the given id, or nil if it was dropped.
func (t *Table) ColumnByID(id uint32) *Column { return t.byID[id] }

// Column returns the column with the given name.
func (t *Table) Column(name string) (*Column, error) {
	if column := t.FindColumn(name); column != nil {
		return column, nil
	}
	return nil, cqlerr.Invalidf("undefined column name %s in table %s%s",
		Quote(name), t, Suggest(name, slices.Values(slices.Sorted(maps.Keys(t.byName)))))
}

// CheckWritable returns an error if t is a system table, whose rows are read-only.
func (t *Table) CheckWritable() error {
	if t.Keyspace == "system_virtual_schema" {
		return cqlerr.Invalidf("the virtual table %s cannot be changed", t)
	}
	return CheckModifiable(t.Keyspace)
}

// CheckModifiable returns an error if keyspace is a system keyspace, in which nothing can be changed.
func CheckModifiable(keyspace string) error {
	if protocol.IsSystemKeyspace(keyspace) {
		return cqlerr.New(cqlerr.Unauthorized, "keyspace %s is a system keyspace and cannot be changed", keyspace)
	}
	return nil
}
