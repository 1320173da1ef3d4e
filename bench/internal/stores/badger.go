package stores

import (
	"bytes"
	"errors"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/ristretto/v2/z"
)

// badgerLayout selects whether a Badger key holds a cell or a row.
type badgerLayout uint8

const (
	// badgerCells has a key for each cell, and uses Badger's built-in TTL.
	badgerCells badgerLayout = iota
	// badgerRows has a [record] for each row. The application checks the cells' expiration times.
	badgerRows
)

// BadgerOptions returns Badger's fastest settings. Without compression Badger needs no block
// cache. It reads through the OS page cache, which [Settings.CacheBytes] does not limit.
func BadgerOptions(dir string) badger.Options {
	return badger.DefaultOptions(dir).WithLogger(nil).WithMetricsEnabled(false).
		WithCompression(options.None).WithBlockCacheSize(0).WithDetectConflicts(false)
}

func (l badgerLayout) load(dir string, d Dataset) (err error) {
	db, err := badger.Open(BadgerOptions(dir))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	stream := db.NewStreamWriter()
	defer stream.Cancel()
	if err := stream.Prepare(); err != nil {
		return err
	}
	buffer := z.NewBuffer(8<<20, "load")
	defer func() { err = errors.Join(err, buffer.Release()) }()
	kv := &pb.KV{Version: 1}
	put := func(key, value []byte, expiresAt int64) {
		kv.Key = key
		kv.Value = value
		kv.ExpiresAt = uint64(expiresAt)
		badger.KVToBuffer(kv, buffer)
	}
	var key []byte
	err = d.forEachEntry(func(e entry) error {
		switch {
		case e.key[0] == indexPrefix:
			put(e.key, nil, e.expiresAt)
		case l == badgerRows || d.Table == CountersTable:
			put(e.key, e.value, e.expiresAt)
		default:
			for r := record(e.value); len(r) > 0; r = r[cellSize:] {
				key = append(append(key[:0], e.key...), r[0])
				put(key, r[cellSize-ValueSize:cellSize], r.expiresAt())
			}
		}
		if buffer.LenNoPadding() < 4<<20 {
			return nil
		}
		defer buffer.Reset()
		return stream.Write(buffer)
	})
	return errors.Join(err, stream.Write(buffer), stream.Flush())
}

type badgerStore struct {
	*badger.DB
	layout badgerLayout
}

func (l badgerLayout) open(dir string, _ Dataset, s Settings) (Store, error) {
	detectConflicts := s.ReadBeforeWrite || s.PartialUpdates && l == badgerRows
	db, err := badger.Open(BadgerOptions(dir).WithSyncWrites(s.Sync).WithDetectConflicts(detectConflicts))
	return &badgerStore{db, l}, err
}

func (s *badgerStore) NewClients(n int) ([]Client, error) {
	return newClients(n, func() Client {
		if s.layout == badgerRows {
			return &badgerRowClient{badgerClient{db: s.DB}}
		}
		return &badgerClient{db: s.DB}
	})
}

type badgerClient struct {
	db *badger.DB
	// arena holds the keys and values of one transaction, because Badger references them until it ends.
	arena []byte
	row   Row
}

func (c *badgerClient) allocRowKey(k Key) []byte {
	c.arena = appendKey(c.arena, k)
	return c.arenaSuffix(keySize)
}

func (c *badgerClient) allocCellKey(k Key, column int) []byte {
	c.arena = append(appendKey(c.arena, k), byte(column))
	return c.arenaSuffix(keySize + 1)
}

// arenaSuffix returns the last n bytes of the arena.
func (c *badgerClient) arenaSuffix(n int) []byte {
	end := len(c.arena)
	return c.arena[end-n : end : end]
}

func (c *badgerClient) view(read func(*badger.Txn) error) error {
	c.arena = c.arena[:0]
	return c.db.View(read)
}

