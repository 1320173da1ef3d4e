package csvcopy

import (
	"context"
	"fmt"
	"slices"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/parser/ast"
)

// ttlSampleRows is how many rows of a table are read to find a TTL, before the expiry index is asked.
const ttlSampleRows = 1000

// DescribeOmittedTTLs returns a notice if COPY TO would export expiring cells without their
// expiration times, and otherwise "". On Cassandra it examines only the first ttlSampleRows rows.
func (c *Command) DescribeOmittedTTLs(ctx context.Context, db conn.Conn) (notice string, err error) {
	if c.options.expiry {
		return "", nil
	}
	t, columns, err := c.resolveTable(ctx, db)
	if err != nil {
		return "", err
	}
	isEbb, err := conn.IsEbb(ctx, db)
	if err != nil {
		return "", err
	}
	var selectors []string
	for _, column := range columns {
		// Cassandra before 5.0 rejects TTL() of a multi-cell column.
		if !column.isKey() && (isEbb || !column.isMultiCell) {
			selectors = append(selectors, "TTL("+ast.QuoteName(column.name)+")")
		}
	}
	if isEbb {
		selectors = append(selectors, "TTL(*)")
	}
	hasTTL, err := c.findTTL(ctx, db, t, selectors, isEbb)
	switch {
	case err != nil || !hasTTL:
		return "", err
	case isEbb && !t.hasCounters():
		return fmt.Sprintf("%s has cells that expire, and their TTLs are left out; WITH EXPIRY = true exports them.", t.name), nil
	}
	return fmt.Sprintf("%s has cells that expire, and their TTLs are left out; see ebb dump.", t.name), nil
}

// findTTL reports whether one of the TTL() selectors is not null in an exported row.
func (c *Command) findTTL(ctx context.Context, db conn.Conn, t *table, selectors []string, canFilter bool) (hasTTL bool, err error) {
	if len(selectors) == 0 {
		return false, nil
	}
	hasTTL, rowCount, err := sampleTTLs(ctx, db, fmt.Sprintf("%s LIMIT %d", c.buildSelect(t, selectors), ttlSampleRows))
	if err != nil || hasTTL || rowCount < ttlSampleRows || !canFilter {
		return hasTTL, err
	}
	for _, selector := range selectors {
		// The upper bound excludes no TTL, and lets the query use the expiry index.
		cql := c.buildSelect(t, []string{selector}, fmt.Sprintf("%s <= %d", selector, protocol.MaxTTLSeconds))
		err := conn.QueryEachRow(ctx, db, cql+" LIMIT 1 ALLOW FILTERING", func([][]byte) { hasTTL = true })
		if err != nil || hasTTL {
			return hasTTL, err
		}
	}
	return false, nil
}

// sampleTTLs runs a query of TTL() selectors, and reports whether a result is not null.
func sampleTTLs(ctx context.Context, db conn.Conn, cql string) (hasTTL bool, rowCount int, err error) {
	result, err := db.Run(ctx, cql)
	if err != nil {
		return false, 0, err
	}
	defer result.Rows.Close()
	var ttls [][]byte
	err = conn.ForEachRow(result.Rows, func(row [][]byte) (err error) {
		rowCount++
		for i, value := range row {
			if ttls, err = conn.AppendPerCellValues(ttls[:0], result.Columns[i].Type, value); err != nil {
				return err
			}
			hasTTL = hasTTL || slices.ContainsFunc(ttls, func(ttl []byte) bool { return len(ttl) > 0 })
		}
		return nil
	})
	return hasTTL, rowCount, err
}
