package engine

import (
	"sync/atomic"
	"time"
)

// Clock replaces the wall clock. It moves expiration and now(); generated write
// timestamps always follow the real clock. It must be safe for concurrent use.
type Clock interface{ Now() time.Time }

// ManualClock is a [Clock] that moves only when told to, so that tests of expiry need not sleep.
type ManualClock struct {
	start   time.Time
	elapsed atomic.Int64
}

// NewManualClock returns a clock that is stopped at start.
func NewManualClock(start time.Time) *ManualClock { return &ManualClock{start: start.Round(0)} }

// Now returns the clock's time.
func (c *ManualClock) Now() time.Time { return c.start.Add(time.Duration(c.elapsed.Load())) }

// Advance moves the clock forward by d.
func (c *ManualClock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }

// Set moves the clock to t. A store's own time never follows it backward.
func (c *ManualClock) Set(t time.Time) { c.elapsed.Store(int64(t.Sub(c.start))) }
