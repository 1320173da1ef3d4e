package commit

import (
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/reader"
)

// minCoalescedVersions is the fewest dead versions that are worth a range delete.
const minCoalescedVersions = 32

// DeleteCoalescer collects the records to delete from a run of keys in which nothing is kept.
// A long run becomes one Pebble range delete, which a reader skips in one step. The transaction
// holds the lock of the whole run.
type DeleteCoalescer struct {
	batch    *kv.Batch
	iterator *reader.RowIterator
	start    []byte
	// recordCount is how many records the run has, and firstKeys has the keys of a short run.
	recordCount int64
	firstKeys   keys.List
	// stepsAtStart is how far the iterator had come at start, and stepsAtRow how far at the last row.
	stepsAtStart, stepsAtRow int64
}

// Reset prepares a pass of iterator whose deletes go to batch.
func (c *DeleteCoalescer) Reset(batch *kv.Batch, iterator *reader.RowIterator) {
	c.batch, c.iterator, c.recordCount = batch, iterator, 0
	c.firstKeys.Reset()
}

// RecordCount returns how many records the current run deletes.
func (c *DeleteCoalescer) RecordCount() int64 { return c.recordCount }

// StartRun starts a run at a key, before the iterator moves there.
func (c *DeleteCoalescer) StartRun(start []byte) {
	c.start = append(c.start[:0], start...)
	c.stepsAtStart, _ = c.iterator.CountSteps()
	c.stepsAtRow = c.stepsAtStart
}

// StartRow records that the iterator is at the first record of a row.
func (c *DeleteCoalescer) StartRow() { c.stepsAtRow, _ = c.iterator.CountSteps() }

func (c *DeleteCoalescer) deleteRecord(key []byte) {
	c.recordCount++
	if c.recordCount < minCoalescedVersions {
		c.firstKeys.Add(key, nil)
	}
}

// keepRecord ends the run at a record that stays, and starts the next one after it. A nil coalescer does nothing.
func (c *DeleteCoalescer) keepRecord(key []byte) {
	if c != nil {
		c.endRun(key)
		c.start, c.stepsAtStart = keys.AppendSuccessor(c.start[:0], key), c.stepsAtRow
	}
}

// endRun deletes the run's records. Nothing else is stored from its start up to end.
func (c *DeleteCoalescer) endRun(end []byte) {
	if c.recordCount == 0 {
		return
	}
	// Versions that are already deleted count too: the head of a queue fills with them.
	versionCount := max(c.recordCount, c.stepsAtRow-c.stepsAtStart)
	c.batch.CountObsoleteVersions(versionCount)
	if versionCount >= minCoalescedVersions {
		c.batch.DeleteRange(keys.Range{Start: c.start, End: end})
	} else {
		for _, key := range c.firstKeys.Keys {
			c.batch.Delete(key)
		}
	}
	c.recordCount = 0
	c.firstKeys.Reset()
}

// EndRunAtIterator ends the run at the iterator's record, or at limit if it has none.
func (c *DeleteCoalescer) EndRunAtIterator(limit []byte) {
	c.StartRow()
	if c.iterator.Valid() {
		limit = c.iterator.Key()
	}
	c.endRun(limit)
}
