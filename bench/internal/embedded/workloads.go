package embedded

import (
	"errors"
	"fmt"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

// workload defines one benchmarked operation.
type workload struct {
	name  string
	table stores.Table
	// step performs one iteration, and verifies every value that it reads.
	step func(*caller) (ops int, err error)
	// verify reads back a write that step passed to recordWrite. It is nil for a read-only workload.
	verify func(*caller, stores.Cell) error
	// readBeforeWrite and partialUpdates are as in [stores.Settings].
	readBeforeWrite, partialUpdates bool
	// pointReads is set if the workload reads rows by primary key.
	pointReads bool
	// disableRowCache turns ebb's row cache off.
	disableRowCache bool
}

func (w workload) hasWrites() bool { return w.verify != nil }

var workloads = []workload{
	{name: "insert", table: stores.RowsTable, step: (*caller).insertRow, verify: (*caller).verifyCell},
	{name: "update", table: stores.RowsTable, step: (*caller).updateCell, verify: (*caller).verifyCell, partialUpdates: true},
	{name: "read", table: stores.RowsTable, step: (*caller).readRandomRow, pointReads: true},
	{name: "read-uncached", table: stores.RowsTable, step: (*caller).readRandomRow, disableRowCache: true},
	{name: "slice", table: stores.RowsTable, step: func(c *caller) (int, error) { return c.readSlice(false) }},
	{name: "slice-reverse", table: stores.RowsTable, step: func(c *caller) (int, error) { return c.readSlice(true) }},
	{name: "scan", table: stores.RowsTable, step: (*caller).scanTable},
	{name: "ttl", table: stores.RowsTable, step: (*caller).readTTL, pointReads: true},
	{name: "element-write", table: stores.MapsTable, step: (*caller).setElement, verify: (*caller).verifyElement},
	{name: "element-read", table: stores.MapsTable, step: (*caller).readRandomElement},
	{name: "counter", table: stores.CountersTable, step: (*caller).incrementCounter, verify: (*caller).verifyCounter, readBeforeWrite: true},
	{name: "conditional", table: stores.RowsTable, step: (*caller).updateIf, verify: (*caller).verifyCell, readBeforeWrite: true, pointReads: true},
	{name: "batch", table: stores.RowsTable, step: (*caller).updateBatch, verify: (*caller).verifyCell, partialUpdates: true},
	{name: "index", table: stores.TaggedTable, step: (*caller).lookupRandomTag},
	{name: "touch", table: stores.RowsTable, step: (*caller).touchRow, verify: (*caller).verifyTouch, readBeforeWrite: true, pointReads: true},
	{name: "mixed-50", table: stores.RowsTable, step: func(c *caller) (int, error) { return c.readOrUpdate(50) }, verify: (*caller).verifyCell, partialUpdates: true, pointReads: true},
	{name: "mixed-95", table: stores.RowsTable, step: func(c *caller) (int, error) { return c.readOrUpdate(95) }, verify: (*caller).verifyCell, partialUpdates: true, pointReads: true},
}

const (
	// touchTTL is longer than any [stores.ColumnTTL].
	touchTTL = 2 * 365 * 86400
	// maxStoreAge is the maximum age, in seconds, of a store that -keep reuses.
	maxStoreAge = 300 * 86400
	// insertWindow is the number of consecutive new rows whose insertion order is permuted.
	insertWindow = 100_000
	// recentWriteCount is the number of each caller's latest writes that are read back.
	recentWriteCount = 32
)

func (c *caller) insertRow() (int, error) {
	n := int(c.insertCount.Add(1))
	const stride = 61_803 // It is coprime with insertWindow, so n*stride%insertWindow is a permutation.
	k := stores.RowKey(c.dataset.Size + n/insertWindow*insertWindow + n*stride%insertWindow)
	c.row.Fill(k, stores.VersionWritten)
	c.recordWrite(k, n%stores.ColumnCount)
	return 1, c.client.Insert(k, &c.row)
}

func (c *caller) updateCell() (int, error) {
	return 1, c.client.Update(c.prepareWrite(&c.cells[0], c.randomKey(), c.randomColumn()))
}

func (c *caller) updateBatch() (int, error) {
	for i := range c.cells {
		c.prepareWrite(&c.cells[i], c.randomKey(), c.randomColumn())
	}
	return len(c.cells), c.client.UpdateBatch(c.cells)
}

// updateIf runs a conditional write, whose condition is false in 10% of the calls.
func (c *caller) updateIf() (int, error) {
	k := c.randomKey()
	expectedApplied := c.random.IntN(10) != 0
	conditionVersion := stores.VersionWritten
	if expectedApplied {
		conditionVersion = stores.VersionLoaded
		c.recordWrite(k, 1)
	}
	c.row[0] = stores.GenerateValue(c.row[0], k, 0, conditionVersion)
	c.row[1] = stores.GenerateValue(c.row[1], k, 1, stores.VersionWritten)
	applied, err := c.client.UpdateIf(k, c.row[0], c.row[1])
	if err == nil && applied != expectedApplied {
		err = fmt.Errorf("conditional write to row %v: applied is %t, expected %t", k, applied, expectedApplied)
	}
	return 1, err
}

func (c *caller) verifyCell(cell stores.Cell) error {
	if err := c.readRow(cell.Key, stores.VersionWritten); err != nil {
		return err
	}
	return stores.CheckValue(c.row[cell.Column], cell.Key, cell.Column, stores.VersionWritten, stores.VersionWritten)
}

func (c *caller) readRow(k stores.Key, maxVersion stores.Version) error {
	if err := c.client.ReadRow(k, &c.row); err != nil {
		return err
	}
	return c.row.Check(k, stores.VersionLoaded, maxVersion)
}

func (c *caller) readRandomRow() (int, error) {
	return 1, c.readRow(c.randomKey(), stores.VersionLoaded)
}

func (c *caller) readOrUpdate(percentReads int) (int, error) {
	k := c.dataset.Key(int(measure.Hash64(c.zipf.Uint64()) % uint64(c.dataset.Size)))
	if c.random.IntN(100) < percentReads {
		return 1, c.readRow(k, stores.VersionWritten)
	}
	return 1, c.client.Update(c.prepareWrite(&c.cells[0], k, c.randomColumn()))
}

func (c *caller) readSlice(reverse bool) (rowCount int, err error) {
	partition := c.randomKey().Partition
	readErr := c.client.ReadSlice(partition, 0, stores.RowsPerPartition-1, reverse, func(_ stores.Key, row *stores.Row) bool {
		expected := stores.Key{Partition: partition, Clustering: int32(rowCount)}
		if reverse {
			expected.Clustering = stores.RowsPerPartition - 1 - expected.Clustering
		}
		rowCount++
		err = row.Check(expected, stores.VersionLoaded, stores.VersionLoaded)
		return err == nil
	})
	err = errors.Join(err, readErr)
	if err == nil && rowCount != stores.RowsPerPartition {
		err = fmt.Errorf("partition %d has %d rows, expected %d", partition, rowCount, stores.RowsPerPartition)
	}
	return rowCount, err
}

// scanTable scans from a random partition and wraps around until it is stopped, so that
// a short trial does not read only the rows that the previous trial cached.
func (c *caller) scanTable() (int, error) {
	total := 0
	skipFraction := c.random.Float64()
	for total == 0 || !c.stop.Load() {
		rowCount, err := c.scanFrom(skipFraction)
		total += rowCount
		if err != nil {
			return total, err
		}
		skipFraction = 0
	}
	return total, nil
}

func (c *caller) scanFrom(skipFraction float64) (rowCount int, err error) {
	stopped := false
	readErr := c.client.Scan(skipFraction, func(k stores.Key, row *stores.Row) bool {
		expected := stores.Key{Partition: k.Partition, Clustering: int32(rowCount % stores.RowsPerPartition)}
		err = row.Check(expected, stores.VersionLoaded, stores.VersionLoaded)
		rowCount++
		stopped = c.stop.Load()
		return err == nil && !stopped
	})
	err = errors.Join(err, readErr)
	if err == nil && skipFraction == 0 && !stopped && rowCount != c.dataset.Size {
		err = fmt.Errorf("full scan returned %d rows, expected %d", rowCount, c.dataset.Size)
	}
	return rowCount, err
}

func (c *caller) checkTTL(k stores.Key, column int, minTTL, maxTTL int64) error {
	ttl, err := c.client.ReadTTL(k, column)
	if err == nil && (ttl < minTTL || ttl > maxTTL) {
		err = fmt.Errorf("row %v, column %d: TTL is %d, expected %d to %d", k, column, ttl, minTTL, maxTTL)
	}
	return err
}

func (c *caller) readTTL() (int, error) {
	column := c.randomColumn()
	return 1, c.checkTTL(c.randomKey(), column, stores.ColumnTTL(column)-maxStoreAge, stores.ColumnTTL(column))
}

func (c *caller) touchRow() (int, error) {
	k := c.randomKey()
	c.recordWrite(k, c.writeCount%stores.ColumnCount)
	return 1, c.client.Touch(k, touchTTL)
}

func (c *caller) verifyTouch(cell stores.Cell) error {
	return errors.Join(c.checkTTL(cell.Key, cell.Column, touchTTL-86400, touchTTL), c.readRow(cell.Key, stores.VersionLoaded))
}

func (c *caller) setElement() (int, error) {
	cell := c.prepareWrite(&c.cells[0], c.randomKey(), 0)
	return 1, c.client.SetElement(cell.Key, cell.Value)
}

func (c *caller) readElement(k stores.Key, v stores.Version) (err error) {
	if c.row[0], err = c.client.ReadElement(k, c.row[0]); err != nil {
		return err
	}
	return stores.CheckValue(c.row[0], k, 0, v, v)
}

func (c *caller) readRandomElement() (int, error) {
	return 1, c.readElement(c.randomKey(), stores.VersionLoaded)
}

func (c *caller) verifyElement(cell stores.Cell) error {
	return c.readElement(cell.Key, stores.VersionWritten)
}

func (c *caller) incrementCounter() (int, error) {
	k := c.randomKey()
	c.recordWrite(k, 0)
	c.increments[k.Partition].Add(1)
	return 1, c.client.Increment(k.Partition)
}

func (c *caller) verifyCounter(cell stores.Cell) error {
	id := cell.Key.Partition
	n, err := c.client.ReadCounter(id)
	expected := id + int64(c.increments[id].Load())
	if err == nil && n != expected {
		err = fmt.Errorf("counter %d is %d, expected %d", id, n, expected)
	}
	return err
}

func (c *caller) lookupRandomTag() (int, error) {
	return 1, c.lookupTag(c.random.Int64N(c.dataset.TagCount()))
}

func (c *caller) lookupTag(tag int64) (err error) {
	// seenMask has a bit for each of the rows that have the tag.
	const expectedMask = 1<<stores.RowsPerTag - 1
	var seenMask, rowCount int
	readErr := c.client.LookupTag(tag, func(id int64, value []byte) {
		rowCount++
		if c.dataset.Tag(id) == tag {
			seenMask |= 1 << (id / c.dataset.TagCount())
		}
		if err == nil {
			err = stores.CheckValue(value, stores.Key{Partition: id}, 0, stores.VersionLoaded, stores.VersionLoaded)
		}
	})
	err = errors.Join(err, readErr)
	if err == nil && (rowCount != stores.RowsPerTag || seenMask != expectedMask) {
		err = fmt.Errorf("tag %d: lookup returned %d rows with mask %#b, expected %d with mask %#b", tag, rowCount, seenMask, stores.RowsPerTag, expectedMask)
	}
	return err
}
