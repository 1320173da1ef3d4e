package storage

import (
	"context"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// HasExpiryLog reports whether the table exists and keeps an expiry log.
func (t *Table) HasExpiryLog() bool { return t.state.HasExpiryLog() }

// SubscribeToLog returns a channel that is closed when the expiry log next grows, the
// table is redefined or dropped, or the store is closed. Call it before reading.
func (t *Table) SubscribeToLog() <-chan struct{} { return t.state.ExpiryLog.Changed.Subscribe() }

// GetLastLogSeq returns the highest sequence number that the table's expiry log has used, even if the table was dropped.
func (t *Table) GetLastLogSeq() int64 { return t.state.ExpiryLog.GetLastSeq() }

// CatchUpLog logs what has expired by now, and deletes the records whose retention has ended. It returns the
// sequence numbers of the first and the last record. In an empty log, firstSeq is that of the next record.
// A store that cannot be written returns what is logged already.
func (t *Table) CatchUpLog(ctx context.Context) (firstSeq, lastSeq int64, err error) {
	s := t.store
	if err := s.db.Acquire(); err != nil {
		return 0, 0, err
	}
	defer s.db.Release()
	if t.HasExpiryLog() && !s.isReadOnly() && s.db.Recover() == nil {
		pass := s.collector.NewPass(ctx, t.state)
		if err := pass.CollectDue(); err != nil {
			return 0, 0, err
		}
		if err := pass.TrimLog(); err != nil {
			return 0, 0, err
		}
	}
	lastSeq = t.GetLastLogSeq()
	oldest, err := t.ReadLog(1, lastSeq, false, 1)
	if len(oldest) == 0 {
		return lastSeq + 1, lastSeq, err
	}
	return oldest[0].Seq, lastSeq, err
}

// ReadLog returns up to limit records numbered from firstSeq to lastSeq, both included, starting at
// lastSeq if reverse is set. They are durable, so a number is never given to another record after a crash.
func (t *Table) ReadLog(firstSeq, lastSeq int64, reverse bool, limit int) ([]rowdata.LogRecord, error) {
	if err := t.store.db.Acquire(); err != nil {
		return nil, err
	}
	defer t.store.db.Release()
	if _, err := t.state.GetSchema(); err != nil {
		return nil, err
	}
	return t.state.ExpiryLog.Read(firstSeq, lastSeq, reverse, limit)
}
