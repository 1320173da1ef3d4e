package gc

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/erasure"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/internal/table"
)

const (
	// A round is expected to take minRoundSeconds, and one more for each erasedBytesPerSecond of the store.
	minRoundSeconds      = 60
	erasedBytesPerSecond = 10 << 20
	// maxErasureSleep bounds how late the worker notices a jump of the clock.
	maxErasureSleep = time.Minute
)

// getRoundTime returns the second at which to begin erasing what became obsolete at the second since, or NotPending.
// It is as late as is safe, because every round rewrites the SSTables in which any value is obsolete.
func (c *Collector) getRoundTime(since int64, schema *table.Schema) int64 {
	limit := schema.PurgeWithinSeconds
	if since == erasure.NotPending || limit == 0 {
		return erasure.NotPending
	}
	margin := max(limit/16, minRoundSeconds+c.db.GetSSTableBytes()/erasedBytesPerSecond)
	return since + limit - min(margin, limit*7/10)
}

// erasureTarget is a table, or the store's dropped tables.
type erasureTarget struct {
	state *erasure.State
	// table is nil for the dropped tables.
	table *table.Table
}

// erasureRound erases what was pending for one target when it began:
//
//  1. Garbage collection removes the expired and deleted values from their rows.
//  2. The state's round begins, between two commits of the table.
//  3. A flush moves those commits into SSTables, and the round is saved.
//  4. An eraser compacts the SSTables that hold obsolete versions, in steps.
//  5. The replaced SSTables, the WALs and the manifest are deleted, and the round is finished.
//
// The rounds that are in progress share steps 3 and 5.
type erasureRound struct {
	id erasure.Round
	// eraser is nil before step 3.
	eraser *kv.Eraser
}

// erasureWorker keeps each table's PurgeWithinSeconds.
type erasureWorker struct {
	*Collector
	// isBrief limits the work to small steps that survive a restart, and begins rounds closeLeadSeconds early.
	isBrief bool
	// deadline ends step 1 in a brief worker.
	deadline time.Time
	rounds   map[erasureTarget]*erasureRound
	failedAt map[erasureTarget]time.Time
	timer    *time.Timer
}

func newErasureWorker(c *Collector) *erasureWorker {
	return &erasureWorker{Collector: c, rounds: map[erasureTarget]*erasureRound{}, failedAt: map[erasureTarget]time.Time{}}
}

func (w *erasureWorker) runStep(ctx context.Context) backlog {
	nextRoundTime := w.beginDueRounds(ctx)
	w.advanceRounds(ctx)
	switch {
	case len(w.rounds) > 0:
		return backlogNow
	case len(w.failedAt) > 0:
		return backlogLater
	case nextRoundTime == erasure.NotPending:
		return backlogNone
	case w.manager.Clock.IsInjected():
		return backlogLater
	}
	if w.timer != nil {
		w.timer.Stop()
	}
	w.timer = time.AfterFunc(min(time.Until(time.Unix(nextRoundTime, 0)), maxErasureSleep), w.manager.Signals.Erasure.Notify)
	return backlogNone
}

// listRoundTimes returns when the next round of each usable target is to begin.
func (w *erasureWorker) listRoundTimes() map[erasureTarget]int64 {
	roundTimes := map[erasureTarget]int64{{state: w.droppedTables}: w.droppedTables.GetPendingSince()}
	for _, t := range w.tables.List() {
		if schema, isUsable := w.getUsableSchema(t); isUsable {
			roundTimes[erasureTarget{t.Erasure, t}] = w.getRoundTime(t.Erasure.GetPendingSince(), schema)
		}
	}
	return roundTimes
}

// beginDueRounds runs steps 1 to 3, and returns the earliest time of the other rounds.
func (w *erasureWorker) beginDueRounds(ctx context.Context) (nextRoundTime int64) {
	maps.DeleteFunc(w.failedAt, func(_ erasureTarget, at time.Time) bool { return time.Since(at) >= retryDelay })
	nextRoundTime = erasure.NotPending
	var leadSeconds int64
	if w.isBrief {
		leadSeconds = closeLeadSeconds
	}
	var unsaved []erasureTarget
	for target, roundTime := range w.listRoundTimes() {
		if _, hasFailed := w.failedAt[target]; hasFailed || w.rounds[target] != nil || roundTime == erasure.NotPending {
			continue
		}
		id, lastSequence, isSaved := target.state.FindSavedRound()
		switch {
		case isSaved:
			w.rounds[target] = &erasureRound{id: id, eraser: w.newEraser(target, lastSequence)}
		case roundTime > w.manager.Clock.Now()+leadSeconds:
			nextRoundTime = min(nextRoundTime, roundTime)
		default:
			w.runForTargets([]erasureTarget{target}, func() error {
				id, err := w.beginRound(ctx, target)
				if err == nil {
					w.rounds[target], unsaved = &erasureRound{id: id}, append(unsaved, target)
				}
				return err
			})
		}
	}
	w.runForTargets(unsaved, func() error { return w.saveRounds(ctx, unsaved) })
	return nextRoundTime
}

