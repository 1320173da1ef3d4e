package locks

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// Scope is the part of a table that is locked: a stripe's index, or one of the constants.
type Scope int

const (
	// WholeTable excludes every other writer of the table.
	WholeTable Scope = -3
	// sharedTable precedes each of the scopes after it.
	sharedTable Scope = -2
	// Metadata guards the table's state records, and no row.
	Metadata Scope = -1
)

// Set is the locks of one transaction. The zero value is empty.
type Set struct {
	requests []request
	// heldCount is how many of requests, from the first, are held.
	heldCount  int
	hasTxnTime bool
}

type request struct {
	table *Table
	scope Scope
}

// Add requests a lock. A table must not be requested both whole and in parts.
func (s *Set) Add(table *Table, scope Scope) {
	if scope != WholeTable && (len(s.requests) == 0 || s.requests[len(s.requests)-1].table != table) {
		s.requests = append(s.requests, request{table, sharedTable})
	}
	s.requests = append(s.requests, request{table, scope})
}

// Acquire takes the requested locks in the lock order. Release must follow, even after an error.
func (s *Set) Acquire(ctx context.Context) error {
	if len(s.requests) > 2 || len(s.requests) == 2 && s.requests[0].scope != sharedTable {
		slices.SortFunc(s.requests, func(a, b request) int {
			return cmp.Or(cmp.Compare(a.table.ID, b.table.ID), cmp.Compare(a.scope, b.scope))
		})
		s.requests = slices.Compact(s.requests)
	}
	for _, r := range s.requests {
		if !r.tryLock() {
			if err := r.table.waitForLock(ctx, r.getLocker()); err != nil {
				return err
			}
		}
		s.heldCount++
	}
	return nil
}

// TryLockTable adds a whole table to the locks that are held, if that needs no wait.
func (s *Set) TryLockTable(table *Table) bool {
	r := request{table, WholeTable}
	if !r.tryLock() {
		return false
	}
	s.requests = append(s.requests, r)
	s.heldCount++
	return true
}

// Holds reports whether the set covers a stripe of a table.
func (s *Set) Holds(table *Table, stripeIndex int) bool {
	held := s.requests[:s.heldCount]
	return slices.Contains(held, request{table, WholeTable}) || slices.Contains(held, request{table, Scope(stripeIndex)})
}

// SetTxnTime tells readers the second by which the transaction decides which cells are live.
// A transaction that reads sets it to -1 before it reads the clock, and to the result afterwards.
func (s *Set) SetTxnTime(second int64) {
	s.hasTxnTime = second != 0
	for i, r := range s.requests[:s.heldCount] {
		// The first stripe of each table is enough.
		if r.scope >= 0 && s.requests[i-1].scope < 0 {
			r.table.GetStripe(int(r.scope)).txnTime.Store(second)
			r.table.txnTimeChanged.Broadcast()
		}
	}
}

// Release frees the locks that are held, and empties the set.
func (s *Set) Release() {
	if s.hasTxnTime {
		s.SetTxnTime(0)
	}
	for _, r := range slices.Backward(s.requests[:s.heldCount]) {
		r.getLocker().Unlock()
	}
	clear(s.requests)
	s.requests, s.heldCount = s.requests[:0], 0
}

func (r request) tryLock() bool {
	switch r.scope {
	case WholeTable:
		return r.table.mu.TryLock()
	case sharedTable:
		return r.table.mu.TryRLock()
	case Metadata:
		return r.table.metadataMu.TryLock()
	}
	return r.table.GetStripe(int(r.scope)).mu.TryLock()
}

func (r request) getLocker() sync.Locker {
	switch r.scope {
	case WholeTable:
		return &r.table.mu
	case sharedTable:
		return r.table.mu.RLocker()
	case Metadata:
		return &r.table.metadataMu
	}
	return &r.table.GetStripe(int(r.scope)).mu
}
