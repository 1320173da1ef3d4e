package write

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/read"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/internal/selector"
	"github.com/ebbdb/ebb/engine/internal/where"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/progress"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// bulkLimits bounds the steps of a bulk TOUCH. No result depends on it.
type bulkLimits struct {
	// pageRows is how many stored rows it reads from one snapshot, to find those that match.
	pageRows int
	// A transaction ends after txnRows matches or txnBytes of cells, which bounds how long other writers wait.
	txnRows, txnBytes int
}

var defaultBulkLimits = bulkLimits{pageRows: 32 << 10, txnRows: 512, txnBytes: 1 << 20}

// bulkTouch is one run of a TOUCH of many rows. It alternates between two phases:
//
//  1. With no lock held, a [read.KeyScanner] reads a page of the keys that match the WHERE clause.
//  2. For each few hundred of those keys, one transaction locks their partitions, reads the rows
//     again unless they are known to be unchanged, tests the filter again, and writes the cells whose expiration time changes.
//
// So each row changes atomically, from its latest state. A partition's static row comes after its
// other rows, whose filter and USING EXPIRY therefore see the static cells as they were. No transaction
// syncs: the executor does so once, at the end. A run that fails keeps what it has committed.
type bulkTouch struct {
	boundStatement
	limits bulkLimits
	filter *where.Bound
	// touchedCount counts the committed rows that changed. A static row counts only if no other row of its partition did.
	touchedCount int64
	scanner      *read.KeyScanner

	// These describe the current transaction. txnRowCount is its share of touchedCount.
	reader      rowReader
	rows        matchReader
	expiry      *selector.Projector
	txnRowCount int64
	txnBytes    int

	// These describe the current partition, which may span transactions.
	partition                    rowdata.Key
	hasMatchedRow, hasChangedRow bool

	// These are scratch space.
	decoder    rowcodec.Row
	partitions []storage.Partition
	cells      []rowdata.Cell
}

// executeBulkTouch runs a statement for which isBulkTouch is true, and returns its [touched] count.
func executeBulkTouch(s *statement, env *plan.Env, limits bulkLimits) (plan.Result, error) {
	t := &bulkTouch{boundStatement: boundStatement{statement: s, env: env}, limits: limits}
	err := t.touchAllPages()
	switch {
	case err == nil:
		row := [][]byte{types.Bigint.AppendInt(nil, t.touchedCount)}
		return plan.Result{Columns: s.Columns(), Rows: plan.NewRows(row)}, nil
	case t.touchedCount == 0:
		return plan.Result{}, err
	case errors.Is(err, rowdata.ErrIndexDropped):
		// The executor would start the statement again, and touch some rows twice.
		err = cqlerr.Invalidf("the index that the WHERE clause uses was dropped")
	}
	return plan.Result{}, fmt.Errorf("%w (TOUCH stopped with [touched] = %d)", err, t.touchedCount)
}

func (t *bulkTouch) touchAllPages() error {
	if err := t.bindExpiration(); err != nil {
		return err
	}
	scanner, err := t.touch.keyQuery.NewScanner(t.env)
	if err != nil {
		return err
	}
	t.scanner, t.filter = scanner, scanner.Bound()
	if err := t.reader.selectTouchedElements(&t.boundStatement, t.filter); err != nil {
		return err
	}
	scanner.CopiesRows = !t.reader.readsAllElements && len(t.reader.filter.Elements) == 0
	for hasMore := true; hasMore; {
		var matches []read.Match
		matches, hasMore, err = scanner.ReadPage(t.limits.pageRows)
		if err != nil {
			return err
		}
		if err := t.touchPage(matches); err != nil {
			return err
		}
	}
	return nil
}

// touchPage touches the rows of one page, which may be empty, in as many transactions as they need.
func (t *bulkTouch) touchPage(matches []read.Match) error {
	t.rows.startPage(t.scanner.GetCommitNumber())
	for len(matches) > 0 {
		matchCount, err := t.commitTxn(matches[:min(len(matches), t.limits.txnRows)])
		if err != nil {
			return err
		}
		matches = matches[matchCount:]
		progress.Report(t.env.Ctx, t.touchedCount)
	}
	return nil
}

// commitTxn touches the first matchCount of matches in one transaction. That is at least one.
func (t *bulkTouch) commitTxn(matches []read.Match) (matchCount int, err error) {
	tx, err := t.beginTxn(matches)
	if err != nil {
		return 0, err
	}
	defer tx.Abort()
	t.env.Now = getTxnTime(tx, t.env)
	t.reader.tx, t.reader.now = tx, t.env.Now
	t.txnRowCount, t.txnBytes = 0, 0
	if t.touch.rowExpiry != nil {
		tx.RoundDueTimes()
	}
	matchCount, err = t.touchMatches(matches)
	if err != nil {
		return 0, err
	}
	if err := t.env.Reserve(t.scanner.GetPageBytes() + copyCount*t.txnBytes); err != nil {
		return 0, err
	}
	if err := tx.Commit(t.env.Ctx); err != nil {
		return 0, err
	}
	t.rows.recordCommit(matches[matchCount-1].Key)
	t.touchedCount += t.txnRowCount
	return matchCount, nil
}

