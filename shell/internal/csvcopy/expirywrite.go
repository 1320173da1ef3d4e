package csvcopy

import (
	"cmp"
	"context"
	"slices"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// expiryWriter writes the rows of a file with expiry fields. A statement has one expiration time, so a row
// is an INSERT of its row marker and of the columns that expire with that, and then UPDATEs of the others.
type expiryWriter struct {
	im *importer
	// columns are those of the table that the file has. A row's values are
	// theirs, then their expiry fields in the same order, and then expiry(*).
	columns []*column
	// hasRowExpiry is false if the file has no expiry(*). A row then expires with its last regular cell.
	hasRowExpiry bool
	statements   map[statementKind]*expiryStatement
	// groups has the live cells of the current row.
	groups []cellGroup
}

// readCurrentTime returns the database's time, in Unix seconds.
func readCurrentTime(ctx context.Context, db conn.Conn) (now int64, err error) {
	err = conn.QueryEachRow(ctx, db, "SELECT current_timestamp() FROM system.local", func(row [][]byte) { now = types.Int64(row[0]) / 1000 })
	return now, err
}

// newExpiryWriter returns the writer of a file with the given fields.
func (im *importer) newExpiryWriter(fields []*column) (rowWriter, error) {
	w := &expiryWriter{im: im, columns: filterColumns(fields, func(c *column) bool { return !c.isExpiry }), statements: map[statementKind]*expiryStatement{}}
	if err := im.checkKeyColumns(w.columns); err != nil {
		return rowWriter{}, err
	}
	valueColumns := slices.Clone(w.columns)
	for _, c := range w.columns {
		// A key has no expiry field, so its value stays null.
		expiryField := im.table.findColumn(formatExpiryName(c.name))
		if !c.isKey() && !slices.Contains(fields, expiryField) {
			return rowWriter{}, cqlerr.Invalidf("EXPIRY = true needs the field %s for the column %s", formatExpiryName(c.name), ast.QuoteName(c.name))
		}
		valueColumns = append(valueColumns, expiryField)
	}
	rowExpiry := im.table.findColumn(rowExpiryName)
	valueColumns = append(valueColumns, rowExpiry)
	for _, field := range fields {
		if field != nil && !slices.Contains(valueColumns, field) {
			return rowWriter{}, cqlerr.Invalidf("the field %s needs the column %s; add that, or skip the field with SKIPCOLS", field.name, ast.QuoteName(field.expiryOf.name))
		}
	}
	w.hasRowExpiry = slices.Contains(fields, rowExpiry)
	return rowWriter{valueColumns: valueColumns, write: w.writeRow}, nil
}

func (w *expiryWriter) writeRow(ctx context.Context, r *row, values [][]byte) {
	rowExpiresAt, err := w.groupCells(values)
	if err != nil {
		w.im.recordResult(r, err)
		return
	}
	isStaticOnly := r.staticOnly
	if rowExpiresAt <= w.im.now || isStaticOnly {
		// Static cells outlive a row, and have no row marker to expire with.
		if len(w.groups) == 0 {
			w.im.expiredCount++
			return
		}
		isStaticOnly, rowExpiresAt = true, w.groups[0].expiresAt
	}
	insert := w.startStatement(ctx, statementKind{isStaticOnly: isStaticOnly}, rowExpiresAt, values)
	if insert == nil {
		return
	}
	w.bindInsert(insert, rowExpiresAt, values)
	updates := splitIntoUpdates(w.groups)
	done := w.newResultCollector(r, 1+len(updates))
	sendRow(ctx, insert.loader, insert.values, insert.unset, done)
	for _, groups := range updates {
		update := w.startStatement(ctx, statementKind{isUpdate: true, isStaticOnly: isStaticOnly}, groups[0].expiresAt, values)
		if update == nil {
			return
		}
		for _, group := range groups {
			update.bind(group.column, group.fieldIndex, group.value)
		}
		if groups[0].isOrdered {
			// A server may run pipelined statements in any order.
			done(update.loader.Load(ctx, update.values, update.unset))
		} else {
			sendRow(ctx, update.loader, update.values, update.unset, done)
		}
	}
}

// groupCells sets w.groups, and returns the row's expiration time: the latest of expiry(*) and its regular cells.
func (w *expiryWriter) groupCells(values [][]byte) (rowExpiresAt int64, err error) {
	w.groups = w.groups[:0]
	for i, c := range w.columns {
		if c.isKey() || values[i] == nil {
			continue
		}
		if w.groups, err = appendCellGroups(w.groups, c, values[i], values[len(w.columns)+i]); err != nil {
			return 0, err
		}
	}
	for _, group := range w.groups {
		if group.column.kind != conn.Static {
			rowExpiresAt = max(rowExpiresAt, group.expiresAt)
		}
	}
	if w.hasRowExpiry || rowExpiresAt == 0 {
		rowExpiresAt = max(rowExpiresAt, expirationList(values[len(values)-1]).get(0))
	}
	w.groups = slices.DeleteFunc(w.groups, func(group cellGroup) bool { return group.expiresAt <= w.im.now })
	return rowExpiresAt, nil
}

// bindInsert gives insert the columns that expire at expiresAt, and removes their cells from w.groups.
// It deletes the columns that are null or have expired, and the multi-cell ones that an UPDATE will add to.
func (w *expiryWriter) bindInsert(insert *expiryStatement, expiresAt int64, values [][]byte) {
	for i, c := range w.columns {
		expirations := expirationList(values[len(w.columns)+i])
		switch {
		case c.isKey():
		case expirations.getCount() <= 1 && expirations.get(0) == expiresAt:
			insert.bind(c, 0, values[i])
			w.groups = slices.DeleteFunc(w.groups, func(group cellGroup) bool { return group.column == c })
		case values[i] == nil || c.isMultiCell || expirations.get(0) <= w.im.now:
			insert.bind(c, 0, nil)
		}
	}
}

// startStatement returns a statement with the row's key and expiresAt bound. If it
// cannot prepare one, it stops the import and returns nil.
func (w *expiryWriter) startStatement(ctx context.Context, kind statementKind, expiresAt int64, values [][]byte) *expiryStatement {
	kind.isPermanent = expiresAt == never
	statement := w.statements[kind]
	if statement == nil {
		var err error
		if statement, err = prepareExpiryStatement(ctx, w.im.db, w.im.table.name, w.columns, kind); err != nil {
			w.im.stopOnError(err)
			return nil
		}
		w.statements[kind] = statement
	}
	statement.reset(expiresAt)
	for i, c := range w.columns {
		if c.isKey() {
			statement.bind(c, 0, values[i])
		}
	}
	return statement
}

// newResultCollector returns the callback for each of a row's statements. The last call records the first error.
func (w *expiryWriter) newResultCollector(r *row, statementCount int) func(error) {
	rowCopy := *r // the batch that holds r is reused
	var firstErr error
	return func(err error) {
		firstErr = cmp.Or(firstErr, err)
		statementCount--
		if statementCount == 0 {
			w.im.recordResult(&rowCopy, firstErr)
		}
	}
}

// sendRow executes a statement and calls done with its result: immediately, or later if loader is pipelined.
func sendRow(ctx context.Context, loader conn.Loader, values [][]byte, unset []bool, done func(error)) {
	if pipeline, isPipeline := loader.(conn.Pipeline); isPipeline {
		pipeline.Send(ctx, values, unset, done)
	} else {
		done(loader.Load(ctx, values, unset))
	}
}
