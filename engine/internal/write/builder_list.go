package write

import (
	"bytes"
	"math"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// listView is a stored list with a statement's updates so far applied to it, because each
// operation on a list sees the effect of those before it. The zero value tracks no list.
type listView struct {
	column *schema.Column
	cells  []rowdata.Cell
	// prepended holds the elements that precede cells, in reverse list order.
	prepended []rowdata.Cell
}

// newListView returns the view of a column of row, or the zero value if the column is not a list.
func newListView(row *rowdata.Row, column *schema.Column) listView {
	if !isList(column) {
		return listView{}
	}
	return listView{column: column, cells: slices.Clone(rowdata.FindColumnCells(row.Cells, column.ID))}
}

// mergePrepended moves the elements of l.prepended to the start of l.cells.
func (l *listView) mergePrepended() {
	slices.Reverse(l.prepended)
	l.cells = slices.Insert(l.cells, 0, l.prepended...)
	l.prepended = nil
}

func (b *mutationBuilder) appendToList(s *boundStatement, update *cellUpdate, list *listView) {
	path := b.arena.Adopt(rowcodec.AppendListPath(b.arena, b.listSequence, b.appendedCount, false))
	b.appendedCount++
	cell := b.addCell(s, update.column, path, update.value)
	if list.column != nil {
		list.cells = append(list.cells, *cell)
	}
}

func (b *mutationBuilder) prependToList(s *boundStatement, update *cellUpdate, list *listView) {
	// The ordinal counts down, so that each element sorts before the one prepended before it.
	path := b.arena.Adopt(rowcodec.AppendListPath(b.arena, b.listSequence, math.MaxInt32-b.prependedCount, true))
	b.prependedCount++
	cell := b.addCell(s, update.column, path, update.value)
	if list.column != nil {
		list.prepended = append(list.prepended, *cell)
	}
}

// setListElement builds the cell for l[i] = v, or the tombstone for DELETE l[i].
func (b *mutationBuilder) setListElement(s *boundStatement, update *cellUpdate, list *listView) error {
	list.mergePrepended()
	index := int(update.listIndex)
	switch {
	case len(list.cells) == 0:
		return cqlerr.Invalidf("list %s is null, so it has no index %d", schema.Quote(update.column.Name), index)
	case index < 0 || index >= len(list.cells):
		return cqlerr.Invalidf("list %s has indexes 0 to %d, not %d", schema.Quote(update.column.Name), len(list.cells)-1, index)
	}
	previous := &list.cells[index]
	cell := b.addCell(s, update.column, b.arena.Copy(previous.Path), update.value)
	switch {
	case cell.Timestamp < previous.Timestamp:
		// The stored element is newer, so the list does not change.
	case cell.IsTombstone():
		list.cells = slices.Delete(list.cells, index, index+1)
	case cell.Timestamp > previous.Timestamp || bytes.Compare(cell.Value, previous.Value) > 0:
		*previous = *cell
	}
	return nil
}

// removeFromList builds the tombstones for l = l - v. Like Cassandra it compares bytes, so 1.0 does not remove 1.00.
func (b *mutationBuilder) removeFromList(s *boundStatement, update *cellUpdate, list *listView) (err error) {
	b.elements, err = update.column.Type.Unpack(b.elements[:0], update.value)
	if err != nil {
		return err
	}
	slices.SortFunc(b.elements, bytes.Compare)
	list.mergePrepended()
	list.cells = slices.DeleteFunc(list.cells, func(cell rowdata.Cell) bool {
		_, found := slices.BinarySearchFunc(b.elements, cell.Value, bytes.Compare)
		if !found {
			return false
		}
		tombstone := b.addCell(s, update.column, b.arena.Copy(cell.Path), nil)
		return tombstone.Timestamp >= cell.Timestamp
	})
	return nil
}