// beginTxn locks the partitions of matches, unless the statement has been canceled.
func (t *bulkTouch) beginTxn(matches []read.Match) (storage.Txn, error) {
	if err := t.env.Err(); err != nil {
		return storage.Txn{}, err
	}
	t.partitions = t.partitions[:0]
	for i, match := range matches {
		if token := match.Key.Token(); i == 0 || token != matches[i-1].Key.Token() {
			t.partitions = append(t.partitions, storage.Partition{Table: t.storedTable, Token: token})
		}
	}
	return t.store.Begin(t.env.Ctx, storage.TxnReading, t.partitions...)
}

// touchMatches adds the writes of matches to the transaction until that is full, and returns how many it has covered.
func (t *bulkTouch) touchMatches(matches []read.Match) (matchCount int, err error) {
	if err := t.rows.open(t.env.Ctx, &t.reader, t.storedTable); err != nil {
		return 0, err
	}
	defer t.rows.close()
	if t.touch.rowExpiry != nil {
		t.expiry = t.touch.rowExpiry.NewProjector(t.env)
		defer t.expiry.Close()
	}
	for matchCount < len(matches) && t.txnBytes < t.limits.txnBytes {
		if err := t.touchFirstMatch(matches[matchCount:]); err != nil {
			return 0, err
		}
		matchCount++
	}
	return matchCount, nil
}

// touchFirstMatch reads the row of matches[0], and touches it if it still matches.
func (t *bulkTouch) touchFirstMatch(matches []read.Match) (err error) {
	partition, isStatic, _ := matches[0].Key.Split()
	if !bytes.Equal(partition, t.partition) {
		t.partition = append(t.partition[:0], partition...)
		t.hasMatchedRow, t.hasChangedRow = false, false
	}
	var staticRow *rowdata.Row
	if t.touch.readsStaticRow {
		staticRow, err = t.rows.readStaticRow(partition)
		if err != nil {
			return err
		}
	}
	if isStatic {
		return t.touchStaticRow(staticRow, matches[0].IsStaticOnly)
	}
	row, err := t.rows.readFirstMatch(matches)
	if row == nil {
		return err
	}
	return t.touchRegularRow(row, staticRow)
}

func (t *bulkTouch) touchRegularRow(row, staticRow *rowdata.Row) error {
	t.decoder.Reset(t.table, row, staticRow)
	isMatch, err := t.matchFilter(t.filter, &t.decoder)
	if !isMatch {
		return err
	}
	t.hasMatchedRow = true
	isChanged, err := t.writeTouchedCells(row)
	if isChanged {
		t.hasChangedRow = true
		t.txnRowCount++
	}
	return err
}

// touchStaticRow touches staticRow, which may be nil, if the clause still selects
// its partition. isStaticOnly says that the partition had no other row.
func (t *bulkTouch) touchStaticRow(staticRow *rowdata.Row, isStaticOnly bool) (err error) {
	if staticRow == nil {
		return nil
	}
	t.decoder.Reset(t.table, nil, staticRow)
	isMatch := false
	switch {
	case t.hasMatchedRow:
		isMatch, err = t.filter.MatchPartition(&t.decoder)
	case isStaticOnly || t.where.SelectsWholePartitions():
		isMatch, err = t.matchFilter(t.filter, &t.decoder)
	}
	if !isMatch {
		return err
	}
	isChanged, err := t.writeTouchedCells(staticRow)
	if isChanged && !t.hasChangedRow {
		t.txnRowCount++
	}
	return err
}

// writeTouchedCells writes the cells of row that change, and reports whether there are any. row is one of those in t.decoder.
func (t *bulkTouch) writeTouchedCells(row *rowdata.Row) (isChanged bool, err error) {
	if t.touch.rowExpiry != nil {
		hasExpiry, err := t.evaluateRowExpiry(t.expiry, &t.decoder)
		if err != nil {
			return false, fmt.Errorf("in the row with %s: %w", t.formatKey(), err)
		}
		if !hasExpiry {
			return false, nil
		}
	}
	t.cells = t.appendTouchedCells(t.cells[:0], row.Cells, t.reader.now)
	if len(t.cells) == 0 {
		return false, nil
	}
	t.txnBytes += len(row.Key)
	for i := range t.cells {
		t.txnBytes += readCellSize + len(t.cells[i].Path) + len(t.cells[i].Value)
	}
	t.reader.tx.Write(t.storedTable, row.Key, row.RawClustering, t.cells)
	return true, nil
}

// formatKey returns the primary key of the row in t.decoder as CQL relations, for an error message.
func (t *bulkTouch) formatKey() string {
	var relations []string
	for _, column := range t.table.PrimaryKey() {
		if value, err := t.decoder.Value(column); err == nil && value != nil {
			relations = append(relations, fmt.Sprintf("%s = %.64s", schema.Quote(column.Name), column.Type.AppendCQL(nil, value)))
		}
	}
	return strings.Join(relations, " AND ")
}
