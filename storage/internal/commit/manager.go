// Package commit runs transactions. A [Txn] takes locks, reads the clock, buffers mutations, turns
// them into one batch with everything that follows from them, and commits it with [Txn.CommitBatch].
//
// A write is blind where it can be: its record is a Pebble merge operand, and
// [rowdata.Cell.Supersedes] decides between versions. It reads its row first, as a [RowUpdate],
// if the table has derived data, or if a tombstone outside the row may shadow it.
package commit

import (
	"context"
	"sync/atomic"

	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/internal/reader"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/internal/table"
)

// Manager holds what the transactions of a store share.
type Manager struct {
	table.Dependencies
	Cache *reader.RowCache
	// Committed, if not nil, is notified after each commit.
	Committed syncutil.Signal
	// IsGCDisabled keeps the values of expired cells, except in tables with an expiry log.
	IsGCDisabled atomic.Bool

	hasUserWrite atomic.Bool
	// lastUserCommit is the number of the last commit of [Txn.Commit].
	lastUserCommit atomic.Int64
}

// TakeUserWriteFlag reports whether a caller has committed a write since the last call.
func (m *Manager) TakeUserWriteFlag() bool { return m.hasUserWrite.Swap(false) }

// HasUnsyncedUserWrites reports whether a caller's write is not known to be durable.
func (m *Manager) HasUnsyncedUserWrites() bool { return !m.DB.IsDurable(m.lastUserCommit.Load()) }

// WaitUntilReadable precedes a read of t as of the second readTime. It waits only for writers of t:
// those that are applying a large range delete, and those that could still renew an expired cell.
// The caller holds no table lock.
func (m *Manager) WaitUntilReadable(ctx context.Context, t *table.Table, readTime int64) error {
	// Taking the lock waits for the writer, or else finishes what a crash or an error has left.
	for _, stripeIndex := range t.PendingDeletes.ListStripes() {
		tx, err := m.Begin(ctx, t, locks.Scope(stripeIndex))
		if err != nil {
			return err
		}
		tx.End()
	}
	if !t.Locks.MayHaveOlderTxns(readTime) || m.IsGCDisabled.Load() {
		return nil
	}
	return t.Locks.WaitForOlderTxns(ctx, min(readTime, m.Clock.Now()))
}
