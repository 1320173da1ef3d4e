package schema

// Change describes a schema change with the fields of the native protocol's
// SCHEMA_CHANGE event. The zero value means no change.
type Change struct {
	Kind   ChangeKind
	Target ChangeTarget
	// Name is that of the table or type, and empty for a keyspace.
	Keyspace, Name string
}

// ChangeKind is what happened to the target of a [Change].
type ChangeKind string

// The kinds of change.
const (
	Created ChangeKind = "CREATED"
	Updated ChangeKind = "UPDATED"
	Dropped ChangeKind = "DROPPED"
)

// ChangeTarget is the kind of object that changed. An index is part of its table.
type ChangeTarget string

// The targets of a change.
const (
	KeyspaceTarget ChangeTarget = "KEYSPACE"
	TableTarget    ChangeTarget = "TABLE"
	TypeTarget     ChangeTarget = "TYPE"
)
