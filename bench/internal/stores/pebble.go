package stores

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/minio/minlz"
)

// pebbleStore is the baseline for ebb's overhead: ebb's layout directly on Pebble, with no CQL, types or write timestamps.
type pebbleStore struct {
	db           *pebble.DB
	writeOptions *pebble.WriteOptions
	// locks are stripes that serialize the read-modify-write operations on a partition.
	locks [1024]sync.Mutex
}

type quietLogger struct{ pebble.Logger }

func (quietLogger) Infof(string, ...any) {}

func openPebble(dir string, d Dataset, settings Settings) (Store, error) {
	return newPebbleStore(dir, d, settings)
}

func newPebbleStore(dir string, d Dataset, settings Settings) (*pebbleStore, error) {
	const memTableSize = 32 << 20
	options := &pebble.Options{
		Logger:                      quietLogger{pebble.DefaultLogger},
		FormatMajorVersion:          pebble.FormatTableFormatV6,
		CacheSize:                   settings.CacheBytes + 2*memTableSize, // Pebble charges its memtables to the cache.
		MemTableSize:                memTableSize,
		MemTableStopWritesThreshold: 3,
		L0CompactionThreshold:       8,
		L0StopWritesThreshold:       40,
		LBaseMaxBytes:               256 << 20,
		Merger: &pebble.Merger{Name: "bench", Merge: func(_, value []byte) (pebble.ValueMerger, error) {
			if d.Table == CountersTable {
				return new(sumMerger(parseInt64(value))), nil
			}
			m := new(recordMerger)
			return m, m.MergeNewer(value)
		}},
	}
	for i := range options.Levels {
		level := &options.Levels[i]
		level.BlockSize = 6 << 10
		level.IndexBlockSize = 256 << 10
		level.FilterPolicy = bloom.FilterPolicy(10)
		compression := *sstable.MinLZCompression
		compression.MinReductionPercent = 25
		if i == len(options.Levels)-1 {
			level.FilterPolicy = pebble.NoFilterPolicy
			compression.DataBlocks.Level = minlz.LevelBalanced
		}
		level.Compression = func() *sstable.CompressionProfile { return &compression }
	}
	db, err := pebble.Open(dir, options)
	return &pebbleStore{db: db, writeOptions: &pebble.WriteOptions{Sync: settings.Sync}}, err
}

// recordMerger is the merge operator for rows: the newest cell of each column wins.
type recordMerger struct {
	cellMerger
	merged [ColumnCount * cellSize]byte
}

func (m *recordMerger) MergeNewer(value []byte) error {
	m.addRecord(value, true)
	return nil
}

func (m *recordMerger) MergeOlder(value []byte) error {
	m.addRecord(value, false)
	return nil
}

func (m *recordMerger) Finish(bool) ([]byte, io.Closer, error) {
	return m.appendTo(m.merged[:0]), nil, nil
}

// sumMerger is the merge operator for counters.
type sumMerger int64

func (m *sumMerger) MergeNewer(value []byte) error {
	*m += sumMerger(parseInt64(value))
	return nil
}

func (m *sumMerger) MergeOlder(value []byte) error { return m.MergeNewer(value) }
func (m *sumMerger) Finish(bool) ([]byte, io.Closer, error) {
	return appendInt64(nil, int64(*m)), nil, nil
}

