package engine

import (
	"unsafe"

	"github.com/ebbdb/ebb/engine/internal/exec"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
)

// ResultKind says what a statement returned.
type ResultKind uint8

const (
	// ResultVoid is no result: a plain write, or DDL that changed nothing.
	ResultVoid ResultKind = iota
	// ResultRows is the rows of a SELECT or of RETURNING, or the [touched] count of a TOUCH.
	ResultRows
	// ResultConditional is the rows of a conditional write, whose first column is [applied].
	ResultConditional
	// ResultDescribe is the rows of a DESCRIBE.
	ResultDescribe
	// ResultKeyspace follows USE.
	ResultKeyspace
	// ResultSchemaChange follows DDL that changed something.
	ResultSchemaChange
)

// Column describes a result column or a bind marker.
type Column struct {
	Keyspace, Table, Name string
	Type                  *types.Type
}

// publicColumns converts the slice without a copy. It compiles only while the two structs are identical.
func publicColumns(columns []plan.Column) []Column {
	return unsafe.Slice((*Column)(unsafe.SliceData(columns)), len(columns))
}

// SchemaChange describes one change to the schema, in the native protocol's words.
type SchemaChange struct {
	// Action is CREATED, UPDATED or DROPPED.
	Action string
	// Target is KEYSPACE, TABLE or TYPE.
	Target string
	// Name is empty for a keyspace.
	Keyspace, Name string
}

func publicChange(change schema.Change) SchemaChange {
	return SchemaChange{Action: string(change.Kind), Target: string(change.Target), Keyspace: change.Keyspace, Name: change.Name}
}

// Result is a statement's result. One that has Columns must be closed.
type Result struct {
	Kind ResultKind
	// Applied is false only for a conditional write that did not apply.
	Applied bool
	// SyncOwed is set, under [Request.DeferSync], if a call of [DB.Sync] must
	// succeed before this result is reported.
	SyncOwed bool
	// Columns describes the rows, and is nil for the kinds that have none. It is shared and read-only.
	Columns []Column
	// Keyspace is the keyspace of a [ResultKeyspace].
	Keyspace string
	// Change is the change of a [ResultSchemaChange].
	Change *SchemaChange

	inner exec.Result
}

// fill sets the exported fields from the inner result.
func (r *Result) fill() *Result {
	inner := &r.inner
	r.Applied, r.SyncOwed, r.Columns = inner.Applied, inner.NeedsSync, publicColumns(inner.Columns)
	switch {
	case inner.Change != nil:
		r.Kind, r.Change = ResultSchemaChange, new(publicChange(*inner.Change))
	case inner.Kind == plan.KindUse:
		r.Kind, r.Keyspace = ResultKeyspace, inner.Keyspace
	case inner.Columns == nil:
		r.Kind = ResultVoid
	case inner.IsConditional:
		r.Kind = ResultConditional
	case inner.Kind == plan.KindDescribe:
		r.Kind = ResultDescribe
	default:
		r.Kind = ResultRows
	}
	return r
}

// Next returns the next row, or nil after the last. The row and its values are
// valid until the next call of Next or Close.
func (r *Result) Next() ([][]byte, error) {
	row, err := r.inner.Next()
	return row, publicError(err)
}

// PagingState resumes the read after this page, once Next has returned nil. It
// is nil if no page follows.
func (r *Result) PagingState() []byte { return r.inner.PagingState }

// Close releases the rows. It may be called more than once, and on any result.
func (r *Result) Close() { r.inner.Close() }
