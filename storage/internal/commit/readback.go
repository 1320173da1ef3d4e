package commit

import (
	"bytes"

	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// readBackRequest asks a [RowUpdate] to compute more of the row's next state than the write needs.
type readBackRequest struct {
	// filter selects the elements, or is nil for all of them.
	filter *rowdata.ColumnFilter
}

// ApplyRow adds the buffered mutations of one row to the batch ahead of Commit, and sets row to what a read at the
// second now will find once that is committed. row may have more elements than filter selects.
// The transaction must have no range delete, and must not write to the row again.
func (tx *Txn) ApplyRow(t *table.Table, key rowdata.Key, now int64, filter *rowdata.ColumnFilter, row *rowdata.Row) error {
	buffer := &tx.mutations
	if buffer.isTooLarge() {
		return rowdata.ErrTooLarge
	}
	buffer.sort()
	tx.value = append(append(tx.value[:0], t.RowPrefix...), key...)
	start, end := buffer.findRow(tx.value)
	if start == end {
		_, err := tx.Get(t, key, now, filter, row)
		return err
	}
	writer := tx.GetWriter(t)
	if err := tx.applyRow(writer, buffer.list[start:end], rowdata.NoTimestamp, &readBackRequest{filter: filter}); err != nil {
		return err
	}
	for i := start; i < end; i++ {
		buffer.list[i].isApplied = true
	}
	liveness := record.Liveness{Layout: &writer.Schema.Layout, Now: now}
	tx.rowUpdate.copyLiveCells(&liveness, key, row)
	return tx.manager.Clock.Sync(liveness.LatestExpiration)
}

// findRow returns the range of indexes of a row's mutations in the sorted buffer.
func (b *mutationBuffer) findRow(rowKey []byte) (start, end int) {
	for start < len(b.list) && !bytes.Equal(b.getRowKey(&b.list[start]), rowKey) {
		start++
	}
	end = start
	for end < len(b.list) && bytes.Equal(b.getRowKey(&b.list[end]), rowKey) {
		end++
	}
	return start, end
}

// addElements adds the request's elements to filter, which holds only ranges of one path.
// It reports false if they are not such ranges, so that the whole row must be read.
func (r *readBackRequest) addElements(filter *rowdata.ColumnFilter) bool {
	if r.filter == nil {
		return false
	}
	for _, elements := range r.filter.Elements {
		if len(elements.From) == 0 || !bytes.Equal(elements.From, elements.To) {
			return false
		}
		filter.Elements = append(filter.Elements, elements)
	}
	return true
}

// copyLiveCells sets row to a copy of the live cells of Next, which holds no shadowed cell.
func (u *RowUpdate) copyLiveCells(liveness *record.Liveness, key rowdata.Key, row *rowdata.Row) {
	row.Arena.Reset()
	row.Key = row.Arena.Copy(key)
	row.RawClustering = row.Arena.Copy(u.Stored.RawClustering)
	row.Cells = row.Cells[:0]
	for _, cell := range u.Next {
		if liveness.IsLive(&cell) {
			cell.Path = row.Arena.Copy(cell.Path)
			cell.Value = row.Arena.Copy(cell.Value)
			row.Cells = append(row.Cells, cell)
		}
	}
}
