package embedded

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/ebbdb/ebb/bench/internal/stores"
)

// sharedState is the state that all callers of one store share.
type sharedState struct {
	dataset     stores.Dataset
	batchSize   int
	insertCount atomic.Int64
	// increments holds the number of increments of each counter, by ID.
	increments []atomic.Int32
}

// caller is the state of one goroutine that runs a workload.
type caller struct {
	*sharedState
	client stores.Client
	random *rand.Rand
	zipf   *rand.Zipf
	stop   *atomic.Bool

	row   stores.Row
	cells []stores.Cell
	// recentWrites is a ring buffer of the keys and columns of the latest writes. writeCount counts all writes.
	recentWrites [recentWriteCount]stores.Cell
	writeCount   int
}

func newCaller(s *sharedState, client stores.Client, seed uint64) *caller {
	random := rand.New(rand.NewPCG(seed, 1))
	return &caller{
		sharedState: s,
		client:      client,
		random:      random,
		cells:       make([]stores.Cell, s.batchSize),
		zipf:        rand.NewZipf(random, 1.01, 1, uint64(s.dataset.Size-1)),
	}
}

func (c *caller) randomKey() stores.Key { return c.dataset.Key(c.random.IntN(c.dataset.Size)) }

func (c *caller) randomColumn() int { return c.random.IntN(stores.ColumnCount) }

func (c *caller) recordWrite(k stores.Key, column int) {
	c.recentWrites[c.writeCount%recentWriteCount] = stores.Cell{Key: k, Column: column}
	c.writeCount++
}

// prepareWrite sets cell to the next write, reusing its value buffer, and records the write.
func (c *caller) prepareWrite(cell *stores.Cell, k stores.Key, column int) stores.Cell {
	*cell = stores.Cell{Key: k, Column: column, Value: stores.GenerateValue(cell.Value, k, column, stores.VersionWritten)}
	c.recordWrite(k, column)
	return *cell
}

// warmCache reads the dataset once, or until it is stopped. For [stores.RowsTable] it scans
// and, if pointReads is set, also reads each row by key, because only that fills a row cache.
func (c *caller) warmCache(pointReads bool) error {
	readCount := c.dataset.Size
	switch c.dataset.Table {
	case stores.RowsTable:
		if _, err := c.scanFrom(0); err != nil {
			return err
		}
		if !pointReads {
			return nil
		}
	case stores.TaggedTable:
		readCount = int(c.dataset.TagCount())
	}
	for n := 0; n < readCount && !c.stop.Load(); n++ {
		k := c.dataset.Key(n)
		var err error
		switch c.dataset.Table {
		case stores.RowsTable:
			err = c.readRow(k, stores.VersionLoaded)
		case stores.MapsTable:
			err = c.readElement(k, stores.VersionLoaded)
		case stores.CountersTable:
			err = c.verifyCounter(stores.Cell{Key: k})
		case stores.TaggedTable:
			err = c.lookupTag(k.Partition)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
