package catalog

import (
	"encoding/binary"

	iradix "github.com/hashicorp/go-immutable-radix/v2"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/internal/system"
	"github.com/ebbdb/ebb/storage"
)

// Snapshot is one version of the schema, with a storage handle for each table. It is immutable.
type Snapshot struct {
	*schema.Schema
	Store *storage.Store

	// handles maps each user table's id to its handle. Each snapshot has its own map, so the
	// handle of a table dropped later is not nil, and fails with [rowdata.ErrTableDropped].
	handles  *iradix.Tree[*storage.Table]
	registry *system.Registry
	state    system.State
}

func encodeHandleKey(id uint32) []byte { return binary.BigEndian.AppendUint32(nil, id) }

// GetStorageTable returns the storage handle of one of the snapshot's tables, or nil for a system table.
func (s *Snapshot) GetStorageTable(table *schema.Table) *storage.Table {
	handle, _ := s.handles.Get(encodeHandleKey(table.ID))
	return handle
}

// NewSystemSource returns the source of a system table's rows, or nil for any other table.
func (s *Snapshot) NewSystemSource(table *schema.Table) *system.Source {
	if !table.IsSystem() {
		return nil
	}
	return s.registry.NewSource(&s.state, table)
}

// SchemaVersion returns the snapshot's unique UUID, which system.local reports as schema_version.
func (s *Snapshot) SchemaVersion() [16]byte { return s.state.SchemaVersion }
