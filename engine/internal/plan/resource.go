package plan

import "github.com/ebbdb/ebb/engine/internal/schema"

// Access is what a plan does to a [Resource].
type Access uint8

const (
	// ReadData reads rows, or expiry log records.
	ReadData Access = iota
	// WriteData changes rows.
	WriteData
	// ReadSchema and WriteSchema concern definitions, and not rows.
	ReadSchema
	WriteSchema
)

// Resource is a table, a whole keyspace if Table is empty, or the whole store if Keyspace is empty too.
type Resource struct {
	Keyspace, Table string
	Access          Access
}

// NewTableResource returns the resource of one table.
func NewTableResource(table *schema.Table, access Access) Resource {
	return Resource{Keyspace: table.Keyspace, Table: table.Name, Access: access}
}
