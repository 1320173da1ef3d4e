package schema

import (
	"iter"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Keyspace holds tables and user-defined types.
type Keyspace struct {
	Name string
	// Replication is stored and reported, but has no effect: there is one node. Its
	// "class" entry is the strategy's full class name.
	Replication   map[string]string
	DurableWrites bool
	// Virtual marks a keyspace that system_virtual_schema describes instead of system_schema.
	Virtual bool

	tables        nameMap[*Table]
	types         nameMap[*types.Type]
	tablesByIndex nameMap[*Table] // keyed by index name, which is unique in a keyspace
}

// FindTable returns the table with the given name, or nil.
func (k *Keyspace) FindTable(name string) *Table { return k.tables.get(name) }

// Table returns the table with the given name.
func (k *Keyspace) Table(name string) (*Table, error) {
	if table := k.FindTable(name); table != nil {
		return table, nil
	}
	return nil, cqlerr.Invalidf("unconfigured table %s: it does not exist in keyspace %s%s",
		Quote(name), Quote(k.Name), Suggest(name, k.tables.keys()))
}

// Tables yields the tables in name order.
func (k *Keyspace) Tables() iter.Seq[*Table] { return k.tables.values() }

// TablesFrom yields the tables whose names are >= first, in name order.
func (k *Keyspace) TablesFrom(first string) iter.Seq[*Table] { return k.tables.valuesFrom(first) }

// FindType returns the user-defined type with the given name, not frozen, or nil.
func (k *Keyspace) FindType(name string) *types.Type { return k.types.get(name) }

// Type returns the user-defined type with the given name, not frozen.
func (k *Keyspace) Type(name string) (*types.Type, error) {
	if t := k.FindType(name); t != nil {
		return t, nil
	}
	return nil, cqlerr.Invalidf("unknown type %s.%s%s", Quote(k.Name), Quote(name), Suggest(name, k.types.keys()))
}

// Types yields the user-defined types in name order.
func (k *Keyspace) Types() iter.Seq[*types.Type] { return k.types.values() }

// IndexNames yields the names of the indexes in order.
func (k *Keyspace) IndexNames() iter.Seq[string] { return k.tablesByIndex.keys() }

// FindIndex returns the index with the given name and its table, or nils.
func (k *Keyspace) FindIndex(name string) (*Table, *Index) {
	if table := k.tablesByIndex.get(name); table != nil {
		for _, index := range table.Indexes {
			if index.Name == name {
				return table, index
			}
		}
	}
	return nil, nil
}

// WithTable returns a copy of k in which table is added or replaced.
func (k *Keyspace) WithTable(table *Table) *Keyspace {
	next := k.WithoutTable(table.Name)
	next.tables = next.tables.with(table.Name, table)
	for _, index := range table.Indexes {
		next.tablesByIndex = next.tablesByIndex.with(index.Name, table)
	}
	return next
}

// WithoutTable returns a copy of k that lacks the named table.
func (k *Keyspace) WithoutTable(name string) *Keyspace {
	next := *k
	if old := k.FindTable(name); old != nil {
		next.tables = next.tables.without(name)
		for _, index := range old.Indexes {
			next.tablesByIndex = next.tablesByIndex.without(index.Name)
		}
	}
	return &next
}

// WithType returns a copy of k in which a user-defined type is added or replaced.
// The types and tables that reference it are not updated.
func (k *Keyspace) WithType(t *types.Type) *Keyspace {
	next := *k
	next.types = k.types.with(t.Name, t)
	return &next
}

// WithoutType returns a copy of k that lacks the named type.
func (k *Keyspace) WithoutType(name string) *Keyspace {
	next := *k
	next.types = k.types.without(name)
	return &next
}

// DataCenter is the name of the only node's data center.
const DataCenter = "datacenter1"
