package shell

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/parser/ast"
)

var (
	// expiryBucketLabels names the buckets of SHOW EXPIRY. The last is for cells with no TTL.
	expiryBucketLabels = []string{"next minute", "next hour", "next day", "next week", "next month", "later", "never"}
	// expiryBucketLimits has the largest TTL, in seconds, of each bucket before "later".
	expiryBucketLimits = []int64{60, 3600, secondsPerDay, 7 * secondsPerDay, 30 * secondsPerDay}
)

const (
	secondsPerDay = 24 * 60 * 60
	// wholeRowLabel takes the place of a column's name where whole rows are described.
	wholeRowLabel = "[row]"
)

// runShowExpiry runs SHOW EXPIRY, whose table is the only argument left in args.
func (sh *Shell) runShowExpiry(ctx context.Context, args arguments) error {
	tableName, ok := args.TakeQualifiedName()
	if !ok || !args.Matches() {
		return args.newUsageError()
	}
	return sh.runTimed(func() error {
		progress := sh.startProgress("Counting", true)
		groups, err := countExpirations(ctx, sh.conn, tableName, progress.setRowCount)
		progress.stop()
		if err != nil {
			return err
		}
		if sh.options.Format == render.Table {
			return sh.newPrinter().PrintBarChart(expiryBucketLabels, groups)
		}
		return sh.newPrinter().Print(newExpiryCountResult(groups))
	})
}

// expiryCounter counts the cells in the rows of its query. That selects the partition key,
// then WRITETIME() and TTL() of each of columns, and then TTL(*) if countsRows is set.
type expiryCounter struct {
	partitionKey, columns []conn.ColumnDescription
	countsRows            bool
	// groups has the counts of each of columns, and then those of whole rows.
	groups []render.BarGroup
	// lastPartition is the partition key of the previous row.
	lastPartition    [][]byte
	writeTimes, ttls [][]byte
}

// countExpirations reads a whole table, and returns the number of cells in each bucket, by column.
func countExpirations(ctx context.Context, c conn.Conn, tableName string, reportProgress func(rowCount int64)) ([]render.BarGroup, error) {
	table, err := conn.DescribeTable(ctx, c, tableName)
	if err != nil {
		return nil, err
	}
	isEbb, err := conn.IsEbb(ctx, c)
	if err != nil {
		return nil, err
	}
	counter := newExpiryCounter(table, isEbb) // Cassandra has no TTL(*)
	result, err := c.Run(ctx, counter.buildQuery(table.Name))
	if err != nil {
		return nil, err
	}
	defer result.Rows.Close()
	var rowCount int64
	err = conn.ForEachRow(result.Rows, func(row [][]byte) error {
		rowCount++
		reportProgress(rowCount)
		return counter.addRow(result.Columns, row)
	})
	return counter.groups, err
}

func newExpiryCounter(table conn.TableDescription, countsRows bool) *expiryCounter {
	c := &expiryCounter{countsRows: countsRows}
	addGroup := func(title string) {
		c.groups = append(c.groups, render.BarGroup{Title: title, Counts: make([]int64, len(expiryBucketLabels))})
	}
	for _, column := range table.Columns {
		if column.Kind == conn.PartitionKey {
			c.partitionKey = append(c.partitionKey, column)
		} else if !column.Kind.IsKey() {
			c.columns = append(c.columns, column)
			addGroup(column.Name)
		}
	}
	if countsRows {
		addGroup(wholeRowLabel)
	}
	c.lastPartition = make([][]byte, len(c.partitionKey))
	return c
}

func (c *expiryCounter) buildQuery(tableName string) string {
	var selectors []string
	for _, column := range c.partitionKey {
		selectors = append(selectors, ast.QuoteName(column.Name))
	}
	// TTL() is null for a permanent cell and for a missing one. WRITETIME() distinguishes them.
	for _, column := range c.columns {
		name := ast.QuoteName(column.Name)
		selectors = append(selectors, "WRITETIME("+name+")", "TTL("+name+")")
	}
	if c.countsRows {
		selectors = append(selectors, "TTL(*)")
	}
	return "SELECT " + strings.Join(selectors, ", ") + " FROM " + tableName
}

func (c *expiryCounter) addRow(resultColumns []conn.Column, row [][]byte) (err error) {
	startsPartition := c.enterPartition(row[:len(c.partitionKey)])
	for i, column := range c.columns {
		// Every row of a partition repeats its static cells.
		if column.Kind == conn.Static && !startsPartition {
			continue
		}
		index := len(c.partitionKey) + 2*i
		if c.writeTimes, err = conn.AppendPerCellValues(c.writeTimes[:0], resultColumns[index].Type, row[index]); err != nil {
			return err
		}
		if c.ttls, err = conn.AppendPerCellValues(c.ttls[:0], resultColumns[index+1].Type, row[index+1]); err != nil {
			return err
		}
		for cellIndex, writeTime := range c.writeTimes {
			var ttl []byte
			if cellIndex < len(c.ttls) {
				ttl = c.ttls[cellIndex]
			}
			if len(writeTime) > 0 {
				c.groups[i].Counts[findExpiryBucket(ttl)]++
			}
		}
	}
	if c.countsRows {
		c.groups[len(c.columns)].Counts[findExpiryBucket(row[len(row)-1])]++
	}
	return nil
}

// enterPartition records a row's partition key, and reports whether it differs from the previous row's.
func (c *expiryCounter) enterPartition(key [][]byte) (isNew bool) {
	isNew = c.lastPartition[0] == nil || !slices.EqualFunc(c.lastPartition, key, bytes.Equal)
	for i, value := range key {
		c.lastPartition[i] = append(slices.Grow(c.lastPartition[i][:0], 1), value...)
	}
	return isNew
}

// findExpiryBucket returns the index in expiryBucketLabels for a result of TTL().
func findExpiryBucket(ttl []byte) int {
	if len(ttl) == 0 {
		return len(expiryBucketLabels) - 1
	}
	index, _ := slices.BinarySearch(expiryBucketLimits, types.Int64(ttl))
	return index
}

// newExpiryCountResult returns the counts as one row for each group, with one column for each bucket.
func newExpiryCountResult(groups []render.BarGroup) conn.Result {
	columns := []conn.Column{{Name: "column_name", Type: types.Text}}
	for _, label := range expiryBucketLabels {
		columns = append(columns, conn.Column{Name: strings.ReplaceAll(label, " ", "_"), Type: types.Bigint})
	}
	return conn.Result{Kind: engine.ResultRows, Columns: columns, Rows: &expiryCountRows{groups}}
}

type expiryCountRows struct{ remaining []render.BarGroup }

func (r *expiryCountRows) Next() ([][]byte, error) {
	if len(r.remaining) == 0 {
		return nil, nil
	}
	group := r.remaining[0]
	r.remaining = r.remaining[1:]
	row := [][]byte{[]byte(group.Title)}
	for _, count := range group.Counts {
		row = append(row, types.Bigint.AppendInt(nil, count))
	}
	return row, nil
}

func (*expiryCountRows) Close() {}
