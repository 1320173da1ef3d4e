// Package locks has the locks that serialize the writers of a table. Readers take none.
//
// # Lock order
//
// This is the order for all of storage. A goroutine takes a lock only if it comes after every lock that it holds.
//
//  1. The store's schema mutex.
//  2. A table's garbage collection mutexes: that of its full scan, or that of its expiry index.
//  3. Table locks, by increasing table id, all through one [Set]. For each table that is either
//     the exclusive lock, or the shared lock followed by the metadata lock and by stripes in increasing order.
//     [Set.TryLockTable] may take one out of order, because it never waits.
//  4. The mutexes of expiry logs, by increasing table id.
//  5. The mutexes inside the other parts of a table, the row cache and the clock. No two of these are held together,
//     except that the clock's persistMu precedes its mu, and an expiry index's mutex precedes the hot key tracker's.
//  6. The locks inside packages kv and guardfs, and Pebble's.
//
// Nothing waits for an fsync under a table lock, except to make the clock durable, at most once a second.
package locks

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	stripeBits = 10
	// StripeCount is the number of stripes of a table.
	StripeCount = 1 << stripeBits
	// CommitInProgress is a stripe's version while a commit to it is being applied.
	CommitInProgress = math.MaxInt64
)

// Stripe is the lock of the partitions of one table whose tokens share their top bits.
// Those are a contiguous range of keys, which its holder may therefore delete at once.
type Stripe struct {
	mu sync.Mutex
	// Version is the number of the last commit that changed a row of the stripe.
	// Readers use it to tell whether cached records are current.
	Version atomic.Int64
	// txnTime is the second by which a transaction that holds the stripe, and reads, decides
	// which cells are live. It is zero if there is none.
	txnTime atomic.Int64
}

// GetStripeIndex returns the index of the stripe of a partition.
func GetStripeIndex(token int64) int { return int((uint64(token) ^ 1<<63) >> (64 - stripeBits)) }

// GetStripeSpan returns the keys that a stripe guards.
func GetStripeSpan(index int) rowdata.Span {
	getStart := func(index int) rowdata.Key {
		return rowdata.AppendToken(nil, int64(uint64(index)<<(64-stripeBits)^1<<63))
	}
	if index == StripeCount-1 {
		return rowdata.Span{Start: getStart(index)}
	}
	return rowdata.Span{Start: getStart(index), End: getStart(index + 1)}
}

// Table is the locks of one table. Only ID needs to be set.
type Table struct {
	// ID orders the tables.
	ID uint32

	// mu is held shared with any other lock of the table. Holding it exclusively counts as holding them all.
	mu sync.RWMutex
	// metadataMu guards the table's state records.
	metadataMu sync.Mutex
	// stripes is allocated on first use, so that an unused table costs little.
	stripes     atomic.Pointer[[StripeCount]Stripe]
	waiterCount atomic.Int32

	// lowWatermark is a second such that no open transaction has an earlier txnTime.
	lowWatermark   atomic.Int64
	txnTimeChanged syncutil.Broadcaster
}

// GetStripe returns the stripe with the given index.
func (t *Table) GetStripe(index int) *Stripe {
	if t.stripes.Load() == nil {
		t.stripes.CompareAndSwap(nil, new([StripeCount]Stripe))
	}
	return &t.stripes.Load()[index]
}

// HasWaiters reports whether a goroutine is waiting for a lock of the table.
func (t *Table) HasWaiters() bool { return t.waiterCount.Load() > 0 }

// TryLockStripe locks a stripe if that needs no wait.
func (t *Table) TryLockStripe(stripe *Stripe) bool {
	if !t.mu.TryRLock() {
		return false
	}
	if !stripe.mu.TryLock() {
		t.mu.RUnlock()
		return false
	}
	return true
}

// UnlockStripe undoes TryLockStripe.
func (t *Table) UnlockStripe(stripe *Stripe) {
	stripe.mu.Unlock()
	t.mu.RUnlock()
}

// MayHaveOlderTxns reports whether a read at readTime must call WaitForOlderTxns.
func (t *Table) MayHaveOlderTxns(readTime int64) bool { return readTime > t.lowWatermark.Load() }

// WaitForOlderTxns blocks until every transaction that reads the table has txnTime >= readTime
// (Unix seconds). An older one could extend the TTL of a cell that is expired at readTime.
// readTime must not be after the store's time, and the caller must hold no table lock.
func (t *Table) WaitForOlderTxns(ctx context.Context, readTime int64) error {
	if stripes := t.stripes.Load(); stripes != nil {
		for i := range stripes {
			isCurrent := func() bool {
				txnTime := stripes[i].txnTime.Load()
				return txnTime == 0 || txnTime >= readTime
			}
			if err := t.txnTimeChanged.WaitUntil(ctx, isCurrent); err != nil {
				return err
			}
		}
	}
	syncutil.AtomicMax(&t.lowWatermark, readTime)
	return nil
}

// ResetLowWatermark follows a reset of the clock.
func (t *Table) ResetLowWatermark() { t.lowWatermark.Store(0) }

// waitForLock takes a lock that is held, unless ctx ends first.
func (t *Table) waitForLock(ctx context.Context, lock sync.Locker) error {
	t.waiterCount.Add(1)
	defer t.waiterCount.Add(-1)
	if ctx.Done() == nil {
		lock.Lock()
		return nil
	}
	// A mutex cannot be waited for in a select, so another goroutine takes it and hands it over.
	acquired := make(chan struct{})
	go func() {
		lock.Lock()
		select {
		case acquired <- struct{}{}:
		case <-ctx.Done():
			lock.Unlock()
		}
	}()
	select {
	case <-acquired:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
