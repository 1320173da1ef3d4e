package stores

import (
	"bytes"

	"github.com/dgraph-io/badger/v4"
)

// badgerRowClient stores each row under one key, whose TTL is that of the row's longest-lived cell.
type badgerRowClient struct{ badgerClient }

// getRecord copies a row's record into the arena.
func (c *badgerRowClient) getRecord(txn *badger.Txn, k Key) (r record, err error) {
	item, err := txn.Get(c.allocRowKey(k))
	if err != nil {
		return nil, err
	}
	err = item.Value(func(value []byte) error {
		c.arena = append(c.arena, value...)
		r = c.arenaSuffix(len(value))
		return nil
	})
	return r, err
}

func (c *badgerRowClient) setRecord(txn *badger.Txn, k Key, r record) error {
	return badgerSet(txn, c.allocRowKey(k), r, r.maxExpiresAt())
}

// setCell rewrites the record old with cell replaced.
func (c *badgerRowClient) setCell(txn *badger.Txn, old record, cell Cell) error {
	var (
		merged cellMerger
		buffer [cellSize]byte
	)
	merged.addRecord(old, true)
	merged.addRecord(record(buffer[:0]).appendCell(cell.Column, nowSeconds()+ColumnTTL(cell.Column), cell.Value), true)
	start := len(c.arena)
	c.arena = merged.appendTo(c.arena)
	return c.setRecord(txn, cell.Key, c.arenaSuffix(len(c.arena)-start))
}

func (c *badgerRowClient) Insert(k Key, row *Row) error {
	return c.update(func(txn *badger.Txn) error {
		c.arena = record(c.arena).appendRow(row, nowSeconds())
		return c.setRecord(txn, k, c.arenaSuffix(ColumnCount*cellSize))
	})
}

func (c *badgerRowClient) Update(cell Cell) error { return c.UpdateBatch([]Cell{cell}) }

func (c *badgerRowClient) UpdateBatch(cells []Cell) error {
	return c.update(func(txn *badger.Txn) error {
		for _, cell := range cells {
			old, err := c.getRecord(txn, cell.Key)
			if err != nil {
				return err
			}
			if err := c.setCell(txn, old, cell); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *badgerRowClient) UpdateIf(k Key, expected, value []byte) (applied bool, err error) {
	err = c.update(func(txn *badger.Txn) error {
		old, err := c.getRecord(txn, k)
		current, _ := old.findCell(0, nowSeconds())
		applied = bytes.Equal(current, expected)
		if !applied {
			return err
		}
		return c.setCell(txn, old, Cell{k, 1, value})
	})
	return applied, err
}

func (c *badgerRowClient) Touch(k Key, ttl int64) error {
	return c.update(func(txn *badger.Txn) error {
		r, err := c.getRecord(txn, k)
		if err != nil {
			return err
		}
		r.setTTL(nowSeconds(), ttl)
		return c.setRecord(txn, k, r)
	})
}

func (c *badgerRowClient) ReadRow(k Key, row *Row) error {
	return c.view(func(txn *badger.Txn) error {
		r, err := c.getRecord(txn, k)
		r.copyLiveCells(row, nowSeconds())
		return err
	})
}

func (c *badgerRowClient) ReadTTL(k Key, column int) (ttl int64, err error) {
	err = c.view(func(txn *badger.Txn) error {
		r, err := c.getRecord(txn, k)
		_, ttl = r.findCell(column, nowSeconds())
		return err
	})
	return ttl, err
}

func (c *badgerRowClient) forEachRecord(r rowRange, visit RowVisitor) error {
	now := nowSeconds()
	return c.forEachItem(r, func(k Key, item *badger.Item) (more bool, err error) {
		err = item.Value(func(value []byte) error {
			live := record(value).copyLiveCells(&c.row, now)
			more = !live || visit(k, &c.row)
			return nil
		})
		return more, err
	})
}

func (c *badgerRowClient) ReadSlice(partition int64, first, last int32, reverse bool, visit RowVisitor) error {
	return c.forEachRecord(newSliceRange(partition, first, last, reverse), visit)
}

func (c *badgerRowClient) Scan(skipFraction float64, visit RowVisitor) error {
	return c.forEachRecord(newScanRange(skipFraction), visit)
}
