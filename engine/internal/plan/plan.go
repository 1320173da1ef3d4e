// Package plan is the contract between compiled statements and the executor.
//
// A statement is compiled once against a schema into a [Plan], which is
// immutable and shared between goroutines. Everything that differs from one run
// to the next is in an [Env]. Values are in Cassandra's wire format throughout:
// nil is null, and an empty slice that is not nil is a zero-length value.
package plan

import "github.com/ebbdb/ebb/engine/types"

// Plan is a compiled statement, or another operation on the store, such as a dump.
type Plan interface {
	Kind() Kind
	// Resources lists the keyspaces and tables that a run may use.
	Resources() []Resource
	// Explain describes in one line what a run does. It holds no literal and no bound value.
	Explain() string
	// Columns describes the rows of a result. It is nil for a plan that returns
	// no rows, and for one whose columns depend on the outcome.
	Columns() []Column
	// Run executes the plan. A write is visible when Run returns, and the
	// caller makes it durable. The result's rows may use env until they are closed.
	Run(env *Env) (Result, error)
}

// Kind is the class of a [Plan].
type Kind uint8

const (
	// KindSelect and KindDescribe return rows, and wait for no lock and no sync.
	KindSelect Kind = iota
	KindDescribe
	// KindWrite is INSERT, UPDATE, DELETE, TOUCH or a batch of them.
	KindWrite
	// KindDDL is CREATE, ALTER, DROP or TRUNCATE.
	KindDDL
	KindUse
	KindAdvance
	// KindMaintenance is COMPACT, a backup, a check or a read of the statistics.
	KindMaintenance
	KindWatch
	KindDump
)

// IsQuery reports whether the kind is SELECT or DESCRIBE.
func (k Kind) IsQuery() bool { return k == KindSelect || k == KindDescribe }

// Column describes a result column or a bind marker.
type Column struct {
	Keyspace, Table, Name string
	Type                  *types.Type
}
