package gc

import (
	"bytes"
	"cmp"
	"context"

	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/expiryindex"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/internal/table"
)

const (
	// maxBatchRows is how many entries of the expiry index are sorted together. The more
	// there are, the more neighbours are deleted together, and the fewer seeks they take.
	maxBatchRows = 1 << 17
	// maxLoggedBatchRows is the size of a batch in a table with an expiry log, whose records are awaited.
	maxLoggedBatchRows = maxBatchRows / 4
	// maxShortBatchRows is the size of a batch that is likely to be interrupted.
	maxShortBatchRows = 1 << 12
)

// CollectBatch collects the rows of about maxRows due entries of the expiry index, and deletes those entries.
func (p *Pass) CollectBatch(maxRows int) error {
	index := p.table.ExpiryIndex
	index.CollectMu.Lock()
	defer index.CollectMu.Unlock()
	now, nextDue := p.manager.Clock.Now(), index.NextDue.Load()
	if nextDue > now {
		return nil
	}
	index.BehindSince.CompareAndSwap(0, cmp.Or(nextDue, now))
	isFinished := false
	defer func() {
		if !isFinished {
			p.batch.Next.Second = 0
		}
		nextDue := p.batch.Next.Second
		syncutil.AtomicMin(&index.NextDue, nextDue)
		if nextDue > now {
			index.BehindSince.Store(0)
		} else if nextDue != 0 {
			index.BehindSince.Store(nextDue)
		}
	}()
	err := p.readBatch(maxRows, cmp.Or(nextDue, now))
	if err == nil && p.batch.Range.End != nil {
		err = p.collectBatchRows(maxRows <= maxShortBatchRows)
	}
	isFinished = err == nil
	return err
}

// readBatch fills p.batch, and marks its rows as pending erasure. nextDue is when the earliest open bucket may have become due.
func (p *Pass) readBatch(maxRows int, nextDue int64) error {
	var limit keys.ExpiryBucketID
	// Under the whole table's lock no writer is in progress, and the buckets of later ones sort after limit.
	err := p.manager.WriteMetadata(p.ctx, p.table, locks.WholeTable, func(tx *commit.Txn) error {
		p.table.ExpiryIndex.NextDue.Store(expiryindex.NotDue)
		WriteOpenBuckets(tx, p.table)
		limit = keys.ExpiryBucketID{Second: min(tx.Now(), keys.MaxExpirySecond), Sequence: p.manager.Clock.NextSequence()}
		return nil
	})
	if err != nil {
		return err
	}
	index := p.table.ExpiryIndex
	if err := index.ReadBatch(&p.batch, limit, maxRows); err != nil || p.batch.Range.End == nil {
		return err
	}
	_, _, firstSecond, err := index.CountEntries(p.batch.Range, 1)
	if err != nil {
		return err
	}
	return p.table.Erasure.MarkPending(min(firstSecond, nextDue))
}

// collectBatchRows collects the rows of p.batch. A long batch that is interrupted is simply done
// again. A short one saves its progress, for runs of the program that are too brief to finish any.
func (p *Pass) collectBatchRows(shouldSaveProgress bool) error {
	remaining := p.batch.Rows.Keys
	for {
		var err error
		remaining, err = p.collectListedChunk(remaining)
		if err != nil {
			return err
		}
		if len(remaining) == 0 {
			break
		}
		if err := p.pause(); err != nil && shouldSaveProgress {
			return cmp.Or(p.deleteEntriesBefore(remaining[0]), err)
		} else if err != nil {
			return err
		}
	}
	return p.writeMetadata(func(batch *kv.Batch) {
		batch.DeleteRange(p.batch.Range)
		p.table.GarbageBytes.Add(int64(p.batch.Rows.ByteCount()))
		p.table.SaveCounters(batch)
	})
}

