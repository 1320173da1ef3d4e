package engine

import (
	"context"
	"io"

	"github.com/ebbdb/ebb/engine/internal/dump"
	"github.com/ebbdb/ebb/engine/internal/exec"
)

// DumpOptions configures [DB.Dump] and [DumpFrom]. The zero value dumps everything, for ebb.
type DumpOptions struct {
	// Names lists what to dump, each as KEYSPACE or KEYSPACE.TABLE, written as in CQL.
	// With none, every user keyspace is dumped.
	Names []string
	// Cassandra restricts the dump to standard CQL, in which a cell has a TTL and no expiration time.
	Cassandra bool
	// Note, if not nil, receives a message for each thing that the dump cannot preserve.
	// The dump holds the same messages as comments.
	Note func(string)
}

// Dump writes one snapshot of the store as CQL that recreates each cell with its
// value, timestamp and expiration time. Writes may continue meanwhile. The output
// of a dump that failed ends in a line that fails to load.
func (db *DB) Dump(ctx context.Context, w io.Writer, options DumpOptions) error {
	return db.session.executePlan(ctx, db.executor.Planner.NewDump(w, dump.Options(options)), new(exec.Result))
}

// DumpServer is a connection to Cassandra or to an ebb server, for [DumpFrom]. If it cannot send
// now_in_seconds, as in protocol v4, a call that needs it fails with [errors.ErrUnsupported] and visits no row.
type DumpServer interface {
	// Scan runs a query and visits its rows, which hold values in wire format.
	// now, if not zero, is sent as the request's now_in_seconds.
	Scan(ctx context.Context, cql string, now int64, visit func(row [][]byte) error) error
	// FindsAt reports whether a query returns a row with its now_in_seconds in the future.
	FindsAt(ctx context.Context, cql string, now int64) (bool, error)
	// IsEbb reports whether the server has ebb's additions to CQL.
	IsEbb() bool
}

// DumpFrom is [DB.Dump] for a server, as far as CQL shows its data: there is no
// snapshot, and row markers are inferred.
func DumpFrom(ctx context.Context, server DumpServer, w io.Writer, options DumpOptions) error {
	return publicError(dump.FromServer(ctx, server, w, dump.Options(options)))
}
