package catalog

import (
	"encoding/json"
	"fmt"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
)

func encodeKeyspace(keyspace *schema.Keyspace) *keyspaceEntry {
	return &keyspaceEntry{Name: keyspace.Name, Replication: keyspace.Replication, DurableWrites: keyspace.DurableWrites}
}

func encodeUserType(udt *types.Type) *userTypeEntry {
	return &userTypeEntry{Keyspace: udt.Keyspace, Name: udt.Name, FieldNames: udt.FieldNames, FieldTypes: encodeTypes(udt.Elems)}
}

func encodeType(t *types.Type) typeEntry {
	if t.Kind == types.KindUDT {
		return typeEntry{Kind: userTypeKind, Frozen: t.Frozen, Name: t.Name}
	}
	return typeEntry{Kind: t.Kind.String(), Frozen: t.Frozen, Elems: encodeTypes(t.Elems), Dimension: t.Dimension}
}

func encodeTypes(list []*types.Type) []typeEntry {
	entries := make([]typeEntry, len(list))
	for i, t := range list {
		entries[i] = encodeType(t)
	}
	return entries
}

func encodeTable(table *schema.Table) *tableEntry {
	e := &tableEntry{
		Keyspace: table.Keyspace, Name: table.Name, ID: table.ID, UUID: table.UUID,
		NextColumnID: table.NextColumnID, Counter: table.IsCounter, Options: table.Options,
	}
	for _, column := range table.Columns {
		encoded := columnEntry{Name: column.Name, ID: column.ID, Kind: column.Kind.String(), Type: encodeType(column.Type), Descending: column.Descending}
		encoded.MaxTTL = column.MaxTTL
		if column.HasDefaultTTL {
			encoded.DefaultTTL = &column.DefaultTTL
		}
		e.Columns = append(e.Columns, encoded)
	}
	for _, index := range table.Indexes {
		e.Indexes = append(e.Indexes, indexEntry{
			Name: index.Name, ID: index.ID, Column: index.Column.ID, Target: index.Target.String(), Class: index.Class, Options: index.Options,
		})
	}
	for _, dropped := range table.Dropped {
		e.Dropped = append(e.Dropped, droppedColumnEntry{
			Name: dropped.Name, Kind: dropped.Kind.String(), Type: encodeType(dropped.Type), Time: dropped.Timestamp, Retained: dropped.Retained,
		})
	}
	return e
}

func marshalEntry(e entry) []byte {
	e.Version = entryVersion
	encoded, err := json.Marshal(e)
	if err != nil {
		panic(fmt.Sprintf("marshaling a catalog entry of a validated schema: %v", err))
	}
	return encoded
}