func (p *Pass) deleteEntriesBefore(rowKey []byte) error {
	return p.manager.WriteMetadata(p.ctx, p.table, locks.Metadata, func(tx *commit.Txn) error {
		return p.table.ExpiryIndex.DeleteEntriesBefore(&tx.Batch, p.batch.Range, keys.StripPrefix(rowKey))
	})
}

// isBehind reports whether the last batch suggests that much more is due.
func (p *Pass) isBehind() bool { return len(p.batch.Rows.Keys) >= maxLoggedBatchRows }

// collectListedChunk collects a chunk of the sorted rows, and returns the others.
func (p *Pass) collectListedChunk(rows [][]byte) ([][]byte, error) {
	err := p.runChunk(keys.StripPrefix(rows[0]), kv.WriteGC, func(c *chunk) error {
		iterator, isInStripe := &p.iterator, func() bool { return len(rows) > 0 && bytes.Compare(rows[0], c.bounds.End) < 0 }
		p.seekToRow(rows[0], nil)
		// A row that was removed is often followed by more, which cost no seek.
		readsNeighbour := false
		for rowCount := 0; p.hasCapacity(c, rowCount); rowCount++ {
			for isInStripe() && p.hasPassed(rows[0]) {
				rows = rows[1:]
			}
			if !iterator.Valid() {
				break
			}
			isListed := len(rows) > 0 && bytes.HasPrefix(iterator.Key(), rows[0])
			if !isListed && !readsNeighbour {
				if !isInStripe() {
					break
				}
				p.endRun(c.bounds.End)
				p.seekToRow(rows[0], iterator.Key())
				continue
			}
			isChanged, err := p.collectRow(c, isListed)
			if err != nil {
				return err
			}
			readsNeighbour = isChanged
			if isListed {
				rows = rows[1:]
				readsNeighbour = isChanged && len(c.update.Next) == 0
			}
		}
		if err := iterator.Err(); err != nil {
			return err
		}
		p.finishChunk(c.bounds.End)
		return nil
	})
	return rows, err
}

// hasPassed reports whether the iterator is beyond a row, which then does not exist.
func (p *Pass) hasPassed(rowKey []byte) bool {
	iterator := &p.iterator
	return !iterator.Valid() || bytes.Compare(iterator.Key(), rowKey) > 0 && !bytes.HasPrefix(iterator.Key(), rowKey)
}

// seekToRow starts a run of deletes at a row, or at the start of its partition if nothing is stored
// between them, to cover what was deleted there before. currentKey is where the iterator is, or nil.
func (p *Pass) seekToRow(rowKey, currentKey []byte) {
	partitionStart := rowKey[:len(keys.PartitionPrefix(rowKey))+1]
	if len(partitionStart) < len(rowKey) && bytes.Compare(currentKey, partitionStart) < 0 {
		p.coalescer.StartRun(partitionStart)
		if !p.iterator.SeekGE(partitionStart) || bytes.Compare(p.iterator.Key(), rowKey) >= 0 {
			return
		}
		p.countCurrentRecordAsKept()
	}
	p.coalescer.StartRun(rowKey)
	p.iterator.SeekGE(rowKey)
}

// WriteOpenBuckets adds the open buckets of t's expiry index to tx, which holds the whole table's lock.
func WriteOpenBuckets(tx *commit.Txn, t *table.Table) {
	if tx.GetWriter(t).ExpiryIndex.CloseBuckets() && t.FullScan.IsPending() {
		t.SaveFullScan(&tx.Batch) // until now, the dirty flag may have been all that asked for it
	}
}

// closeExpiryBuckets spares the next Open a full scan of t.
func (c *Collector) closeExpiryBuckets(ctx context.Context, t *table.Table) error {
	if !t.ExpiryIndex.IsDirty() {
		return nil
	}
	return c.manager.WriteMetadata(ctx, t, locks.WholeTable, func(tx *commit.Txn) error {
		WriteOpenBuckets(tx, t)
		return nil
	})
}
