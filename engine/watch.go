package engine

import (
	"context"
	"iter"
	"time"

	"github.com/ebbdb/ebb/engine/internal/exec"
	"github.com/ebbdb/ebb/engine/internal/system"
	"github.com/ebbdb/ebb/engine/types"
)

// Expired is a record of a table's expiry log: one cell that expired.
type Expired struct {
	// Seq counts the table's records, from 1 unless the table has expiry_log_after.
	// It has gaps only where PURGE has erased records.
	Seq int64
	// PrimaryKey is a JSON object of the row's key columns.
	PrimaryKey string
	// Column is "" for the row marker.
	Column string
	// Element is the JSON of a set's element, a map's key or a field's name, and
	// Value that of the cell's value. Each is "" where there is none. With
	// expiry_log_values = false, Value and a set's Element are always "".
	Element, Value       string
	WrittenAt, ExpiredAt time.Time
	// RowExpired is set if the cell was the last live one of its row.
	// A partition's static cells count as a row of their own.
	RowExpired bool
}

// Watch yields the records of a table's expiry log that follow afterSeq, and
// waits for more until ctx ends. table is a name as CQL writes it. An afterSeq
// of 0 starts at the oldest record that is kept; if records after any other have
// left the log, the error is [ErrCursorLost]. An error is the last value yielded.
func (db *DB) Watch(ctx context.Context, table string, afterSeq int64) iter.Seq2[Expired, error] {
	return db.session.Watch(ctx, table, afterSeq)
}

// Watch is like [DB.Watch].
func (s *Session) Watch(ctx context.Context, table string, afterSeq int64) iter.Seq2[Expired, error] {
	return func(yield func(Expired, error) bool) {
		if err := s.watch(ctx, table, afterSeq, yield); err != nil {
			yield(Expired{}, publicError(err))
		}
	}
}

// watch returns nil once yield has returned false.
func (s *Session) watch(ctx context.Context, table string, afterSeq int64, yield func(Expired, error) bool) error {
	watch, err := s.inner.Executor.Planner.NewWatch(table, s.Keyspace(), afterSeq)
	if err != nil {
		return err
	}
	var result exec.Result
	if err := s.executePlan(ctx, watch, &result); err != nil {
		return err
	}
	defer result.Close()
	for {
		row, err := result.Next()
		if err != nil || !yield(newExpired(system.DecodeLogRow(row)), nil) {
			return err
		}
	}
}

func newExpired(entry system.LogEntry) Expired {
	return Expired{
		Seq: entry.Seq, PrimaryKey: string(entry.PrimaryKey), Column: string(entry.Column), Element: string(entry.Element), Value: string(entry.Value),
		WrittenAt: time.UnixMicro(entry.WrittenAt).UTC(), ExpiredAt: time.Unix(entry.ExpiredAt, 0).UTC(),
		RowExpired: types.Bool(entry.RowExpired),
	}
}
