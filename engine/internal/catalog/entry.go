package catalog

import (
	"github.com/google/uuid"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/parser/ast"
)

// The types in this file are the catalog's format on disk: one JSON entry for each
// keyspace, user-defined type and table, one for the expiry log of each dropped table,
// and one progressEntry. A change that an older ebb would misread needs a new entryVersion.
const entryVersion = 1

// entry is one catalog entry. Exactly one of its pointer fields is set.
type entry struct {
	Version    int              `json:"version"`
	Keyspace   *keyspaceEntry   `json:"keyspace,omitempty"`
	Type       *userTypeEntry   `json:"type,omitempty"`
	Table      *tableEntry      `json:"table,omitempty"`
	Progress   *progressEntry   `json:"progress,omitempty"`
	DroppedLog *droppedLogEntry `json:"dropped_log,omitempty"`
}

// droppedLogEntry holds the last sequence number of a dropped table's expiry log.
type droppedLogEntry struct {
	Keyspace string `json:"keyspace"`
	Table    string `json:"table"`
	LastSeq  int64  `json:"last_seq"`
}

func formatDroppedLogName(table ast.Name) string {
	return "dropped_log/" + table.Keyspace + "/" + table.Name
}

const progressEntryName = "progress"

// progressEntry is the catalog's persistent state that is not part of the schema.
type progressEntry struct {
	// LastID is the highest id allocated to a table or index.
	LastID   uint32           `json:"last_id"`
	Building *indexBuildEntry `json:"building,omitempty"`
}

// indexBuildEntry identifies an index whose build is in progress.
type indexBuildEntry struct {
	Keyspace string `json:"keyspace"`
	Table    string `json:"table"`
	Index    uint32 `json:"index"`
}

// formatEntryName returns the name of an object's entry. Keyspace names
// cannot contain a slash, so the result is unique.
func formatEntryName(target schema.ChangeTarget, keyspace, name string) string {
	switch target {
	case schema.TableTarget:
		return "table/" + keyspace + "/" + name
	case schema.TypeTarget:
		return "type/" + keyspace + "/" + name
	}
	return "keyspace/" + keyspace
}

type keyspaceEntry struct {
	Name          string            `json:"name"`
	Replication   map[string]string `json:"replication"`
	DurableWrites bool              `json:"durable_writes"`
}

type userTypeEntry struct {
	Keyspace   string      `json:"keyspace"`
	Name       string      `json:"name"`
	FieldNames []string    `json:"field_names"`
	FieldTypes []typeEntry `json:"field_types"`
}

type tableEntry struct {
	Keyspace     string               `json:"keyspace"`
	Name         string               `json:"name"`
	ID           uint32               `json:"id"`
	UUID         uuid.UUID            `json:"uuid"`
	Columns      []columnEntry        `json:"columns"`
	NextColumnID uint32               `json:"next_column_id"`
	Counter      bool                 `json:"counter,omitempty"`
	Indexes      []indexEntry         `json:"indexes,omitempty"`
	Dropped      []droppedColumnEntry `json:"dropped_columns,omitempty"`
	Options      schema.Options       `json:"options"`
}

// columnEntry is a column. Its position is implicit: key columns are stored in key order.
type columnEntry struct {
	Name       string    `json:"name"`
	ID         uint32    `json:"id"`
	Kind       string    `json:"kind"`
	Type       typeEntry `json:"type"`
	Descending bool      `json:"descending,omitempty"`
	DefaultTTL *int32    `json:"default_ttl,omitempty"`
	MaxTTL     int32     `json:"max_ttl,omitempty"`
}

type droppedColumnEntry struct {
	Name     string                `json:"name"`
	Kind     string                `json:"kind"`
	Type     typeEntry             `json:"type"`
	Time     int64                 `json:"time"`
	Retained *schema.RetainedCells `json:"retained,omitempty"`
}

type indexEntry struct {
	Name    string            `json:"name"`
	ID      uint32            `json:"id"`
	Column  uint32            `json:"column"`
	Target  string            `json:"target"`
	Class   string            `json:"class,omitempty"`
	Options map[string]string `json:"options,omitempty"`
}

// typeEntry is a CQL type. A user-defined type is referenced by name only.
type typeEntry struct {
	Kind      string      `json:"kind"`
	Frozen    bool        `json:"frozen,omitempty"`
	Name      string      `json:"name,omitempty"`
	Elems     []typeEntry `json:"of,omitempty"`
	Dimension int         `json:"dimension,omitempty"`
}

const userTypeKind = "user"
