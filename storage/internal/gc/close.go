package gc

import (
	"context"
	"time"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/internal/tombstones"
)

const (
	// closeTimeSlice is how long Close collects rows.
	closeTimeSlice = 15 * time.Millisecond
	// A compaction at Close is to write at most maxCloseWriteBytes, and read at most MaxCloseReadBytes.
	maxCloseWriteBytes = 2 << 20
	MaxCloseReadBytes  = 16 << 20

	// closeLeadSeconds makes Close erase a table with a short deadline, which would otherwise pass while the store is closed.
	closeLeadSeconds = 60 * 60
	closeErasureTime = 250 * time.Millisecond
	// minCloseErasureSteps is enough to finish the round of a small table, however slow the disk is.
	minCloseErasureSteps = 4
)

// RunAtClose does a bounded part of the workers' job, so that a store that is never open for long
// shrinks too, and saves the tables' state. The tables come in random order, so none starves.
func (c *Collector) RunAtClose() {
	ctx := context.Background()
	timeSlice, cancel := context.WithTimeout(ctx, closeTimeSlice)
	defer cancel()
	hasCompacted := false
	for _, t := range c.tables.List() {
		if _, isUsable := c.getUsableSchema(t); !isUsable {
			continue
		}
		if timeSlice.Err() == nil {
			c.RunLogged("garbage collection at close", c.NewPass(timeSlice, t).CollectUntilDeadline)
		}
		if !hasCompacted {
			c.RunLogged("compaction at close", func() (err error) {
				hasCompacted, err = c.compactBriefly(ctx, t)
				return err
			})
		}
	}
	if isAnyCursorOpen := c.watchOpenCursors(); !isAnyCursorOpen() {
		c.eraseBriefly(ctx)
	}
	for _, t := range c.tables.List() {
		if _, isUsable := c.getUsableSchema(t); !isUsable {
			continue
		}
		c.RunLogged("saving the expiry index", func() error { return c.closeExpiryBuckets(ctx, t) })
		c.RunLogged("saving counters", func() error { return c.NewPass(ctx, t).writeMetadata(t.SaveCounters) })
	}
	c.RunLogged("freeing dropped tables", func() error { return c.freeExcisedData(ctx, MaxCloseReadBytes) })
}

// eraseBriefly advances the rounds of erasure that are due, or would be within closeLeadSeconds.
func (c *Collector) eraseBriefly(ctx context.Context) {
	w := newErasureWorker(c)
	w.isBrief, w.deadline = true, time.Now().Add(closeErasureTime)
	w.beginDueRounds(ctx)
	for stepCount := 0; len(w.rounds) > 0 && (stepCount < minCloseErasureSteps || time.Now().Before(w.deadline)); stepCount++ {
		w.advanceRounds(ctx)
	}
}

// CollectUntilDeadline collects what is due until the pass's context ends, and keeps its
// progress. It makes some even if the context has already ended.
func (p *Pass) CollectUntilDeadline() error {
	if err := p.PurgeTombstones(tombstones.MinWindowAge); err != nil {
		return err
	}
	if err := p.ReplaceBacklogWithFullScan(); err != nil {
		return err
	}
	for {
		if err := p.CollectBatch(maxShortBatchRows); err != nil {
			return err
		}
		if p.ctx.Err() != nil || p.table.ExpiryIndex.NextDue.Load() > p.manager.Clock.Now() {
			break
		}
	}
	if err := p.TrimLog(); err != nil {
		return err
	}
	return p.FinishFullScan()
}

// compactBriefly compacts the table if that is worthwhile and quick. Of a larger
// table that is mostly garbage, it compacts a part.
func (c *Collector) compactBriefly(ctx context.Context, t *table.Table) (hasCompacted bool, err error) {
	usage, isWorthCompacting, err := c.measureUsage(t)
	switch {
	case !isWorthCompacting:
		return false, err
	case usage.diskBytes-usage.garbageBytes <= maxCloseWriteBytes && usage.diskBytes <= MaxCloseReadBytes:
		return true, c.compactTable(ctx, t)
	case usage.garbageBytes < usage.diskBytes/2 || t.FullScan.IsPending() || t.ExpiryIndex.NextDue.Load() <= c.manager.Clock.Now():
		return false, nil
	}
	return true, c.compactOldestSSTable(ctx, t, usage)
}

// compactOldestSSTable reaches each of the table's SSTables in successive runs, since what it writes is newer.
func (c *Collector) compactOldestSSTable(ctx context.Context, t *table.Table, usage tableUsage) error {
	part, sstableBytes, err := c.db.FindOldestSSTable(keys.TableRange(t.ID))
	if err != nil || sstableBytes == 0 {
		return err
	}
	if err := c.db.Compact(ctx, part); err != nil {
		return err
	}
	diskBytes, err := c.db.DiskUsage(keys.TableRange(t.ID))
	if err != nil {
		return err
	}
	// The estimate must reach zero even if it was too high.
	return c.SubtractGarbage(ctx, t, max(usage.diskBytes-diskBytes, usage.garbageBytes-diskBytes, sstableBytes/4, table.MinGarbageBytes))
}