// update runs write in a transaction, and retries it after a conflict.
func (c *badgerClient) update(write func(*badger.Txn) error) error {
	for {
		c.arena = c.arena[:0]
		if err := c.db.Update(write); !errors.Is(err, badger.ErrConflict) {
			return err
		}
	}
}

func badgerSet(txn *badger.Txn, key, value []byte, expiresAt int64) error {
	return txn.SetEntry(&badger.Entry{Key: key, Value: value, ExpiresAt: uint64(expiresAt)})
}

func badgerGet(txn *badger.Txn, key, dst []byte) ([]byte, error) {
	item, err := txn.Get(key)
	if err != nil {
		return nil, err
	}
	return item.ValueCopy(dst)
}

func (c *badgerClient) setRow(txn *badger.Txn, k Key, row *Row, expiresAt func(column int) int64) error {
	for i, value := range row {
		if len(value) == 0 {
			continue
		}
		if err := badgerSet(txn, c.allocCellKey(k, i), value, expiresAt(i)); err != nil {
			return err
		}
	}
	return nil
}

func (c *badgerClient) getRow(txn *badger.Txn, k Key, row *Row) (err error) {
	for i := range row {
		row[i], err = badgerGet(txn, c.allocCellKey(k, i), row[i])
		if err != nil && !errors.Is(err, badger.ErrKeyNotFound) {
			return err
		}
	}
	return nil
}

func (c *badgerClient) Insert(k Key, row *Row) error {
	now := nowSeconds()
	return c.update(func(txn *badger.Txn) error {
		return c.setRow(txn, k, row, func(i int) int64 { return now + ColumnTTL(i) })
	})
}

func (c *badgerClient) Update(cell Cell) error { return c.UpdateBatch([]Cell{cell}) }

