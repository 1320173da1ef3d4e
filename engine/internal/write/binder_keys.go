package write

import (
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// bindPrimaryKey evaluates the primary key of an INSERT into b.primaryKey.
func (b *binder) bindPrimaryKey(s *boundStatement) error {
	b.primaryKey = b.primaryKey[:0]
	for _, term := range s.keyTerms {
		value, err := term.Eval(s.env)
		if err != nil {
			return err
		}
		b.primaryKey = append(b.primaryKey, value)
	}
	return nil
}

// bindInsertTarget adds the row with the key in b.primaryKey to b.targets.
func (b *binder) bindInsertTarget(s *boundStatement) error {
	partitionKeyLength := len(s.table.PartitionKey)
	err := b.keyBuilder.SetPartition(s.table, b.primaryKey[:partitionKeyLength])
	if err != nil {
		return err
	}
	t := target{staticKey: b.addPartition(s, &b.keyBuilder)}
	if s.targetKind == targetRow {
		t.key, t.rawClustering, err = b.keyBuilder.RowKey(b.primaryKey[partitionKeyLength:])
		if err != nil {
			return err
		}
	}
	return b.addTarget(s, t)
}

// bindWhereTargets adds each row or span that the WHERE clause selects to b.targets.
func (b *binder) bindWhereTargets(s *boundStatement) error {
	if err := b.where.Bind(s.where, s.env); err != nil {
		return err
	}
	spanCount := b.where.SpanCount()
	if s.targetKind == targetStaticRow || s.targetKind == targetPartition {
		spanCount = 1
	}
	if spanCount == 0 {
		return nil
	}
	if err := b.checkRowCount(s, b.where.PartitionCount(), spanCount); err != nil {
		return err
	}
	for partitionIndex := range b.where.PartitionCount() {
		isInTokenRange, err := b.where.SelectPartition(partitionIndex)
		if err != nil {
			return err
		}
		t := target{staticKey: b.addPartition(s, &b.where.Keys)}
		if !isInTokenRange {
			continue
		}
		for spanIndex := range spanCount {
			switch s.targetKind {
			case targetRow:
				t.key, t.rawClustering, err = b.where.RowKey(spanIndex)
			case targetRowRange:
				t.span, err = b.where.Span(spanIndex)
			case targetPartition:
				t.span = b.where.Keys.PartitionSpan()
			}
			if err != nil {
				return err
			}
			if err := b.addTarget(s, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// addPartition adds the current partition of keys to those to lock. It returns
// the key of its static row, or nil if the table has no static columns.
func (b *binder) addPartition(s *boundStatement, keys *rowcodec.KeyBuilder) rowdata.Key {
	b.write.partitions = append(b.write.partitions, storage.Partition{Table: s.storedTable, Token: keys.Token()})
	if !s.table.HasStatics {
		return nil
	}
	return b.arena.Copy(keys.StaticKey())
}

// addTarget appends t to b.targets, with its keys copied out of the key builder's buffers.
func (b *binder) addTarget(s *boundStatement, t target) error {
	keyLength := len(t.key) + len(t.rawClustering) + len(t.span.Start) + len(t.span.End)
	if err := b.addSize(s.rowSize + copyCount*keyLength); err != nil {
		return err
	}
	t.key = b.arena.Copy(t.key)
	t.rawClustering = b.arena.Copy(t.rawClustering)
	t.span.Start = b.arena.Copy(t.span.Start)
	t.span.End = b.arena.Copy(t.span.End)
	b.targets = append(b.targets, t)
	return nil
}