// runForTargets runs work, unless there is no target. If it fails, their rounds are retried after retryDelay.
func (w *erasureWorker) runForTargets(targets []erasureTarget, work func() error) {
	if len(targets) == 0 || w.RunLogged("erasure", work) {
		return
	}
	for _, target := range targets {
		delete(w.rounds, target)
		w.failedAt[target] = time.Now()
	}
}

func (w *erasureWorker) beginRound(ctx context.Context, target erasureTarget) (erasure.Round, error) {
	if target.table == nil {
		id, err := target.state.BeginRound()
		return id, cmp.Or(err, w.FreeDroppedTables(ctx))
	}
	w.urgentCount.Add(1)
	defer w.urgentCount.Add(-1)
	if err := w.collectRows(ctx, target.table); err != nil {
		return 0, err
	}
	return w.NewPass(ctx, target.table).BeginErasure()
}

// collectRows is step 1. A brief worker may leave rows that are due, which are then pending
// for a later round, but it fails if it leaves a full scan.
func (w *erasureWorker) collectRows(ctx context.Context, t *table.Table) error {
	if !w.isBrief {
		return w.NewPass(ctx, t).CollectDue()
	}
	timeSlice, cancel := context.WithDeadline(ctx, w.deadline)
	defer cancel()
	err := w.NewPass(timeSlice, t).CollectUntilDeadline()
	if isCanceled(err) && !t.FullScan.IsPending() {
		return nil
	}
	return err
}

func (w *erasureWorker) saveRounds(ctx context.Context, targets []erasureTarget) error {
	lastSequence, err := w.db.FlushAll(ctx)
	for _, target := range targets {
		round := w.rounds[target]
		round.eraser = w.newEraser(target, lastSequence)
		if err == nil {
			err = target.state.SaveRound(round.id, lastSequence)
		}
	}
	return err
}

func (w *erasureWorker) newEraser(target erasureTarget, lastSequence int64) *kv.Eraser {
	if target.table == nil {
		return w.db.NewEraser(keys.Range{}, lastSequence)
	}
	return w.db.NewEraser(keys.ValueRange(target.table.ID), lastSequence)
}

// advanceRounds runs one step of each eraser, so that a large table delays no other, and finishes the rounds that are done.
func (w *erasureWorker) advanceRounds(ctx context.Context) {
	var erased []erasureTarget
	for target, round := range w.rounds {
		w.runForTargets([]erasureTarget{target}, func() error {
			isDone, err := round.eraser.Step(ctx, w.isBrief)
			if isDone {
				erased = append(erased, target)
			}
			return err
		})
	}
	w.runForTargets(erased, func() error {
		if err := w.db.EraseObsoleteFiles(ctx, w.watchOpenCursors()); err != nil {
			return err
		}
		for _, target := range erased {
			if err := target.state.FinishRound(w.rounds[target].id); err != nil {
				return err
			}
			delete(w.rounds, target)
		}
		// What became obsolete during the round has a time of its own.
		w.manager.Signals.Erasure.Notify()
		return nil
	})
}

// BeginErasure finishes any full scan, and begins a round that covers the table's commits so far.
func (p *Pass) BeginErasure() (round erasure.Round, err error) {
	for isBegun := false; !isBegun; {
		if err := p.FinishFullScan(); err != nil {
			return 0, err
		}
		err := p.excludeCollectors(func(tx *commit.Txn) (err error) {
			// A scan or a batch is marked as pending when it starts, so none may be in progress.
			if p.table.FullScan.IsPending() {
				return nil
			}
			isBegun = true
			round, err = p.table.Erasure.BeginRound()
			if err == nil {
				// An entry that a crash loses then belongs to a later write, which is pending.
				WriteOpenBuckets(tx, p.table)
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return round, nil
}

// excludeCollectors commits write under the whole table's lock, between two batches of the expiry index.
func (p *Pass) excludeCollectors(write func(*commit.Txn) error) error {
	p.table.ExpiryIndex.CollectMu.Lock()
	defer p.table.ExpiryIndex.CollectMu.Unlock()
	return p.manager.WriteMetadata(p.ctx, p.table, locks.WholeTable, write)
}
