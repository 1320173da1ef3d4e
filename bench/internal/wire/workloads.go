package wire

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/bench/internal/stores"
)

const (
	columnCount = 4
	// loadedTable is preloaded, read and then updated. The other tables start empty.
	loadedTable      = "loaded"
	insertTable      = "inserted"
	conditionalTable = "conditional"

	tableDefinition = ` (p bigint, c int, v0 blob, v1 blob, v2 blob, v3 blob, PRIMARY KEY (p, c))`
	insertValues    = ` (p, c, v0, v1, v2, v3) VALUES (?, ?, ?, ?, ?, ?)`
	usingTTL        = ` USING TTL 86400`
)

type workload struct {
	name string
	step func(*caller) error
	// verify reads back a caller's last write. It is nil for a read-only workload, whose step verifies the result.
	verify func(*caller) error
}

// The read workloads run before the update workload, so they can expect VersionLoaded.
var workloads = []workload{
	{"insert", (*caller).insertRow, func(c *caller) error { return c.readRow(insertTable, c.lastKey, stores.VersionLoaded) }},
	{"read", func(c *caller) error { return c.readRow(loadedTable, c.randomKey(), stores.VersionLoaded) }, nil},
	{"scan", (*caller).scanPartition, nil},
	{"update", (*caller).updateCell, func(c *caller) error { return c.readRow(loadedTable, c.lastKey, stores.VersionWritten) }},
	{"conditional", (*caller).insertNewIfNotExists, (*caller).verifyConditionalInsert},
}

// caller is the state of one goroutine that runs a workload.
type caller struct {
	ctx      context.Context
	session  *gocql.Session
	rowCount int
	// sequence numbers the inserted rows. All callers of a server share it.
	sequence  *atomic.Int64
	random    *rand.Rand
	row       [columnCount][]byte
	lastKey   stores.Key
	latencies []time.Duration
}

func (c *caller) randomKey() stores.Key { return stores.RowKey(c.random.IntN(c.rowCount)) }

// newKey returns a key in a new partition, so that conditional writes never contend.
func (c *caller) newKey() stores.Key {
	return stores.RowKey(int(c.sequence.Add(1)) * stores.RowsPerPartition)
}

func (c *caller) buildInsert(cql string, k stores.Key) *gocql.Query {
	for i := range c.row {
		c.row[i] = stores.GenerateValue(c.row[i], k, i, stores.VersionLoaded)
	}
	c.lastKey = k
	return c.session.Query(cql, k.Partition, k.Clustering, c.row[0], c.row[1], c.row[2], c.row[3])
}

func (c *caller) loadRow(n int) error {
	return c.buildInsert(`INSERT INTO `+loadedTable+insertValues+usingTTL, stores.RowKey(n)).ExecContext(c.ctx)
}

func (c *caller) insertRow() error {
	return c.buildInsert(`INSERT INTO `+insertTable+insertValues+usingTTL, c.newKey()).ExecContext(c.ctx)
}

func (c *caller) updateCell() error {
	c.lastKey = c.randomKey()
	c.row[0] = stores.GenerateValue(c.row[0], c.lastKey, 0, stores.VersionWritten)
	return c.session.Query(`UPDATE `+loadedTable+usingTTL+` SET v0 = ? WHERE p = ? AND c = ?`, c.row[0], c.lastKey.Partition, c.lastKey.Clustering).ExecContext(c.ctx)
}

func (c *caller) insertIfNotExists(k stores.Key, expectedApplied bool) error {
	applied, err := c.buildInsert(`INSERT INTO `+conditionalTable+insertValues+` IF NOT EXISTS`+usingTTL, k).MapScanCASContext(c.ctx, map[string]any{})
	if err == nil && applied != expectedApplied {
		err = fmt.Errorf("INSERT IF NOT EXISTS of row %v: applied is %t, expected %t", k, applied, expectedApplied)
	}
	return err
}

func (c *caller) insertNewIfNotExists() error { return c.insertIfNotExists(c.newKey(), true) }

func (c *caller) verifyConditionalInsert() error {
	return errors.Join(c.insertIfNotExists(c.lastKey, false), c.readRow(conditionalTable, c.lastKey, stores.VersionLoaded))
}

// checkRow expects version in the first column, which the update workload writes, and VersionLoaded in the others.
func (c *caller) checkRow(k stores.Key, version stores.Version) error {
	for i, value := range c.row {
		if err := stores.CheckValue(value, k, i, version, version); err != nil {
			return err
		}
		version = stores.VersionLoaded
	}
	return nil
}

var selectRowCQL = func() map[string]string {
	texts := map[string]string{}
	for _, table := range []string{loadedTable, insertTable, conditionalTable} {
		texts[table] = `SELECT v0, v1, v2, v3 FROM ` + table + ` WHERE p = ? AND c = ?`
	}
	return texts
}()

func (c *caller) readRow(table string, k stores.Key, version stores.Version) error {
	query := c.session.Query(selectRowCQL[table], k.Partition, k.Clustering)
	if err := query.ScanContext(c.ctx, &c.row[0], &c.row[1], &c.row[2], &c.row[3]); err != nil {
		return err
	}
	return c.checkRow(k, version)
}

func (c *caller) scanPartition() error {
	k := stores.Key{Partition: c.randomKey().Partition}
	rows := c.session.Query(`SELECT v0, v1, v2, v3 FROM `+loadedTable+` WHERE p = ?`, k.Partition).IterContext(c.ctx)
	dest := []any{&c.row[0], &c.row[1], &c.row[2], &c.row[3]}
	for rows.Scan(dest...) {
		if err := c.checkRow(k, stores.VersionLoaded); err != nil {
			return errors.Join(err, rows.Close())
		}
		k.Clustering++
	}
	if err := rows.Close(); err != nil {
		return err
	}
	if k.Clustering != stores.RowsPerPartition {
		return fmt.Errorf("partition %d has %d rows, expected %d", k.Partition, k.Clustering, stores.RowsPerPartition)
	}
	return nil
}
