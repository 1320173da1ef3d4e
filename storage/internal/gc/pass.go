package gc

import (
	"cmp"
	"context"
	"time"

	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/expiryindex"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/internal/reader"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Pass is garbage collection of one table by one goroutine. It works in chunks, each of which
// is a transaction on one stripe, so that a writer never waits long. The caller holds a
// reference to the database, or is a worker.
type Pass struct {
	// Throttle is called between chunks, with no table lock held. An error from it stops the pass.
	Throttle func() error

	collector *Collector
	manager   *commit.Manager
	ctx       context.Context
	table     *table.Table

	batch     expiryindex.GCBatch
	iterator  reader.RowIterator
	coalescer commit.DeleteCoalescer
	// keptBytes is the size of what stays of the rows that the current chunk has read.
	keptBytes int64
	// adjustCell, if not nil, changes each cell of a collected row.
	adjustCell func(*rowdata.Cell)
}

// NewPass returns a pass that runs at full speed until ctx ends.
func (c *Collector) NewPass(ctx context.Context, t *table.Table) *Pass {
	return &Pass{collector: c, manager: c.manager, ctx: ctx, table: t, Throttle: func() error { return c.db.CheckCanceled(ctx) }}
}

// pause runs between chunks. On a volume that is nearly full, it frees what the pass has rewritten so far.
func (p *Pass) pause() error {
	if p.manager.DB.NeedsCompactionForSpace() {
		if err := p.collector.compactTable(p.ctx, p.table); err != nil && !kv.IsDiskFull(err) {
			return err
		}
	}
	return p.Throttle()
}

// writeMetadata commits writes that touch no row.
func (p *Pass) writeMetadata(write func(*kv.Batch)) error {
	return p.manager.WriteMetadata(p.ctx, p.table, locks.Metadata, func(tx *commit.Txn) error {
		write(&tx.Batch)
		return nil
	})
}

// CollectDue collects everything that is due now.
func (p *Pass) CollectDue() error {
	// Rows that become due meanwhile must not prolong this indefinitely. The first batch
	// writes the open buckets, and what is numbered after it is new.
	now, lastSequence := p.manager.Clock.Now(), int64(expiryindex.NotDue)
	for {
		p.batch.Next.Second = expiryindex.NotDue
		if err := p.pause(); err != nil {
			return err
		}
		if err := p.CollectBatch(maxBatchRows); err != nil {
			return err
		}
		lastSequence = min(lastSequence, p.manager.Clock.NextSequence())
		if next := p.batch.Next; next.Second > now || next.Second == now && next.Sequence > lastSequence {
			break
		}
	}
	// A full scan may replace entries, though never those of a table with an expiry log.
	if p.table.HasExpiryLog() {
		return nil
	}
	return p.FinishFullScan()
}

// CollectAll also visits the rows that are not due, in which an out-of-order write may have left
// a value under an earlier delete. The caller compacts the table afterwards.
func (p *Pass) CollectAll() error {
	if err := p.ReplaceBacklogWithFullScan(); err != nil {
		return err
	}
	if err := p.writeMetadata(p.table.ScheduleFullScan); err != nil {
		return err
	}
	if err := p.FinishFullScan(); err != nil {
		return err
	}
	if err := p.CollectDue(); err != nil {
		return err
	}
	if err := p.PurgeTombstones(0); err != nil {
		return err
	}
	return p.TrimLog()
}

// PurgeTombstones deletes the tombstone windows whose grace period has passed, and which have had no write for minAge.
func (p *Pass) PurgeTombstones(minAge time.Duration) error {
	t := p.table
	schema, err := t.GetSchema()
	if err != nil || t.Tombstones.IsEmpty() {
		return err
	}
	if len(t.Tombstones.FindExpiredWindows(p.manager.Clock.Now(), schema.GCGraceSeconds, minAge)) == 0 {
		return nil
	}
	tx, err := p.manager.Begin(p.ctx, t, locks.WholeTable)
	if err != nil {
		return err
	}
	defer tx.End()
	ids := t.Tombstones.FindExpiredWindows(tx.Now(), tx.GetWriter(t).Schema.GCGraceSeconds, minAge)
	diskBytes, err := t.Tombstones.DeleteWindows(&tx.Batch, ids)
	if err != nil {
		return err
	}
	t.GarbageBytes.Add(diskBytes)
	t.SaveCounters(&tx.Batch)
	if err := tx.CommitBatch(p.ctx, kv.WriteMetadata); err != nil {
		return err
	}
	t.Tombstones.RemoveWindows(ids)
	return nil
}

// TrimLog deletes the records of the expiry log that have been kept for its retention
// period. If the context ends, it deletes those that it has found.
func (p *Pass) TrimLog() (err error) {
	log, now := p.table.ExpiryLog, p.manager.Clock.Now()
	if log.NextTrim.Load() > now {
		return nil
	}
	defer func() {
		if err != nil {
			log.NextTrim.Store(0)
		}
	}()
	// A new schema resets NextTrim after it is installed, so this order cannot miss one.
	log.NextTrim.Store(expiryindex.NotDue)
	schema, err := p.table.GetSchema()
	if err != nil {
		return err
	}
	expired, err := log.FindExpiredRecords(p.ctx, now, schema.ExpiryLog.RetentionSeconds)
	if err == nil && expired.Range.End != nil {
		p.table.GarbageBytes.Add(expired.ByteCount)
		err = p.manager.WriteMetadata(p.ctx, p.table, locks.Metadata, func(tx *commit.Txn) error {
			tx.Batch.DeleteRange(expired.Range)
			return p.table.Erasure.MarkPending(expired.Since)
		})
	}
	return cmp.Or(err, p.ctx.Err())
}
