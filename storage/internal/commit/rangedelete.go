package commit

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/internal/reader"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// A range delete removes what it covers as it commits, so that reads consult nothing outside a row.
// If that takes more than maxRangeDeleteBytes of batch, as for many index entries, the first commit
// stores the remainder as pending, and further batches apply it under the same locks. Readers
// of the table wait meanwhile, and after a crash the next user of the table finishes it.
const maxRangeDeleteBytes = 8 << 20

// deletionSteps is the latest timestamp of any range delete, as a function of the
// key: each step holds from its key up to the next one's.
type deletionSteps []deletionStep

type deletionStep struct {
	start     []byte
	timestamp int64
}

// newDeletionSteps takes n log n time, however the ranges overlap. There is at least one.
func newDeletionSteps(deletes []keys.RangeDelete) (merged deletionSteps) {
	if len(deletes) == 1 {
		return deletionSteps{{deletes[0].Range.Start, deletes[0].Timestamp}, {deletes[0].Range.End, rowdata.NoTimestamp}}
	}
	halves := [2]deletionSteps{newDeletionSteps(deletes[:len(deletes)/2]), newDeletionSteps(deletes[len(deletes)/2:])}
	timestamps := [2]int64{rowdata.NoTimestamp, rowdata.NoTimestamp}
	for len(halves[0])+len(halves[1]) > 0 {
		half := 0
		if len(halves[0]) == 0 || len(halves[1]) > 0 && bytes.Compare(halves[1][0].start, halves[0][0].start) < 0 {
			half = 1
		}
		step := halves[half][0]
		halves[half], timestamps[half] = halves[half][1:], step.timestamp
		merged = append(merged, deletionStep{step.start, max(timestamps[0], timestamps[1])})
	}
	return merged
}

// getTimestamp returns the timestamp of the latest delete that covers a row, or NoTimestamp.
func (s deletionSteps) getTimestamp(rowKey []byte) int64 {
	if len(s) == 0 {
		return rowdata.NoTimestamp
	}
	index := sort.Search(len(s), func(i int) bool { return bytes.Compare(s[i].start, rowKey) > 0 })
	if index == 0 {
		return rowdata.NoTimestamp
	}
	return s[index-1].timestamp
}

// findWriter returns the writer of the table that a key belongs to.
func (tx *Txn) findWriter(key []byte) *TableWriter {
	index, _ := tx.searchTables(keys.TableID(key))
	return tx.tables[index]
}

// applyRangeDeletes writes a range tombstone for each buffered range delete, and removes
// what they cover, except in the rows that the transaction also writes.
func (tx *Txn) applyRangeDeletes(ctx context.Context) (deletionSteps, error) {
	deletes := tx.mutations.rangeDeletes
	if len(deletes) == 0 {
		return nil, nil
	}
	slices.SortFunc(deletes, func(a, b keys.RangeDelete) int { return bytes.Compare(a.Range.Start, b.Range.Start) })
	for _, rangeDelete := range deletes {
		tx.findWriter(rangeDelete.Range.Start).Tombstones.WriteRange(rangeDelete)
	}
	pass := rangeDeletePass{tx: tx, steps: newDeletionSteps(deletes), isFirstBatch: true}
	return pass.steps, pass.run(ctx, deletes)
}

