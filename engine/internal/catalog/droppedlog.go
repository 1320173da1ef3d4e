package catalog

import (
	"maps"

	"github.com/ebbdb/ebb/engine/internal/ddl"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage"
)

// trackDroppedLogs extends update so that it stores the last expiry log sequence number of each dropped
// table, and removes the stored number of each log that a table of the same name now continues.
// Call publish after update is committed, to make the same changes to c.droppedLogs.
func (c *Catalog) trackDroppedLogs(old *Snapshot, result ddl.Result, update *storage.SchemaUpdate) (publish func()) {
	dropped := map[ast.Name]*storage.Table{}
	var continued []ast.Name
	for _, change := range result.Changes {
		name := ast.Name{Keyspace: change.Keyspace, Name: change.Name}
		switch {
		case change.Target != schema.TableTarget:
		case change.Kind == schema.Dropped:
			dropped[name] = old.GetStorageTable(old.FindTable(name.Keyspace, name.Name))
		case c.droppedLogs[name] > 0 && result.Schema.FindTable(name.Keyspace, name.Name).ExpiryLog > 0:
			continued = append(continued, name)
			update.Remove = append(update.Remove, formatDroppedLogName(name))
		}
	}
	lastSeqs := map[ast.Name]int64{}
	update.PutLocked = func() map[string][]byte {
		entries := map[string][]byte{}
		for name, table := range dropped {
			lastSeq := table.GetLastLogSeq()
			if lastSeq > c.droppedLogs[name] {
				lastSeqs[name] = lastSeq
				entries[formatDroppedLogName(name)] = marshalEntry(entry{DroppedLog: &droppedLogEntry{name.Keyspace, name.Name, lastSeq}})
			}
		}
		return entries
	}
	return func() {
		for _, name := range continued {
			delete(c.droppedLogs, name)
		}
		maps.Copy(c.droppedLogs, lastSeqs)
	}
}
