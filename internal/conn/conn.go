// Package conn is the shell's interface to a database: [Conn], its implementation
// over an embedded store, and the schema queries that work on any implementation.
//
// Values are in Cassandra's wire format, as in package types: nil is null, and
// an empty slice that is not nil is a zero-length value.
package conn

import (
	"context"
	"io"
	"iter"

	"github.com/ebbdb/ebb/engine"
)

// Conn is one session with a database, used by one goroutine at a time.
type Conn interface {
	// Run executes one statement. A write may be buffered until Flush, but rows
	// and errors are returned only after earlier writes are durable.
	// An error of the statement wraps a *cqlerr.Error; a lost connection or a
	// server's timeout does not.
	Run(ctx context.Context, cql string) (Result, error)
	// Prepare compiles a write with bind markers, to load many rows through it.
	Prepare(ctx context.Context, cql string) (Loader, error)
	// Flush makes every earlier write durable. It is cheap when none is pending.
	Flush() error
	// Input wraps the source of statements or rows, so that buffered writes are
	// flushed before a read of it blocks.
	Input(r io.Reader) io.Reader
	// Watch yields the records of a table's expiry log after afterSeq, until ctx
	// is canceled. table is a name in CQL syntax.
	Watch(ctx context.Context, table string, afterSeq int64) iter.Seq2[engine.Expired, error]
	// Consistency returns the current levels, by names such as LOCAL_QUORUM.
	Consistency() (level, serial string)
	// SetConsistency sets how many replicas later statements wait for. It accepts
	// any letter case, and its error lists the levels.
	SetConsistency(level string) error
	// SetSerialConsistency sets the serial consistency level of lightweight transactions:
	// SERIAL or LOCAL_SERIAL.
	SetSerialConsistency(level string) error
	// Keyspace is the current keyspace, or empty.
	Keyspace() string
	// Target describes the store or the server. It completes "Connected to ...".
	Target() string
	// Close flushes and releases the connection.
	Close() error
}

// Loader runs one prepared write for many rows. [Conn.Flush] ends a load.
type Loader interface {
	// BindMarkers describes the bind markers, one for each value of a row.
	BindMarkers() []Column
	// Load writes a row, and retains neither slice. unset is nil or as long as
	// values. A rejected row does not affect the others.
	Load(ctx context.Context, values [][]byte, unset []bool) error
}

// Pipeline is a [Loader] that can keep many rows in flight, which over a network
// is far faster than waiting for each.
type Pipeline interface {
	Loader
	// Send is an asynchronous Load. It retains neither slice. done is called once
	// with what Load would have returned: on the caller's goroutine, in the order
	// of the rows, during this or a later Send or during [Conn.Flush]. Of two rows
	// with one key, the later wins.
	Send(ctx context.Context, values [][]byte, unset []bool, done func(error))
}

// Column describes a result column or a bind marker by its Keyspace, Table, Name and Type.
type Column = engine.Column

// Result is the result of a statement.
type Result struct {
	// Kind distinguishes the results that have rows: [engine.ResultRows],
	// [engine.ResultConditional] or [engine.ResultDescribe].
	Kind    engine.ResultKind
	Columns []Column
	// Rows is nil for a statement that returns no rows. Otherwise it must be
	// closed before the connection's next call.
	Rows Rows
}

// Rows streams the rows of a result.
type Rows interface {
	// Next returns the next row, or nil after the last. The row and its values
	// are valid until the next call.
	Next() ([][]byte, error)
	Close()
}

// QueryEachRow runs a statement and calls visit for each row of its result.
func QueryEachRow(ctx context.Context, c Conn, cql string, visit func(row [][]byte)) error {
	result, err := c.Run(ctx, cql)
	if err != nil || result.Rows == nil {
		return err
	}
	defer result.Rows.Close()
	return ForEachRow(result.Rows, func(row [][]byte) error {
		visit(row)
		return nil
	})
}

// ForEachRow calls visit for each row, until either fails. It does not close the rows.
func ForEachRow(rows Rows, visit func(row [][]byte) error) error {
	for {
		row, err := rows.Next()
		if row == nil || err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}
