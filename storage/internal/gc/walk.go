package gc

import (
	"bytes"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// walkRows runs work over the table's rows from the key from on, a chunk at a time. work starts
// with the iterator on a row, and leaves it on the first row of the next chunk. afterChunk gets the
// key at which the next chunk starts, and can stop the walk.
func (p *Pass) walkRows(from rowdata.Key, class kv.WriteClass, work func(*chunk) error, afterChunk func(next rowdata.Key) error) error {
	for {
		if err := p.manager.DB.CheckCanceled(p.ctx); err != nil {
			return err
		}
		next, err := p.walkChunk(from, class, work)
		if err != nil || next == nil {
			return err
		}
		if err := afterChunk(next); err != nil {
			return err
		}
		from = next
	}
}

// walkChunk runs work once, and returns the key at which to continue, or nil at the table's end.
func (p *Pass) walkChunk(from rowdata.Key, class kv.WriteClass, work func(*chunk) error) (next rowdata.Key, err error) {
	var remainder keys.Range
	var firstKey rowdata.Key
	remainder.SetSpan(p.table.RowPrefix, rowdata.Span{Start: from})
	err = p.manager.DB.ForEach(remainder, func(key, _ []byte) (bool, error) {
		firstKey = bytes.Clone(keys.StripPrefix(key))
		return false, nil
	})
	if err != nil || firstKey == nil {
		return nil, err
	}
	err = p.runChunk(firstKey, class, func(c *chunk) error {
		if p.iterator.SeekGE(remainder.Start) {
			if err := work(c); err != nil {
				return err
			}
		}
		if !p.iterator.Valid() {
			if bytes.HasPrefix(c.bounds.End, p.table.RowPrefix) {
				next = keys.StripPrefix(c.bounds.End)
			}
			return nil
		}
		rowKey, err := p.iterator.GetRowKey()
		if err == nil {
			next = bytes.Clone(keys.StripPrefix(rowKey))
		}
		return err
	})
	return next, err
}

// BuildIndex adds the entries of the rows that were written before an index
// was defined. Writes may continue meanwhile, and it is safe to run again.
func (p *Pass) BuildIndex(indexID uint32) error {
	var row record.StoredRow
	build := func(c *chunk) error {
		index, err := c.writer.Schema.FindIndex(indexID)
		if err != nil {
			return err
		}
		for rowCount := 0; p.hasCapacity(c, rowCount) && p.iterator.Valid(); rowCount++ {
			if err := p.iterator.ReadRow(&row); err != nil {
				return err
			}
			index.Build(&c.writer.Derived, &row)
		}
		return nil
	}
	return p.walkRows(nil, kv.WriteInsert, build, func(rowdata.Key) error { return p.Throttle() })
}
