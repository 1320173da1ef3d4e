package gc

import (
	"cmp"
	"context"

	"github.com/ebbdb/ebb/storage/internal/clock"
	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// ResetClock collects what has expired by the store's time, sets that time to the wall clock's,
// and adjusts everything that was written under the clock that was ahead. If it is interrupted, the
// store does not open normally until it has run again. Nothing else may use the store meanwhile.
func (c *Collector) ResetClock(ctx context.Context) error {
	storeClock := c.manager.Clock
	// Time stands still, or a cell could expire after its table was collected.
	storeClock.SetPaused(true)
	defer storeClock.SetPaused(false)
	for _, t := range c.tables.List() {
		if err := c.NewPass(ctx, t).CollectDue(); err != nil {
			return err
		}
	}
	reset, err := storeClock.StartReset()
	if err != nil {
		return err
	}
	c.manager.HotKeys.Clear()
	// A round that was scheduled by the old time could be years away.
	if err := c.droppedTables.MarkPending(reset.Now); err != nil {
		return err
	}
	for _, t := range c.tables.List() {
		if err := c.NewPass(ctx, t).applyClockReset(reset); err != nil {
			return err
		}
	}
	return storeClock.FinishReset()
}

func (p *Pass) applyClockReset(reset clock.Reset) error {
	t := p.table
	t.Locks.ResetLowWatermark()
	if err := t.Tombstones.ApplyClockReset(p.ctx, reset); err != nil {
		return err
	}
	if err := t.ExpiryLog.ApplyClockReset(p.ctx, reset.Now); err != nil {
		return err
	}
	// The entries of the expiry index are dated by the old time, so the scan writes new ones.
	err := p.manager.WriteMetadata(p.ctx, t, locks.WholeTable, func(tx *commit.Txn) error {
		if err := cmp.Or(t.Erasure.ForgetRowTombstones(), t.Erasure.MarkPending(tx.Now())); err != nil {
			return err
		}
		WriteOpenBuckets(tx, t)
		return t.DeleteRange(p.manager.DB, &tx.Batch, t.ExpiryIndex.GetRange())
	})
	if err != nil {
		return err
	}
	p.adjustCell = reset.AdjustCell
	collect := func(c *chunk) error { return p.collectNextRows(c, true) }
	return p.walkRows(nil, kv.WriteGC, collect, func(rowdata.Key) error { return p.pause() })
}
