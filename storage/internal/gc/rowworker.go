package gc

import (
	"context"
	"errors"
	"time"

	"github.com/ebbdb/ebb/storage/internal/expiryindex"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/internal/tombstones"
)

const (
	// The worker is throttled less from a lag of softLagLimit seconds, and not at all from hardLagLimit.
	softLagLimit = 15
	hardLagLimit = 45
	// throttleInterval is how long the worker runs before it considers sleeping.
	throttleInterval = 5 * time.Millisecond

	// Under writes, the memtable is flushed once it has held steadyFlushVersions obsolete
	// versions for flushDelay, or as soon as it holds busyFlushVersions.
	steadyFlushVersions = 4096
	busyFlushVersions   = 200_000
	flushDelay          = 2 * time.Second
)

// errTimeSliceEnded stops a full scan so that the other tables are served.
var errTimeSliceEnded = errors.New("the table's time slice has ended")

// rowWorker collects the rows of tables without an expiry log, and does every table's full scans.
type rowWorker struct {
	*Collector
	runTables workerStep
	// resumedAt is when the worker last began to run, and lastCallAt when it last saw a caller in the store.
	resumedAt, lastCallAt time.Time
	// backlogSince is when the worker began on its present backlog, or zero.
	backlogSince time.Time
	// lastCleanAt is when the memtable last held little that slows reads.
	lastCleanAt time.Time
}

func newRowWorker(c *Collector) *rowWorker {
	w := &rowWorker{Collector: c}
	w.runTables = c.newRoundRobin("garbage collection", w.collectTable)
	return w
}

func (w *rowWorker) runStep(ctx context.Context) backlog {
	w.resumedAt = time.Now()
	if w.backlogSince.IsZero() {
		w.backlogSince = w.resumedAt
	}
	remaining := w.runTables(ctx)
	if remaining != backlogNow {
		w.backlogSince = time.Time{}
	}
	w.RunLogged("flush", func() error { return w.db.StartFlushIfNeeded(w.chooseFlushThreshold(remaining)) })
	return max(remaining, newBacklog(false, w.db.NeedsFlush(kv.IdleFlushVersions)))
}

// chooseFlushThreshold returns how many obsolete versions are worth a flush now.
func (w *rowWorker) chooseFlushThreshold(remaining backlog) int64 {
	switch {
	case remaining != backlogNow && !w.hasRecentWrites():
		return kv.IdleFlushVersions
	case !w.db.NeedsFlush(steadyFlushVersions):
		w.lastCleanAt = time.Now()
	case remaining != backlogNow && time.Since(w.lastCleanAt) > flushDelay:
		w.lastCleanAt = time.Now()
		return steadyFlushVersions
	}
	return busyFlushVersions
}

// collectTable collects one batch, and continues a full scan for one time slice.
func (w *rowWorker) collectTable(ctx context.Context, t *table.Table, schema *table.Schema) (backlog, error) {
	defer t.NotifyCompactor()
	if w.manager.IsGCDisabled.Load() {
		return backlogNone, nil
	}
	if !w.hasRecentWrites() {
		if err := w.closeExpiryBuckets(ctx, t); err != nil {
			return backlogNone, err
		}
	}
	pass := w.NewPass(ctx, t)
	pass.Throttle = func() error { return w.throttle(ctx, t) }
	if !schema.HasExpiryLog() {
		if err := pass.ReplaceBacklogWithFullScan(); err != nil {
			return backlogNone, err
		}
		if err := pass.CollectBatch(maxBatchRows); err != nil {
			return backlogNone, err
		}
	}
	scanStart := time.Now()
	pass.Throttle = func() error {
		if time.Since(scanStart) > PollInterval {
			return errTimeSliceEnded
		}
		return w.throttle(ctx, t)
	}
	if err := pass.FinishFullScan(); err != nil && !errors.Is(err, errTimeSliceEnded) {
		return backlogNone, err
	}
	hasEntries := !schema.HasExpiryLog() && t.ExpiryIndex.NextDue.Load() != expiryindex.NotDue
	remaining := newBacklog(pass.isBehind() || t.FullScan.IsPending(), hasEntries || t.ExpiryIndex.IsDirty() || !t.Tombstones.IsEmpty())
	if err := pass.PurgeTombstones(tombstones.MinWindowAge); err != nil {
		return remaining, err
	}
	return remaining, w.throttle(ctx, t)
}

// throttle sleeps while callers use the store. The worker then takes an eighth of one core's
// time, and more as its lag grows, so that the disk usage stays bounded under any load.
func (w *rowWorker) throttle(ctx context.Context, t *table.Table) error {
	workTime := time.Since(w.resumedAt)
	if workTime < throttleInterval {
		return ctx.Err()
	}
	if err := w.db.StartFlushIfNeeded(busyFlushVersions); err != nil {
		return err
	}
	// Readers leave no trace, so they are sampled. The worker itself may hold a reference.
	if w.db.ReferenceCount() > 1 {
		w.lastCallAt = time.Now()
	}
	hasCallers := w.hasRecentWrites() || time.Since(w.lastCallAt) < PollInterval
	if hasCallers && w.urgentCount.Load() == 0 {
		// A lag from before the worker could start, as after downtime, is no sign of overload.
		lag := min(t.GetLag(w.manager.Clock.Now()), int64(time.Since(w.backlogSince).Seconds()))
		slack := hardLagLimit - min(max(lag, softLagLimit), hardLagLimit)
		syncutil.Sleep(ctx, min(7*workTime*time.Duration(slack)/(hardLagLimit-softLagLimit), PollInterval))
	}
	w.resumedAt = time.Now()
	return ctx.Err()
}

// collectLoggedTable collects one batch of a table with an expiry log. It is not throttled,
// since records are promised soon after their cells expire.
func (c *Collector) collectLoggedTable(ctx context.Context, t *table.Table, schema *table.Schema) (backlog, error) {
	if !schema.HasExpiryLog() {
		return backlogNone, nil
	}
	defer t.NotifyCompactor()
	pass := c.NewPass(ctx, t)
	if err := pass.CollectBatch(maxLoggedBatchRows); err != nil {
		return backlogNone, err
	}
	err := pass.TrimLog()
	hasWorkLater := t.ExpiryIndex.NextDue.Load() != expiryindex.NotDue || t.ExpiryLog.NextTrim.Load() != expiryindex.NotDue
	return newBacklog(pass.isBehind(), hasWorkLater), err
}
