// Package derived defines how data that follows from a table's rows attaches to the table:
// secondary indexes and the expiry log. Each change of a row is offered to every [Data] under
// the row's lock, and what they write is committed in the same batch as the row.
package derived

import (
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Data is one piece of derived data. A table that has any reads each row before it writes it.
type Data interface {
	// Range returns the keys that hold the data, which identify it. It is dropped by deleting them.
	Range() keys.Range
	// Update writes what follows from the change of a row.
	Update(writer *Writer, change *RowChange)
	// Build writes what follows from a whole row that may be older than the data. It is idempotent.
	Build(writer *Writer, row *record.StoredRow)
	// NewVerifier starts a check of one snapshot. The verifier may reposition snapshot.
	NewVerifier(snapshot kv.Iterator) Verifier
}

// Verifier checks derived data against its table: it gets every row, then every key in the data's range.
type Verifier interface {
	AddRow(row *record.StoredRow)
	CheckEntry(key, value []byte) error
	Finish() error
}

// RowChange is the change of one row.
type RowChange struct {
	// Before has the row's own record and the elements that change, or every element if the row is removed.
	Before *record.StoredRow
	// After is what replaces Before.Cells.
	After []rowdata.Cell
	// Record is the row's own record after the change, or nil.
	Record          []byte
	IsRecordChanged bool
	// IsRemoved says that nothing is left of the row.
	IsRemoved bool
	// IsComplete says that Before has every element. In a table with an expiry log, a change that
	// is not complete has no Expired cells, or leaves another cell of the row live.
	IsComplete bool
	// Expired has the cells whose values the change erases because they have expired, with
	// those values: first those of Before, and then those that are written already expired.
	Expired []rowdata.Cell
	// Now is the store's time in Unix seconds.
	Now int64
}

// Writer collects what the derived data of one table writes in one commit.
type Writer struct {
	Batch *kv.Batch
	// Key and Value are scratch buffers.
	Key, Value []byte
	// Hooks has the writes that cannot go into Batch until it is committed.
	Hooks []CommitHook
}

// CommitHook is a part of a commit that needs a lock of its own while the batch is applied.
type CommitHook interface {
	// Size returns about how many bytes BeforeCommit will add.
	Size() int
	// BeforeCommit completes the batch. AfterCommit follows it, whether or not the commit succeeds.
	BeforeCommit(batch *kv.Batch)
	AfterCommit()
}

// Reset starts a commit.
func (w *Writer) Reset(batch *kv.Batch) { w.Batch, w.Hooks = batch, nil }
