package gc

import (
	"cmp"

	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	// maxChunkRows bounds the rows that one chunk changes. It continues for up
	// to maxDeadChunkRows while it finds only rows that are wholly dead.
	maxChunkRows     = 128
	maxDeadChunkRows = 2048
	// MaxChunkBytes ends a chunk of large rows sooner, so that its commit is never too large.
	MaxChunkBytes = 4 << 20
)

// chunk is one transaction of a pass. The pass's iterator covers bounds, the keys of the locked stripe.
type chunk struct {
	tx     *commit.Txn
	writer *commit.TableWriter
	update *commit.RowUpdate
	bounds keys.Range
	// maxTombstoneTimestamp is the highest of the row and column tombstones that stay in collected rows.
	maxTombstoneTimestamp int64
}

// runChunk runs work on the stripe that holds the row from, and commits it.
func (p *Pass) runChunk(from rowdata.Key, class kv.WriteClass, work func(*chunk) error) error {
	// The commit then seldom has to sync the clock under the lock.
	if err := p.manager.Clock.Sync(p.manager.Clock.Now()); err != nil {
		return err
	}
	stripeIndex := locks.GetStripeIndex(from.Token())
	tx, err := p.manager.Begin(p.ctx, p.table, locks.Scope(stripeIndex))
	if err != nil {
		return err
	}
	defer tx.End()
	c := chunk{tx: tx, writer: tx.GetWriter(p.table), maxTombstoneTimestamp: rowdata.NoTimestamp}
	c.update = tx.StartRowUpdate(c.writer)
	c.bounds.SetSpan(p.table.RowPrefix, locks.GetStripeSpan(stripeIndex))
	p.iterator.Iterator, err = p.manager.DB.NewIterator(c.bounds)
	if err != nil {
		return err
	}
	defer p.iterator.Close()
	p.coalescer.Reset(&tx.Batch, &p.iterator)
	p.keptBytes = 0
	if err := cmp.Or(work(&c), p.iterator.Close()); err != nil {
		return err
	}
	if err := p.table.Erasure.RecordRowTombstone(c.maxTombstoneTimestamp); err != nil {
		return err
	}
	return tx.CommitBatch(p.ctx, class)
}

// hasCapacity reports whether a chunk that has visited rowCount rows may visit another.
func (p *Pass) hasCapacity(c *chunk, rowCount int) bool {
	if int64(c.tx.GetBatchSize()) >= min(MaxChunkBytes, p.manager.DB.MaxBulkBytes()) {
		return false
	}
	return rowCount < maxChunkRows || rowCount < maxDeadChunkRows && p.coalescer.RecordCount() >= maxChunkRows
}

// collectRow collects the row at the iterator, and moves past it. The row gets a new entry
// in the expiry index if it has changed, or if needsEntry says that its last one is gone.
func (p *Pass) collectRow(c *chunk, needsEntry bool) (isChanged bool, err error) {
	p.coalescer.StartRow()
	if err := c.update.ReadRow(&p.iterator); err != nil {
		return false, err
	}
	if p.adjustCell != nil {
		for i := range c.update.Next {
			p.adjustCell(&c.update.Next[i])
		}
	}
	dueAt := c.update.EvictDeadCells()
	for i := range c.update.Next {
		cell := &c.update.Next[i]
		if cell.IsTombstone() && (cell.Column == rowdata.RowTombstoneColumn || c.writer.Schema.Layout.ShadowsElements(cell)) {
			c.maxTombstoneTimestamp = max(c.maxTombstoneTimestamp, cell.Timestamp)
		}
	}
	isChanged = c.update.Write(&p.coalescer)
	if isChanged || needsEntry {
		c.writer.ExpiryIndex.Add(c.update.Stored.Key, dueAt)
	}
	p.keptBytes += estimateKeptBytes(c.update, isChanged)
	return isChanged, nil
}

// estimateKeptBytes estimates the size of the records in which a row is stored after an update.
func estimateKeptBytes(update *commit.RowUpdate, isChanged bool) int64 {
	size, recordCount := 0, min(len(update.Next), 1)
	for i := range update.Next {
		cell := &update.Next[i]
		size += len(cell.Value) + len(cell.Path)
		if cell.IsElement() {
			recordCount++
		}
	}
	if !isChanged {
		size = update.Stored.ByteCount()
	}
	return int64(size + recordCount*(len(update.Stored.Key)+keys.ColumnIDSize))
}

// finishChunk ends the run of deletes, and counts as garbage what was read and does not stay.
func (p *Pass) finishChunk(limit []byte) {
	p.endRun(limit)
	_, readBytes := p.iterator.CountSteps()
	p.table.GarbageBytes.Add(max(readBytes-p.keptBytes, 0))
}

// endRun ends the run of deletes before the iterator seeks away or is closed.
func (p *Pass) endRun(limit []byte) {
	p.coalescer.EndRunAtIterator(limit)
	if p.iterator.Valid() {
		p.countCurrentRecordAsKept()
	}
}

func (p *Pass) countCurrentRecordAsKept() {
	value, _ := p.iterator.Value() // the iterator keeps the error
	p.keptBytes += int64(len(p.iterator.Key()) + len(value))
}
