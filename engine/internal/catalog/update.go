package catalog

import (
	"context"

	"github.com/ebbdb/ebb/engine/internal/ddl"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// newSchemaUpdate returns the update that changes storage from old to result.Schema.
func newSchemaUpdate(old *schema.Schema, result ddl.Result) storage.SchemaUpdate {
	update := storage.SchemaUpdate{Put: map[string][]byte{}, Define: map[uint32]rowdata.TableSchema{}}
	for _, change := range result.Changes {
		name := formatEntryName(change.Target, change.Keyspace, change.Name)
		keyspace := result.Schema.FindKeyspace(change.Keyspace)
		switch {
		case change.Kind == schema.Dropped:
			update.Remove = append(update.Remove, name)
			if change.Target == schema.TableTarget {
				update.Drop = append(update.Drop, old.FindTable(change.Keyspace, change.Name).ID)
			}
		case change.Target == schema.KeyspaceTarget:
			update.Put[name] = marshalEntry(entry{Keyspace: encodeKeyspace(keyspace)})
		case change.Target == schema.TypeTarget:
			update.Put[name] = marshalEntry(entry{Type: encodeUserType(keyspace.FindType(change.Name))})
		default:
			table := keyspace.FindTable(change.Name)
			update.Put[name] = marshalEntry(entry{Table: encodeTable(table)})
			update.Define[table.ID] = newTableSchema(table)
		}
	}
	return update
}

// commitUpdate applies update and stores c.progress, atomically.
func (c *Catalog) commitUpdate(ctx context.Context, update storage.SchemaUpdate) error {
	if update.Put == nil {
		update.Put = map[string][]byte{}
	}
	update.Put[progressEntryName] = marshalEntry(entry{Progress: &c.progress})
	return c.store.UpdateSchema(ctx, update)
}

// newDefineUpdate returns an update that only replaces the schema of one table.
func newDefineUpdate(tableID uint32, tableSchema rowdata.TableSchema) storage.SchemaUpdate {
	return storage.SchemaUpdate{Define: map[uint32]rowdata.TableSchema{tableID: tableSchema}}
}
