// Package syncutil has the small concurrency primitives that the packages of storage share.
package syncutil

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// Signal wakes one worker. It holds at most one pending notification.
type Signal chan struct{}

// NewSignal returns a signal with no pending notification.
func NewSignal() Signal { return make(Signal, 1) }

// Notify wakes the worker. It never blocks.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Broadcaster wakes every goroutine that waits for a change. The zero value is ready to use.
type Broadcaster struct {
	// channel is nil while nobody waits, which makes Broadcast one atomic load.
	channel atomic.Pointer[chan struct{}]
	mu      sync.Mutex
}

// Subscribe returns a channel that the next Broadcast closes. Call it before testing the condition.
func (b *Broadcaster) Subscribe() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.channel.Load() == nil {
		b.channel.Store(new(make(chan struct{})))
	}
	return *b.channel.Load()
}

// Broadcast wakes the subscribers. Call it after changing the condition.
func (b *Broadcaster) Broadcast() {
	if b.channel.Load() == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if channel := b.channel.Swap(nil); channel != nil {
		close(*channel)
	}
}

// WaitUntil blocks until condition holds or ctx ends. It tests condition after each Broadcast.
func (b *Broadcaster) WaitUntil(ctx context.Context, condition func() bool) error {
	for !condition() {
		changed := b.Subscribe()
		if condition() {
			break
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// AtomicMin makes target at most value, and reports whether that changed it.
func AtomicMin(target *atomic.Int64, value int64) bool {
	for {
		old := target.Load()
		if old <= value {
			return false
		}
		if target.CompareAndSwap(old, value) {
			return true
		}
	}
}

// AtomicMax makes target at least value.
func AtomicMax(target *atomic.Int64, value int64) {
	for {
		old := target.Load()
		if old >= value || target.CompareAndSwap(old, value) {
			return
		}
	}
}

// Sleep blocks for duration, or until ctx ends.
func Sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}

// RecoverPanic, when deferred, turns a panic into an error that wraps [rowdata.ErrPanic].
func RecoverPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v\n%s", rowdata.ErrPanic, cause, debug.Stack())
	}
}
