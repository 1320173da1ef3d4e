package kv

import (
	"bytes"
	"context"
	"errors"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
)

// scheduler tells Pebble when it may compact: not before resume, and not between a failure and
// the next resume. Left to itself, Pebble starts a compaction within Open and waits for it, retries
// a failed one immediately, and wakes ten times a second. The zero value is paused.
type scheduler struct {
	db pebble.DBForCompaction
	// grantMu is held while calling db, which takes Pebble's lock. mu is taken under that lock.
	grantMu, mu          sync.Mutex
	isEnabled, isStopped bool
	runningCount         int
	// hasWaiting says that Pebble may have a compaction waiting for a grant.
	hasWaiting bool
	// lastFailure is that of the last compaction, or nil if it succeeded.
	lastFailure *compactionFailure
	// endCount counts the compactions that have ended, and changed is broadcast after each.
	endCount int
	changed  syncutil.Broadcaster
	// onFailure has a function for each caller of runManual.
	onFailure map[*context.CancelCauseFunc]struct{}
}

type compactionFailure struct {
	err error
	// inputRange holds the keys of the compaction's inputs.
	inputRange keys.Range
}

// handleCompactionEnd runs under Pebble's lock.
func (s *scheduler) handleCompactionEnd(info pebble.CompactionInfo) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed.Broadcast()
	s.endCount++
	switch {
	case info.Err == nil:
		s.lastFailure = nil
	case !errors.Is(info.Err, pebble.ErrCancelledCompaction):
		s.isEnabled, s.lastFailure = false, &compactionFailure{info.Err, getInputRange(info)}
		for cancel := range s.onFailure {
			(*cancel)(info.Err)
		}
	}
}

func getInputRange(info pebble.CompactionInfo) (union keys.Range) {
	for _, level := range info.Input {
		for i := range level.Tables {
			bounds := getBounds(&level.Tables[i])
			if union.Start == nil || bytes.Compare(bounds.Start, union.Start) < 0 {
				union.Start = bounds.Start
			}
			if bytes.Compare(bounds.End, union.End) > 0 {
				union.End = bounds.End
			}
		}
	}
	return union
}

// schedulerState is a copy of the fields of the same names.
type schedulerState struct {
	runningCount, endCount int
	lastFailure            *compactionFailure
}

func (s *scheduler) getState() schedulerState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return schedulerState{s.runningCount, s.endCount, s.lastFailure}
}

// waitForRunning blocks until a compaction ends, if any is running.
func (s *scheduler) waitForRunning(ctx context.Context) error {
	endCount := s.getState().endCount
	return s.changed.WaitUntil(ctx, func() bool {
		state := s.getState()
		return state.runningCount == 0 || state.endCount > endCount
	})
}

// runManual runs a manual compaction, and stops waiting for it if any compaction fails. Pebble
// runs automatic ones first, so it could otherwise wait indefinitely for one that always fails.
func (s *scheduler) runManual(ctx context.Context, compact func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.grant(func() {
		if s.onFailure == nil {
			s.onFailure = map[*context.CancelCauseFunc]struct{}{}
		}
		s.onFailure[&cancel], s.isEnabled = struct{}{}, true
	})
	defer s.grant(func() { delete(s.onFailure, &cancel) })
	err := compact(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// resume lets compactions run until one fails.
func (s *scheduler) resume() { s.grant(func() { s.isEnabled = true }) }

// grant calls update under mu, and then offers Pebble the free slots.
func (s *scheduler) grant(update func()) {
	s.grantMu.Lock()
	defer s.grantMu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed.Broadcast()
	update()
	for s.hasWaiting && s.takeSlot() {
		s.hasWaiting = false
		s.mu.Unlock()
		isWaiting, _ := s.db.GetWaitingCompaction()
		isAccepted := isWaiting && s.db.Schedule(s)
		s.mu.Lock()
		if isAccepted {
			s.hasWaiting = true
		} else {
			s.runningCount--
		}
	}
}

// takeSlot counts one more running compaction, if one may start. The caller holds mu.
func (s *scheduler) takeSlot() bool {
	if !s.isEnabled || s.isStopped || s.runningCount >= s.db.GetAllowedWithoutPermission() {
		return false
	}
	s.runningCount++
	return true
}

// The methods of pebble.CompactionScheduler.

func (s *scheduler) Register(_ int, db pebble.DBForCompaction) { s.db = db }

func (s *scheduler) Unregister() { s.grant(func() { s.isStopped = true }) }

func (s *scheduler) TrySchedule() (bool, pebble.CompactionGrantHandle) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.takeSlot() {
		return true, s
	}
	s.hasWaiting = true
	return false, nil
}

func (*scheduler) UpdateGetAllowedWithoutPermission() {}

// The methods of pebble.CompactionGrantHandle.

func (s *scheduler) Done() { s.grant(func() { s.runningCount-- }) }

func (*scheduler) Started() {}

func (*scheduler) MeasureCPU(pebble.CompactionGoroutineKind) {}

func (*scheduler) CumulativeStats(pebble.CompactionGrantHandleStats) {}