func (c *badgerClient) UpdateBatch(cells []Cell) error {
	now := nowSeconds()
	return c.update(func(txn *badger.Txn) error {
		for _, cell := range cells {
			if err := badgerSet(txn, c.allocCellKey(cell.Key, cell.Column), cell.Value, now+ColumnTTL(cell.Column)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *badgerClient) UpdateIf(k Key, expected, value []byte) (applied bool, err error) {
	err = c.update(func(txn *badger.Txn) (err error) {
		c.row[0], err = badgerGet(txn, c.allocCellKey(k, 0), c.row[0])
		applied = bytes.Equal(c.row[0], expected)
		if !applied {
			return err
		}
		return badgerSet(txn, c.allocCellKey(k, 1), value, nowSeconds()+ColumnTTL(1))
	})
	return applied, err
}

func (c *badgerClient) Touch(k Key, ttl int64) error {
	expiresAt := nowSeconds() + ttl
	return c.update(func(txn *badger.Txn) error {
		if err := c.getRow(txn, k, &c.row); err != nil {
			return err
		}
		return c.setRow(txn, k, &c.row, func(int) int64 { return expiresAt })
	})
}

// ReadRow uses one iterator seek, which is faster than a Get for each cell.
func (c *badgerClient) ReadRow(k Key, row *Row) error {
	row.clear()
	return c.view(func(txn *badger.Txn) error {
		key := c.allocRowKey(k)
		return badgerIterate(txn, key, key, false, func(item *badger.Item) (more bool, err error) {
			i := item.Key()[keySize]
			row[i], err = item.ValueCopy(row[i])
			return i < ColumnCount-1, err
		})
	})
}

func (c *badgerClient) ReadTTL(k Key, column int) (ttl int64, err error) {
	err = c.view(func(txn *badger.Txn) error {
		item, err := txn.Get(c.allocCellKey(k, column))
		if err != nil {
			return err
		}
		ttl = int64(item.ExpiresAt()) - nowSeconds()
		return nil
	})
	return ttl, err
}

// badgerIterate visits the keys with prefix, beginning at start. It does not prefetch
// values, because they are stored inline in the LSM tree.
func badgerIterate(txn *badger.Txn, prefix, start []byte, reverse bool, visit func(*badger.Item) (bool, error)) error {
	it := txn.NewIterator(badger.IteratorOptions{Prefix: prefix, Reverse: reverse})
	defer it.Close()
	for it.Seek(start); it.Valid(); it.Next() {
		if more, err := visit(it.Item()); err != nil || !more {
			return err
		}
	}
	return nil
}

// rowRange describes a scan: its key prefix, start key, direction and inclusive clustering key bounds.
type rowRange struct {
	prefix, start []byte
	reverse       bool
	first, last   int32
}

func newSliceRange(partition int64, first, last int32, reverse bool) rowRange {
	start := appendKey(make([]byte, 0, keySize+1), Key{partition, first})
	if reverse {
		start = append(appendKey(start[:0], Key{partition, last}), 0xff)
	}
	return rowRange{start[:partitionPrefixSize], start, reverse, first, last}
}

func newScanRange(skipFraction float64) rowRange {
	return rowRange{start: scanStartKey(skipFraction), last: RowsPerPartition}
}

func (c *badgerClient) forEachItem(r rowRange, visit func(Key, *badger.Item) (bool, error)) error {
	return c.view(func(txn *badger.Txn) error {
		return badgerIterate(txn, r.prefix, r.start, r.reverse, func(item *badger.Item) (bool, error) {
			k := parseKey(item.Key())
			if k.Clustering < r.first || k.Clustering > r.last {
				return false, nil
			}
			return visit(k, item)
		})
	})
}

func (c *badgerClient) forEachRow(r rowRange, visit RowVisitor) error {
	var current Key
	pending := false
	err := c.forEachItem(r, func(k Key, item *badger.Item) (more bool, err error) {
		if pending && k != current {
			pending = false
			if !visit(current, &c.row) {
				return false, nil
			}
		}
		if !pending {
			current = k
			pending = true
			c.row.clear()
		}
		i := item.Key()[keySize]
		c.row[i], err = item.ValueCopy(c.row[i])
		return true, err
	})
	if pending {
		visit(current, &c.row)
	}
	return err
}

func (c *badgerClient) ReadSlice(partition int64, first, last int32, reverse bool, visit RowVisitor) error {
	return c.forEachRow(newSliceRange(partition, first, last, reverse), visit)
}

func (c *badgerClient) Scan(skipFraction float64, visit RowVisitor) error {
	return c.forEachRow(newScanRange(skipFraction), visit)
}

func (c *badgerClient) SetElement(k Key, value []byte) error {
	return c.Update(Cell{Key: k, Value: value})
}

func (c *badgerClient) ReadElement(k Key, dst []byte) ([]byte, error) {
	err := c.view(func(txn *badger.Txn) (err error) {
		dst, err = badgerGet(txn, c.allocCellKey(k, 0), dst)
		return err
	})
	return dst, err
}

func (c *badgerClient) Increment(id int64) error {
	return c.update(func(txn *badger.Txn) (err error) {
		key := c.allocRowKey(Key{Partition: id})
		if c.row[0], err = badgerGet(txn, key, c.row[0]); err != nil {
			return err
		}
		return txn.Set(key, appendInt64(c.row[0][:0], parseInt64(c.row[0])+1))
	})
}

func (c *badgerClient) ReadCounter(id int64) (n int64, err error) {
	err = c.view(func(txn *badger.Txn) (err error) {
		if c.row[0], err = badgerGet(txn, c.allocRowKey(Key{Partition: id}), c.row[0]); err != nil {
			return err
		}
		n = parseInt64(c.row[0])
		return nil
	})
	return n, err
}

func (c *badgerClient) LookupTag(tag int64, visit func(int64, []byte)) error {
	prefix := appendIndexPrefix(nil, tag)
	return c.view(func(txn *badger.Txn) error {
		return badgerIterate(txn, prefix, prefix, false, func(item *badger.Item) (more bool, err error) {
			id := parseInt64(item.Key()[len(prefix):])
			c.row[0], err = badgerGet(txn, c.allocCellKey(Key{Partition: id}, 0), c.row[0])
			visit(id, c.row[0])
			return true, err
		})
	})
}
