package write

import (
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/internal/selector"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// rowReader reads rows of the partitions that a transaction has locked. A read returns every
// cell outside multi-cell columns, and the elements that the select methods have selected.
type rowReader struct {
	tx storage.Txn
	// now is the Unix second at which cells are tested for expiration.
	now int64
	// filter is ignored if readsAllElements is set.
	filter           rowdata.ColumnFilter
	readsAllElements bool
}

// selectNoElements clears the selection.
func (r *rowReader) selectNoElements() {
	r.filter.Elements = r.filter.Elements[:0]
	r.readsAllElements = false
}

func (r *rowReader) selectAllElements() { r.readsAllElements = true }

// selectElement adds one element of a column to the selection, or all its elements if path is nil.
func (r *rowReader) selectElement(column *schema.Column, path []byte) {
	r.filter.Elements = append(r.filter.Elements, rowdata.ElementRange{Column: column.ID, From: path, To: path})
}

// selectColumns selects all the elements of the given columns, and no others.
func (r *rowReader) selectColumns(columns []*schema.Column) {
	r.selectNoElements()
	for _, column := range columns {
		if column.Type.IsMultiCell() {
			r.selectElement(column, nil)
		}
	}
}

// selectUpdatedElements selects only what the updates of s to columns of the given kind depend on:
// each list that is updated by index or by value and, with KEEP TTL, the elements that are
// overwritten. It reports whether s has any update to a column of that kind.
func (r *rowReader) selectUpdatedElements(s *boundStatement, kind schema.ColumnKind) (hasUpdates bool) {
	r.selectNoElements()
	for i := range s.updates {
		update := &s.updates[i]
		if update.column.Kind != kind {
			continue
		}
		hasUpdates = true
		startsAssignedList := update.kind == updateListAppend && update.listIndex == 0
		switch {
		case update.kind == updateListSet, update.kind == updateListRemove, s.using.keepTTL && startsAssignedList:
			r.selectElement(update.column, nil)
		case s.using.keepTTL && update.path != nil:
			r.selectElement(update.column, update.path)
		}
	}
	return hasUpdates
}

// selectForSelection adds the elements that selection, which may be nil, reads.
func (r *rowReader) selectForSelection(selection *selector.Selection, env *plan.Env) (err error) {
	if selection == nil {
		return nil
	}
	if selection.ReadsAllCells {
		r.selectAllElements()
	}
	if err := selection.CheckElementKeys(env); err != nil {
		return err
	}
	r.filter.Elements, err = selection.AppendElementRanges(r.filter.Elements, env)
	return err
}

// getFilter returns the selected elements as storage takes them.
func (r *rowReader) getFilter() *rowdata.ColumnFilter {
	if r.readsAllElements {
		return nil
	}
	return &r.filter
}

// readRow reads the row with the given key into row, and reports whether it is live. If it is not, row has no cells.
func (r *rowReader) readRow(table *storage.Table, key rowdata.Key, row *rowdata.Row) (bool, error) {
	return r.tx.Get(table, key, r.now, r.getFilter(), row)
}

// readCellSize estimates the bytes of memory of a cell that has been read, excluding its path and value.
const readCellSize = 64
