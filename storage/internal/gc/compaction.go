package gc

import (
	"context"
	"math"
	"time"

	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/internal/table"
)

// compactionWorker frees the disk space of what was collected, truncated or dropped.
type compactionWorker struct {
	*Collector
	runTables workerStep
	// nextCompactionTime is when it may next compact for little gain.
	nextCompactionTime time.Time
}

func newCompactionWorker(c *Collector) *compactionWorker {
	w := &compactionWorker{Collector: c}
	w.runTables = c.newRoundRobin("compaction", w.maybeCompactTable)
	return w
}

func (w *compactionWorker) runStep(ctx context.Context) backlog {
	w.RunLogged("freeing dropped tables", func() error { return w.freeExcisedData(ctx, math.MaxInt64) })
	return w.runTables(ctx)
}

// tableUsage is a table's size on disk and the estimate of its garbage, in bytes.
type tableUsage struct{ diskBytes, garbageBytes int64 }

// measureUsage reports whether a tenth of the table is garbage, which bounds the bytes rewritten for each one freed.
func (c *Collector) measureUsage(t *table.Table) (usage tableUsage, isWorthCompacting bool, err error) {
	usage.garbageBytes = t.GarbageBytes.Load()
	if usage.garbageBytes < table.MinGarbageBytes {
		return usage, false, nil
	}
	usage.diskBytes, err = c.db.DiskUsage(keys.TableRange(t.ID))
	return usage, err == nil && usage.garbageBytes >= usage.diskBytes/10, err
}

func (w *compactionWorker) maybeCompactTable(ctx context.Context, t *table.Table, _ *table.Schema) (backlog, error) {
	usage, isWorthCompacting, err := w.measureUsage(t)
	if !isWorthCompacting {
		return backlogNone, err
	}
	if w.shouldPostpone(t, usage) && !w.db.IsLowOnSpace() {
		return backlogLater, nil
	}
	start := time.Now()
	err = w.compactTable(ctx, t)
	w.nextCompactionTime = time.Now().Add(max(5*time.Since(start), time.Second))
	return backlogLater, err
}

// shouldPostpone waits for the table's rows to be collected, if there are many. Under
// writes Pebble compacts by itself, and the threshold is higher.
func (w *compactionWorker) shouldPostpone(t *table.Table, usage tableUsage) bool {
	isBusy := w.hasRecentWrites() || t.ExpiryIndex.BehindSince.Load() != 0
	isMostlyGarbage := usage.garbageBytes >= usage.diskBytes/2
	switch {
	case t.FullScan.IsPending():
		return true
	case time.Now().Before(w.nextCompactionTime):
		return isBusy || !isMostlyGarbage
	}
	return isBusy && (!isMostlyGarbage || usage.garbageBytes < kv.MemtableBytes)
}

func (c *Collector) compactTable(ctx context.Context, t *table.Table) error {
	garbageBytes := t.GarbageBytes.Load()
	if err := c.db.Compact(ctx, keys.TableRange(t.ID)); err != nil {
		return err
	}
	return c.SubtractGarbage(ctx, t, garbageBytes)
}

// SubtractGarbage records that a compaction has freed some of the table's garbage.
func (c *Collector) SubtractGarbage(ctx context.Context, t *table.Table, freedBytes int64) error {
	return c.manager.WriteMetadata(ctx, t, locks.Metadata, func(tx *commit.Txn) error {
		t.GarbageBytes.Store(max(t.GarbageBytes.Load()-freedBytes, 0))
		t.SaveCounters(&tx.Batch)
		return nil
	})
}