// finishPendingDeletes applies the pending range deletes of the stripes that the transaction
// has locked. They are committed already, so it cannot be canceled, and lack of space does not stop it.
func (tx *Txn) finishPendingDeletes() error {
	for _, writer := range tx.tables {
		for _, stripeIndex := range writer.Table.PendingDeletes.ListStripes() {
			if !tx.locks.Holds(&writer.Table.Locks, stripeIndex) {
				continue
			}
			if err := tx.finishStripeDeletes(context.Background(), writer, stripeIndex); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *Txn) finishStripeDeletes(ctx context.Context, writer *TableWriter, stripeIndex int) error {
	for {
		deletes := writer.Table.PendingDeletes.Get(stripeIndex)
		if len(deletes) == 0 {
			return nil
		}
		writer.pendingDeletes = map[int][]keys.RangeDelete{stripeIndex: nil}
		pass := rangeDeletePass{tx: tx, steps: newDeletionSteps(deletes)}
		if err := pass.run(ctx, deletes); err != nil {
			return err
		}
		_ = tx.manager.DB.Admit(ctx, kv.WriteGC, tx.GetBatchSize()) // frees what space it can
		if err := tx.CommitBatch(ctx, kv.WriteMetadata); err != nil {
			return err
		}
	}
}

// rangeDeletePass adds the effect of range deletes to one batch.
type rangeDeletePass struct {
	tx    *Txn
	steps deletionSteps
	// isFirstBatch says that the batch is the one that commits the deletes.
	isFirstBatch bool
	iterator     reader.RowIterator
	coalescer    DeleteCoalescer
	rowCount     int
}

// run applies deletes, which are sorted by their starts. What does not fit the batch becomes pending.
func (p *rangeDeletePass) run(ctx context.Context, deletes []keys.RangeDelete) error {
	var done []byte
	for _, rangeDelete := range deletes {
		// Ranges may overlap, and each row is updated once.
		remainder, isLeft := rangeDelete.Range.Intersect(keys.Range{Start: done, End: rangeDelete.Range.End})
		if !isLeft {
			continue
		}
		resumeKey, err := p.deleteRows(ctx, remainder)
		if err != nil {
			return err
		}
		if resumeKey != nil {
			p.deferRemainder(deletes, resumeKey)
			return nil
		}
		done = remainder.End
	}
	return nil
}

// deferRemainder makes the parts of deletes from resumeKey on pending.
func (p *rangeDeletePass) deferRemainder(deletes []keys.RangeDelete, resumeKey []byte) {
	for _, rangeDelete := range deletes {
		remainder, isLeft := rangeDelete.Range.Intersect(keys.Range{Start: resumeKey, End: rangeDelete.Range.End})
		if !isLeft {
			continue
		}
		writer, stripeIndex := p.tx.findWriter(remainder.Start), locks.GetStripeIndex(keys.StripPrefix(remainder.Start).Token())
		if writer.pendingDeletes == nil {
			writer.pendingDeletes = map[int][]keys.RangeDelete{}
		}
		writer.pendingDeletes[stripeIndex] = append(writer.pendingDeletes[stripeIndex], keys.RangeDelete{Range: remainder, Timestamp: rangeDelete.Timestamp})
	}
}

// isBatchFull is never true for a conditional delete, which also removes newer cells,
// and so in a later batch would remove what the transaction itself has written.
func (p *rangeDeletePass) isBatchFull() bool {
	tx := p.tx
	return int64(tx.GetBatchSize()) >= min(maxRangeDeleteBytes, tx.manager.DB.MaxBulkBytes()) && !p.isConditional()
}

func (p *rangeDeletePass) isConditional() bool { return p.isFirstBatch && p.tx.mode == Conditional }

// deleteRows updates the rows of keyRange. If the batch fills up, it returns the key of the next row.
func (p *rangeDeletePass) deleteRows(ctx context.Context, keyRange keys.Range) (resumeKey []byte, err error) {
	tx, iterator := p.tx, &p.iterator
	iterator.Iterator, err = tx.manager.DB.NewIterator(keyRange)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, iterator.Close()) }()
	writer := tx.findWriter(keyRange.Start)
	update := tx.StartRowUpdate(writer)
	p.coalescer.Reset(&tx.Batch, iterator)
	p.coalescer.StartRun(keyRange.Start)
	iterator.First()
	for iterator.Valid() {
		if p.rowCount > 0 && p.isBatchFull() {
			rowKey, err := iterator.GetRowKey()
			if err != nil {
				return nil, err
			}
			resumeKey = bytes.Clone(rowKey)
			break
		}
		if err := p.deleteRow(update); err != nil {
			return nil, err
		}
		p.rowCount++
		if p.rowCount%cancelCheckRows == 0 {
			if err := tx.checkProgress(ctx); err != nil {
				return nil, err
			}
		}
	}
	p.coalescer.EndRunAtIterator(keyRange.End)
	writer.Table.NotifyCompactor()
	return resumeKey, iterator.Err()
}

func (p *rangeDeletePass) deleteRow(update *RowUpdate) error {
	tx, writer := p.tx, update.writer
	p.coalescer.StartRow()
	if err := update.readWholeRow(&p.iterator); err != nil {
		return err
	}
	rowKey := update.Stored.Key
	if p.isFirstBatch && tx.mutations.hasRow(rowKey) {
		p.coalescer.endRun(rowKey)
		p.coalescer.StartRun(rowdata.AppendPrefixEnd(nil, rowKey))
		return nil
	}
	deletionTimestamp := p.steps.getTimestamp(rowKey)
	if p.isConditional() {
		if err := update.supersedeNewerCells(deletionTimestamp); err != nil {
			return err
		}
	}
	update.resolve(deletionTimestamp)
	if update.Write(&p.coalescer) {
		writer.Table.GarbageBytes.Add(int64(update.Stored.ByteCount()))
		if update.needsGC() {
			writer.ExpiryIndex.Add(rowKey, tx.now)
		}
	}
	return nil
}

// announcePendingDeletes adds the pending range deletes to batch, and to the table.
func (w *TableWriter) announcePendingDeletes(batch *kv.Batch) {
	for stripeIndex, deletes := range w.pendingDeletes {
		key := keys.StateKeyWithID(w.Table.ID, keys.RangeDeleteState, uint32(stripeIndex))
		if len(deletes) == 0 {
			batch.Delete(key)
			continue
		}
		batch.Set(key, keys.EncodeRangeDeletes(deletes))
		w.Table.PendingDeletes.Set(stripeIndex, deletes)
	}
}

// withdrawFinishedDeletes removes from the table the pending range deletes that the commit has finished.
func (w *TableWriter) withdrawFinishedDeletes() {
	for stripeIndex, deletes := range w.pendingDeletes {
		if len(deletes) == 0 {
			w.Table.PendingDeletes.Set(stripeIndex, nil)
		}
	}
}

// DiscardPendingDeletes makes the commit forget the pending range deletes of a table whose rows it deletes.
func (w *TableWriter) DiscardPendingDeletes() {
	w.pendingDeletes = map[int][]keys.RangeDelete{}
	for _, stripeIndex := range w.Table.PendingDeletes.ListStripes() {
		w.pendingDeletes[stripeIndex] = nil
	}
}
