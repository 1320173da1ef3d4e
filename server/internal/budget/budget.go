// Package budget bounds the memory that concurrent requests use together.
//
// Once a [Budget] is exhausted, one request at a time may overcommit it while the
// others wait. So every request eventually gets its memory, and the total stays
// within the limit plus one request.
package budget

import (
	"context"
	"sync/atomic"
	"time"
)

// pollInterval is how often [Budget.WaitForOvercommit] calls its poll function.
const pollInterval = 100 * time.Millisecond

// Budget is a limit in bytes. It is safe for concurrent use.
type Budget struct {
	limit int64
	used  atomic.Int64
	// overcommitToken is a semaphore that is full while a reservation is overcommitted.
	overcommitToken chan struct{}
}

// New returns a budget of limit bytes.
func New(limit int64) *Budget { return &Budget{limit: limit, overcommitToken: make(chan struct{}, 1)} }

// Limit returns the size of the budget in bytes.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns the reserved bytes, excluding any overcommit.
func (b *Budget) Used() int64 { return b.used.Load() }

// IsOvercommitted reports whether any reservation holds the right to exceed the limit.
func (b *Budget) IsOvercommitted() bool { return len(b.overcommitToken) > 0 }

// Reservation is what one request holds of one budget. The zero value holds nothing.
type Reservation struct {
	bytes         int64
	overcommitted bool
}

// IsOvercommitted reports whether r holds the right to exceed its budget's limit.
func (r *Reservation) IsOvercommitted() bool { return r.overcommitted }

// TryReserve adds size bytes to r or, if they do not fit, the right to overcommit.
// It reports false, without blocking, if another reservation holds that right.
func (b *Budget) TryReserve(r *Reservation, size int64) bool {
	if r.overcommitted {
		return true
	}
	if b.used.Add(size) <= b.limit {
		r.bytes += size
		return true
	}
	b.used.Add(-size)
	select {
	case b.overcommitToken <- struct{}{}:
		r.overcommitted = true
	default:
	}
	return r.overcommitted
}

// WaitForOvercommit blocks until r may exceed the limit, or until ctx is done.
// While it waits it calls poll periodically, which may cancel ctx.
func (b *Budget) WaitForOvercommit(ctx context.Context, r *Reservation, poll func()) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for !r.overcommitted {
		select {
		case b.overcommitToken <- struct{}{}:
			r.overcommitted = true
		case <-ticker.C:
			poll()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Release returns everything that r holds to the budget, and resets r.
func (b *Budget) Release(r *Reservation) {
	if r.bytes > 0 {
		b.used.Add(-r.bytes)
	}
	if r.overcommitted {
		<-b.overcommitToken
	}
	*r = Reservation{}
}
