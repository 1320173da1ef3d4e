package gc

import (
	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	// A backlog in the expiry index is replaced with a full scan if it has at least minBacklogBytes,
	// and the rows have at most maxRowsToBacklogRatio times its size. Reading a row in order costs
	// a tenth of seeking to it.
	minBacklogBytes       = 128 << 10
	maxRowsToBacklogRatio = 50
	// entryBytes is about the size of an entry of the expiry index.
	entryBytes = 24
)

// ReplaceBacklogWithFullScan deletes the due entries of the expiry index and schedules a full scan, if
// that is faster. A table with an expiry log keeps its entries, which lead to the oldest expirations first.
func (p *Pass) ReplaceBacklogWithFullScan() error {
	t, db := p.table, p.manager.DB
	t.ExpiryIndex.CollectMu.Lock()
	defer t.ExpiryIndex.CollectMu.Unlock()
	now := p.manager.Clock.Now()
	if t.HasExpiryLog() || t.FullScan.IsPending() || t.ExpiryIndex.NextDue.Load() > now {
		return nil
	}
	dueRange := t.ExpiryIndex.GetDueRange(now)
	oldestSecond, backlogBytes, err := p.measureBacklog(dueRange)
	if err != nil || backlogBytes < minBacklogBytes {
		return err
	}
	rowBytes, err := db.DiskUsage(keys.SpaceRange(t.ID, keys.RowSpace))
	if err != nil || rowBytes > maxRowsToBacklogRatio*backlogBytes {
		return err
	}
	return p.manager.WriteMetadata(p.ctx, t, locks.WholeTable, func(tx *commit.Txn) error {
		if t.HasExpiryLog() {
			return nil
		}
		if err := t.Erasure.MarkPending(oldestSecond); err != nil {
			return err
		}
		t.FullScan.BehindSince.Store(oldestSecond)
		t.FullScan.Record.RebuildExpiryIndex = true
		t.ScheduleFullScan(&tx.Batch)
		return t.DeleteRange(db, &tx.Batch, dueRange)
	})
}

// measureBacklog returns the second of the first entry in bucketRange, and estimates the size
// of them all. A few count as none, since the SSTables may hold many deleted ones.
func (p *Pass) measureBacklog(bucketRange keys.Range) (oldestSecond, size int64, err error) {
	count, firstKey, oldestSecond, err := p.table.ExpiryIndex.CountEntries(bucketRange, maxBatchRows)
	if err != nil || count < maxShortBatchRows {
		return oldestSecond, 0, err
	}
	if count >= maxBatchRows {
		size, err = p.manager.DB.DiskUsage(keys.Range{Start: firstKey, End: bucketRange.End})
	}
	return oldestSecond, max(size, int64(count)*entryBytes), err
}

// FinishFullScan does the full scan that is pending, if any, from where it last stopped.
func (p *Pass) FinishFullScan() error {
	scan := &p.table.FullScan
	if !scan.IsPending() {
		return nil
	}
	scan.RunMu.Lock()
	defer scan.RunMu.Unlock()
	for scan.IsPending() {
		if err := p.runFullScan(); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pass) runFullScan() error {
	t, scan := p.table, &p.table.FullScan
	var epoch int64
	var start keys.FullScanRecord
	if err := p.writeMetadata(func(*kv.Batch) { epoch, start = scan.Epoch, scan.Record }); err != nil {
		return err
	}
	// A scan that is scheduled meanwhile starts again, so this one's progress no longer counts.
	saveProgress := func(save func(*kv.Batch)) error {
		return p.writeMetadata(func(batch *kv.Batch) {
			t.SaveCounters(batch)
			if scan.Epoch == epoch {
				save(batch)
			}
		})
	}
	collect := func(c *chunk) error { return p.collectNextRows(c, start.RebuildExpiryIndex) }
	afterChunk := func(next rowdata.Key) error {
		err := saveProgress(func(batch *kv.Batch) {
			scan.Record.ResumeKey = next
			t.SaveFullScan(batch)
		})
		if err != nil {
			return err
		}
		return p.pause()
	}
	if err := p.walkRows(start.ResumeKey, kv.WriteGC, collect, afterChunk); err != nil {
		return err
	}
	return saveProgress(t.FinishFullScan)
}

// collectNextRows collects a chunk of consecutive rows.
func (p *Pass) collectNextRows(c *chunk, needsEntries bool) error {
	p.coalescer.StartRun(p.iterator.Key())
	for rowCount := 0; p.hasCapacity(c, rowCount) && p.iterator.Valid(); rowCount++ {
		if _, err := p.collectRow(c, needsEntries); err != nil {
			return err
		}
	}
	p.finishChunk(rowdata.AppendPrefixEnd(nil, c.update.Stored.Key))
	return nil
}
