package kv

import (
	"context"
	"sync/atomic"

	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// closeGuard keeps calls out of a closed Pebble database, where they would panic.
// Unlike a read lock, it may be acquired again by a caller that holds it.
type closeGuard struct {
	referenceCount atomic.Int64
	// rejection is what Acquire fails with, or nil.
	rejection atomic.Pointer[error]
	released  syncutil.Broadcaster
}

// Acquire takes a reference that delays Close until Release, or fails with ErrClosed.
func (g *closeGuard) Acquire() error {
	g.referenceCount.Add(1)
	if err := g.rejection.Load(); err != nil {
		g.Release()
		return *err
	}
	return nil
}

// Release drops a reference from Acquire.
func (g *closeGuard) Release() {
	if g.referenceCount.Add(-1) == 0 {
		g.released.Broadcast()
	}
}

// ReferenceCount returns the number of references that are held.
func (g *closeGuard) ReferenceCount() int64 { return g.referenceCount.Load() }

// RejectCalls makes Acquire fail from now on, and waits until every reference is released.
func (g *closeGuard) RejectCalls() {
	g.rejection.Store(&rowdata.ErrClosed)
	_ = g.released.WaitUntil(context.Background(), func() bool { return g.referenceCount.Load() == 0 })
}

// CheckCanceled returns the reason why long work should stop: ctx has ended, or the store is closing.
func (g *closeGuard) CheckCanceled(ctx context.Context) error {
	if err := g.rejection.Load(); err != nil {
		return *err
	}
	return ctx.Err()
}
