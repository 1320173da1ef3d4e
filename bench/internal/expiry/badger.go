package expiry

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

type badgerStore struct {
	tempDir
	ctx context.Context
	db  *badger.DB
}

// openBadger starts no value log GC, because values this small are stored inline in the LSM tree.
func openBadger(ctx context.Context) (store, error) {
	dir, err := newTempDir()
	if err != nil {
		return nil, err
	}
	db, err := badger.Open(stores.BadgerOptions(string(dir)))
	if err != nil {
		return nil, errors.Join(err, dir.remove())
	}
	return &badgerStore{dir, ctx, db}, nil
}

func (k key) encode() []byte {
	encoded := make([]byte, 0, 16)
	encoded = binary.BigEndian.AppendUint64(encoded, uint64(k.partition))
	return binary.BigEndian.AppendUint64(encoded, uint64(k.clustering))
}

func (s *badgerStore) update(write func(*badger.Txn) error) error {
	return errors.Join(s.ctx.Err(), s.db.Update(write))
}

func (s *badgerStore) putRow(k key, value []byte, ttl time.Duration) error {
	entry := badger.NewEntry(k.encode(), value)
	if ttl > 0 {
		entry.WithTTL(ttl)
	}
	return s.update(func(txn *badger.Txn) error { return txn.SetEntry(entry) })
}

func (s *badgerStore) deleteRow(k key) error {
	return s.update(func(txn *badger.Txn) error { return txn.Delete(k.encode()) })
}

func (s *badgerStore) readFirstRow(partition int64) (clustering int64, value []byte, err error) {
	clustering = noRow
	err = s.db.View(func(txn *badger.Txn) (err error) {
		it := txn.NewIterator(badger.IteratorOptions{Prefix: key{partition: partition}.encode()[:8]})
		defer it.Close()
		it.Rewind()
		if !it.Valid() {
			return nil
		}
		clustering = int64(binary.BigEndian.Uint64(it.Item().Key()[8:]))
		value, err = it.Item().ValueCopy(nil)
		return err
	})
	return clustering, value, err
}

// chooseTTL returns a short TTL, because Badger uses the wall clock and so waitForExpiry has to sleep.
func (s *badgerStore) chooseTTL(rowCount int) time.Duration {
	return 2*time.Second + time.Duration(rowCount)*15*time.Microsecond
}

func (s *badgerStore) waitForExpiry(ttl time.Duration) error { return measure.Sleep(s.ctx, ttl) }

func (s *badgerStore) close() error { return errors.Join(s.db.Close(), s.remove()) }
