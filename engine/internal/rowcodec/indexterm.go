package rowcodec

import (
	"sync"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// AppendTerm appends the term under which an index stores a value. Terms sort as the values do.
// key is the map key, for an index on keys or entries. value is the column value, collection
// element or map value, for the other targets and for entries. Text must have been through [AnalyzeText].
func AppendTerm(dst []byte, index *schema.Index, key, value []byte) []byte {
	t := index.Column.Type
	switch index.Target {
	case schema.Keys:
		return AppendPath(dst, t, key)
	case schema.Entries:
		return t.Elems[1].AppendKey(AppendPath(dst, t, key), value, false)
	case schema.Values:
		t = t.Elems[len(t.Elems)-1]
	}
	return t.AppendKey(dst, value, false)
}

var rowPool = sync.Pool{New: func() any { return new(Row) }}

// NewIndexSchema returns the schema from which storage maintains an index. A cell or
// key that does not decode gets no index entry, and causes an error when it is read.
func NewIndexSchema(table *schema.Table, index *schema.Index) rowdata.IndexSchema {
	if index.Column.IsKey() {
		return newKeyIndexSchema(table, index)
	}
	return newCellIndexSchema(index)
}

// newKeyIndexSchema is NewIndexSchema for a primary key column, whose terms come from row keys.
func newKeyIndexSchema(table *schema.Table, index *schema.Index) rowdata.IndexSchema {
	column := index.Column
	appendTerm := func(dst []byte, key rowdata.Key, _ *rowdata.Cell) []byte {
		_, isStatic, _ := key.Split()
		if isStatic && column.Kind == schema.Clustering {
			return nil
		}
		row := rowPool.Get().(*Row)
		defer rowPool.Put(row)
		row.Reset(table, &rowdata.Row{Key: key}, nil)
		value, err := row.Value(column)
		if err != nil {
			return nil
		}
		return AppendTerm(dst, index, nil, value)
	}
	return rowdata.IndexSchema{ID: index.ID, Column: rowdata.RowMarkerColumn, AppendTerm: appendTerm}
}

// newCellIndexSchema is NewIndexSchema for a regular or static column, whose terms come from cells.
func newCellIndexSchema(index *schema.Index) rowdata.IndexSchema {
	t := index.Column.Type
	hasAnalyzer := HasAnalyzer(index)
	indexesPath := t.IsMultiCell() && (t.Kind == types.KindSet || index.Target == schema.Keys)
	appendTerm := func(dst []byte, _ rowdata.Key, cell *rowdata.Cell) []byte {
		value := ensureNonNil(cell.Value)
		switch {
		case indexesPath && !hasAnalyzer:
			return append(dst, cell.Path...)
		case index.Target == schema.Entries:
			return t.Elems[1].AppendKey(append(dst, cell.Path...), ensureNonNil(GetElementValue(t, cell)), false)
		case indexesPath:
			var err error
			if _, value, err = DecodeElementKey(nil, t, cell); err != nil {
				return nil
			}
		case t.IsMultiCell():
			value = ensureNonNil(GetElementValue(t, cell))
		}
		if hasAnalyzer {
			value = AnalyzeText(index, value)
		}
		return AppendTerm(dst, index, value, value)
	}
	return rowdata.IndexSchema{ID: index.ID, Column: index.Column.ID, AppendTerm: appendTerm}
}