func loadPebble(dir string, d Dataset) (err error) {
	s, err := newPebbleStore(dir, d, Settings{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	batch := s.db.NewBatch()
	defer batch.Close()
	err = d.forEachEntry(func(e entry) error {
		if err := batch.Set(e.key, e.value, nil); err != nil {
			return err
		}
		if batch.Len() < 1<<20 {
			return nil
		}
		defer batch.Reset()
		return batch.Commit(pebble.NoSync)
	})
	if err := errors.Join(err, batch.Commit(pebble.NoSync)); err != nil {
		return err
	}
	return s.db.Compact(context.Background(), []byte{0}, []byte{0xff}, true)
}

func (s *pebbleStore) Close() error { return errors.Join(s.db.Flush(), s.db.Close()) }

func (s *pebbleStore) NewClients(n int) ([]Client, error) {
	return newClients(n, func() Client { return &pebbleClient{pebbleStore: s} })
}

type pebbleClient struct {
	*pebbleStore
	keyBuffer, lowerBound, upperBound []byte
	value                             record
	row                               Row
}

func (c *pebbleClient) encodeKey(k Key) []byte {
	c.keyBuffer = appendKey(c.keyBuffer[:0], k)
	return c.keyBuffer
}

func (c *pebbleClient) encodeCell(column int, value []byte) record {
	c.value = c.value[:0].appendCell(column, nowSeconds()+ColumnTTL(column), value)
	return c.value
}

// loadValue copies a key's value into c.value.
func (c *pebbleClient) loadValue(k Key) error {
	value, closer, err := c.db.Get(c.encodeKey(k))
	if err != nil {
		return err
	}
	c.value = append(c.value[:0], value...)
	return closer.Close()
}

// readModifyWrite locks row k, loads it into c.value and calls modify, which writes without
// syncing. If modify changed the row and writes are synced, it syncs the WAL after unlocking.
func (c *pebbleClient) readModifyWrite(k Key, modify func() (bool, error)) (changed bool, err error) {
	lock := &c.locks[uint64(k.Partition)%uint64(len(c.locks))]
	lock.Lock()
	err = c.loadValue(k)
	if err == nil {
		changed, err = modify()
	}
	lock.Unlock()
	if changed && err == nil && c.writeOptions.Sync {
		err = c.db.LogData(nil, c.writeOptions)
	}
	return changed, err
}

func (c *pebbleClient) Insert(k Key, row *Row) error {
	c.value = c.value[:0].appendRow(row, nowSeconds())
	return c.db.Merge(c.encodeKey(k), c.value, c.writeOptions)
}

func (c *pebbleClient) Update(cell Cell) error {
	return c.db.Merge(c.encodeKey(cell.Key), c.encodeCell(cell.Column, cell.Value), c.writeOptions)
}

func (c *pebbleClient) UpdateBatch(cells []Cell) error {
	batch := c.db.NewBatch()
	defer batch.Close()
	for _, cell := range cells {
		if err := batch.Merge(c.encodeKey(cell.Key), c.encodeCell(cell.Column, cell.Value), nil); err != nil {
			return err
		}
	}
	return batch.Commit(c.writeOptions)
}

func (c *pebbleClient) UpdateIf(k Key, expected, value []byte) (bool, error) {
	return c.readModifyWrite(k, func() (bool, error) {
		current, _ := c.value.findCell(0, nowSeconds())
		if !bytes.Equal(current, expected) {
			return false, nil
		}
		return true, c.db.Merge(c.encodeKey(k), c.encodeCell(1, value), pebble.NoSync)
	})
}

func (c *pebbleClient) Touch(k Key, ttl int64) error {
	_, err := c.readModifyWrite(k, func() (bool, error) {
		c.value.setTTL(nowSeconds(), ttl)
		return true, c.db.Set(c.encodeKey(k), c.value, pebble.NoSync)
	})
	return err
}

func (c *pebbleClient) ReadRow(k Key, row *Row) error {
	value, closer, err := c.db.Get(c.encodeKey(k))
	if err != nil {
		return err
	}
	record(value).copyLiveCells(row, nowSeconds())
	return closer.Close()
}

func (c *pebbleClient) ReadTTL(k Key, column int) (int64, error) {
	if err := c.loadValue(k); err != nil {
		return 0, err
	}
	_, ttl := c.value.findCell(column, nowSeconds())
	return ttl, nil
}

// forEachEntry visits the keys in [c.lowerBound, c.upperBound), until visit returns false.
func (c *pebbleClient) forEachEntry(reverse bool, visit func(key, value []byte) bool) error {
	it, err := c.db.NewIter(&pebble.IterOptions{LowerBound: c.lowerBound, UpperBound: c.upperBound})
	if err != nil {
		return err
	}
	first, next := it.First, it.Next
	if reverse {
		first, next = it.Last, it.Prev
	}
	for valid := first(); valid; valid = next() {
		if !visit(it.Key(), it.Value()) {
			break
		}
	}
	return it.Close()
}

func (c *pebbleClient) forEachRow(reverse bool, visit RowVisitor) error {
	now := nowSeconds()
	return c.forEachEntry(reverse, func(key, value []byte) bool {
		live := record(value).copyLiveCells(&c.row, now)
		return !live || visit(parseKey(key), &c.row)
	})
}

func (c *pebbleClient) ReadSlice(partition int64, first, last int32, reverse bool, visit RowVisitor) error {
	c.lowerBound = appendKey(c.lowerBound[:0], Key{partition, first})
	c.upperBound = appendKey(c.upperBound[:0], Key{partition, last + 1})
	return c.forEachRow(reverse, visit)
}

func (c *pebbleClient) Scan(skipFraction float64, visit RowVisitor) error {
	c.lowerBound = scanStartKey(skipFraction)
	c.upperBound = nil
	return c.forEachRow(false, visit)
}

func (c *pebbleClient) SetElement(k Key, value []byte) error {
	return c.Update(Cell{Key: k, Value: value})
}

func (c *pebbleClient) ReadElement(k Key, dst []byte) ([]byte, error) {
	if err := c.loadValue(k); err != nil {
		return nil, err
	}
	value, _ := c.value.findCell(0, nowSeconds())
	return append(dst[:0], value...), nil
}

func (c *pebbleClient) Increment(id int64) error {
	c.value = appendInt64(c.value[:0], 1)
	return c.db.Merge(c.encodeKey(Key{Partition: id}), c.value, c.writeOptions)
}

func (c *pebbleClient) ReadCounter(id int64) (int64, error) {
	if err := c.loadValue(Key{Partition: id}); err != nil {
		return 0, err
	}
	return parseInt64(c.value), nil
}

func (c *pebbleClient) LookupTag(tag int64, visit func(int64, []byte)) error {
	c.lowerBound = appendIndexPrefix(c.lowerBound[:0], tag)
	c.upperBound = appendIndexPrefix(c.upperBound[:0], tag+1)
	now := nowSeconds()
	return c.forEachEntry(false, func(key, value []byte) bool {
		if live, _ := record(value).findCell(0, now); live != nil {
			c.row[0] = append(c.row[0][:0], live...)
			visit(parseInt64(key[len(c.lowerBound):]), c.row[0])
		}
		return true
	})
}
