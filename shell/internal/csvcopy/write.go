package csvcopy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/parser/ast"
)

// preparedWrite is a prepared write for rows whose values are in the order of its columns.
type preparedWrite struct {
	columns []*column
	loader  conn.Loader
	// pipeline is the loader, if it supports pipelining, and otherwise nil.
	pipeline conn.Pipeline
	// unset marks the nulls of a row of a counter table, which add nothing. It is nil for other tables.
	unset []bool
}

// rowWriter writes the rows of one file.
type rowWriter struct {
	// valueColumns gives the order of a row's values.
	valueColumns []*column
	// write passes its result to [importer.recordResult].
	write func(ctx context.Context, r *row, values [][]byte)
}

// newRowWriter returns the writer of a file whose fields have the given columns.
func (im *importer) newRowWriter(ctx context.Context, fields []*column) (rowWriter, error) {
	if im.expiry {
		return im.newExpiryWriter(fields)
	}
	write, err := im.prepareWrite(ctx, fields)
	if err != nil {
		return rowWriter{}, err
	}
	return rowWriter{valueColumns: write.columns, write: func(ctx context.Context, r *row, values [][]byte) {
		if r.staticOnly {
			im.writeStaticRow(ctx, write, r, values)
		} else {
			im.writeRow(ctx, write, r, values)
		}
	}}, nil
}

// formatInsert returns an INSERT with a bind marker for each of columns.
func formatInsert(tableName string, columns []*column) string {
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", tableName,
		strings.Join(listQuotedNames(columns), ", "), strings.Repeat(", ?", max(len(columns)-1, 0)))
}

// checkKeyColumns returns an error if a write of columns lacks a primary key column.
func (im *importer) checkKeyColumns(columns []*column) error {
	others := filterColumns(columns, func(c *column) bool { return !c.isKey() })
	// Only a write of static columns alone may omit the clustering columns.
	needsClustering := len(others) == 0 || slices.ContainsFunc(others, func(c *column) bool { return c.kind != conn.Static })
	for _, c := range im.table.columns {
		isRequired := c.kind == conn.PartitionKey || c.kind == conn.Clustering && needsClustering
		if isRequired && !slices.Contains(columns, c) {
			return cqlerr.Invalidf("COPY FROM needs the primary key column %s", ast.QuoteName(c.name))
		}
	}
	return nil
}

// prepareWrite returns the write of the given columns: an INSERT, or as in cqlsh an
// UPDATE that adds to counters.
func (im *importer) prepareWrite(ctx context.Context, columns []*column) (*preparedWrite, error) {
	keys := filterColumns(columns, (*column).isKey)
	others := filterColumns(columns, func(c *column) bool { return !c.isKey() })
	write := &preparedWrite{columns: slices.Concat(others, keys)}
	using := ""
	if im.ttl != unlimited {
		using = fmt.Sprintf(" USING TTL %d", im.ttl)
		if im.ttl > protocol.MaxTTLSeconds { // the database would reject every row
			return nil, cqlerr.Invalidf("TTL = %d exceeds the maximum of %d seconds (20 years)", im.ttl, protocol.MaxTTLSeconds)
		}
	}
	cql := formatInsert(im.table.name, write.columns) + using
	if len(others) > 0 && others[0].typ.Kind == types.KindCounter {
		additions := listQuotedNames(others)
		for i, name := range additions {
			additions[i] = fmt.Sprintf("%s = %[1]s + ?", name)
		}
		cql = fmt.Sprintf("UPDATE %s%s SET %s WHERE %s = ?", im.table.name, using, strings.Join(additions, ", "), strings.Join(listQuotedNames(keys), " = ? AND "))
		write.unset = make([]bool, len(write.columns))
	}
	if err := im.checkKeyColumns(columns); err != nil {
		return nil, err
	}
	var err error
	write.loader, err = im.db.Prepare(ctx, cql)
	write.pipeline, _ = write.loader.(conn.Pipeline)
	return write, err
}

// writeRow writes a row and passes the result to [importer.recordResult]: immediately,
// or later if write is pipelined.
func (im *importer) writeRow(ctx context.Context, write *preparedWrite, r *row, values [][]byte) {
	for i := range write.unset {
		write.unset[i] = values[i] == nil
	}
	if write.pipeline == nil {
		im.recordResult(r, write.loader.Load(ctx, values, write.unset))
		return
	}
	rowCopy := *r // the batch that holds r is reused
	write.pipeline.Send(ctx, values, write.unset, func(err error) { im.recordResult(&rowCopy, err) })
}

// writeStaticRow writes only the partition key and the static columns of a row of write.
func (im *importer) writeStaticRow(ctx context.Context, write *preparedWrite, r *row, values [][]byte) {
	var columns []*column
	var staticValues [][]byte
	for i, c := range write.columns {
		if c.isPerPartition() {
			columns = append(columns, c)
			staticValues = append(staticValues, values[i])
		}
	}
	if im.staticWrite == nil {
		statics, err := im.prepareWrite(ctx, columns)
		if err != nil {
			im.stopOnError(err)
			return
		}
		im.staticWrite = statics
	}
	im.writeRow(ctx, im.staticWrite, r, staticValues)
}
