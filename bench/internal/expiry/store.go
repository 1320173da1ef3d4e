package expiry

import (
	"context"
	"os"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

// store is an ebb or Badger database with one table and unsynced writes.
type store interface {
	// putRow writes a row with the given TTL. A ttl of 0 means no TTL.
	putRow(k key, value []byte, ttl time.Duration) error
	deleteRow(k key) error
	// readFirstRow returns the first live row of a partition, or noRow.
	readFirstRow(partition int64) (clustering int64, value []byte, err error)
	// chooseTTL returns a TTL that is longer than it takes to load rowCount rows.
	chooseTTL(rowCount int) time.Duration
	// waitForExpiry returns once every row written so far with ttl has expired.
	waitForExpiry(ttl time.Duration) error
	diskUsage() (int64, error)
	// close closes the store and deletes its directory.
	close() error
}

// openFunc creates an empty store.
type openFunc func(context.Context) (store, error)

// tempDir is a store's temporary directory.
type tempDir string

func newTempDir() (tempDir, error) {
	dir, err := os.MkdirTemp("", "ebb-bench-")
	return tempDir(dir), err
}

func (d tempDir) diskUsage() (int64, error) { return measure.ReadDiskUsage(string(d)) }
func (d tempDir) remove() error             { return os.RemoveAll(string(d)) }

type namedOpener struct {
	name string
	open openFunc
}

// selectStores returns an opener for each store that -stores selects. withClause applies to ebb's table.
func (c config) selectStores(withClause string) (openers []namedOpener) {
	for _, s := range []namedOpener{{stores.Ebb, newEbbOpener(withClause)}, {stores.Badger, openBadger}} {
		if c.stores.Contains(s.name) {
			openers = append(openers, s)
		}
	}
	return openers
}
