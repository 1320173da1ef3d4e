package read

import (
	"bytes"
	"time"

	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/internal/where"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// KeyQuery finds the keys of the rows that a WHERE clause selects, for a write to many rows.
// It follows the rules and takes the access paths of SELECT. It is immutable.
type KeyQuery struct {
	query *query
	KeyOptions
}

// KeyOptions describes the write that a [KeyQuery] belongs to.
type KeyOptions struct {
	AllowFiltering bool
	// ChangesRegularRows and ChangesStaticRows say which keys the write needs.
	ChangesRegularRows, ChangesStaticRows bool
}

// CompileKeyQuery compiles relations as the WHERE clause of a SELECT from table, which is not a system table.
func CompileKeyQuery(snapshot *catalog.Snapshot, scope *expr.Scope, table *schema.Table, relations []ast.Relation, options KeyOptions) (*KeyQuery, error) {
	statement := &ast.Select{Table: ast.Name{Keyspace: table.Keyspace, Name: table.Name}, Where: relations, AllowFiltering: options.AllowFiltering}
	for _, column := range table.PrimaryKey() {
		statement.Selectors = append(statement.Selectors, ast.Selector{Expr: &ast.Column{Name: column.Name}})
	}
	compiled, err := Compile(snapshot, scope, statement)
	if err != nil {
		return nil, err
	}
	return &KeyQuery{query: compiled.(*query), KeyOptions: options}, nil
}

// Where returns the compiled clause.
func (q *KeyQuery) Where() *where.Clause { return q.query.where }

// Explain describes the access path and the filters.
func (q *KeyQuery) Explain() string { return q.query.Explain() }

const (
	// maxPageBytes bounds the memory of a page, in which a [Match] counts as matchBytes and a cell as cellBytes.
	maxPageBytes = 2 << 20
	matchBytes   = 80
	cellBytes    = 80
	// maxPageDuration bounds how long a page holds its snapshot after its first row. A snapshot keeps erased values on disk.
	maxPageDuration = 250 * time.Millisecond
	// rowsPerClockRead is how many rows a page reads between two tests of maxPageDuration.
	rowsPerClockRead = 128
)

// Match is a row that a [KeyScanner] has found.
type Match struct {
	Key rowdata.Key
	// RawClustering and Cells are those of a regular row in the page's snapshot, if the scanner copies rows.
	RawClustering []byte
	Cells         []rowdata.Cell
	// IsAdjacent is set if the row was the next live one after that of the previous match, so that one seek finds both.
	IsAdjacent bool
	// IsStaticOnly is set for a static row that has matched by itself, in a partition with no other row.
	IsStaticOnly bool
}

// KeyScanner is one run of a [KeyQuery]. It reads each page from a new snapshot, and holds none between pages.
// It returns each key once. The key of a static row follows those of its partition, and that row may not exist.
// A row may change after its key is read, so the caller tests it again under its lock.
type KeyScanner struct {
	// CopiesRows gives each [Match] the cells outside multi-cell columns. Set it before the first page.
	CopiesRows bool

	query        *KeyQuery
	scan         scan
	commitNumber int64
	// position is the row after which the next page starts, or nil before the first page.
	position *pagingPosition
	// isPartitionSelected is set once a row of the current partition has matched.
	isPartitionSelected bool
	// isAfterMatch is set while the row that was read last is the last of matches.
	isAfterMatch bool

	matches []Match
	cells   []rowdata.Cell
	arena   rowdata.Arena
}

// NewScanner evaluates the terms of the clause. Each page tests expiration at the env.Now of its own start.
func (q *KeyQuery) NewScanner(env *plan.Env) (*KeyScanner, error) {
	k := &KeyScanner{query: q}
	return k, k.scan.bind(q.query, env)
}

// Bound returns the clause with the values of the run.
func (k *KeyScanner) Bound() *where.Bound { return &k.scan.bound }

// ReadPage reads about maxRowCount stored rows, and returns those that match, which may be none.
// They are valid until the next call. There must be no next call once hasMore is false.
func (k *KeyScanner) ReadPage(maxRowCount int) (matches []Match, hasMore bool, err error) {
	s := &k.scan
	k.matches, k.cells, k.isAfterMatch = k.matches[:0], k.cells[:0], false
	k.arena.Reset()
	defer k.releaseSnapshot()
	if err := s.cursor.open(s.query, s.env); err != nil {
		return nil, false, err
	}
	k.commitNumber = s.cursor.stored.GetCommitNumber()
	// Unlike a page of a SELECT, this one can resume after a static row whose partition may have other rows.
	isStaticOnly := s.isStaticOnly
	if err := s.start(k.position); err != nil {
		return nil, false, err
	}
	s.isStaticOnly = isStaticOnly
	hasMore, err = k.readRows(maxRowCount)
	return k.matches, hasMore, err
}

// GetCommitNumber returns [storage.Cursor.GetCommitNumber] of the current page's snapshot.
func (k *KeyScanner) GetCommitNumber() int64 { return k.commitNumber }

// GetPageBytes estimates the memory of the current page.
func (k *KeyScanner) GetPageBytes() int {
	return len(k.arena) + matchBytes*len(k.matches) + cellBytes*len(k.cells)
}

func (k *KeyScanner) releaseSnapshot() {
	filter := k.scan.cursor.filter
	k.scan.cursor.close()
	k.scan.cursor.filter = filter
}

// readRows fills one page. Unlike [scan.next] it can stop at a row that does not match, so a selective filter does not prolong a page.
func (k *KeyScanner) readRows(maxRowCount int) (hasMore bool, err error) {
	s := &k.scan
	var deadline time.Time
	isPastDeadline := false
	for rowCount := 1; ; rowCount++ {
		stored, err := s.nextStored()
		if err != nil {
			return false, err
		}
		if stored == nil {
			return false, k.endPartition()
		}
		if rowCount == 1 {
			deadline = time.Now().Add(maxPageDuration)
		} else if rowCount%rowsPerClockRead == 0 {
			isPastDeadline = time.Now().After(deadline)
		}
		startsPartition := !s.inPartition(stored.Key)
		// A page that resumes within a partition reads its static row again, and must not end there.
		isNewRow := startsPartition || !s.isStatic(stored.Key)
		isLastRow := isNewRow && (rowCount >= maxRowCount || k.GetPageBytes() >= maxPageBytes || isPastDeadline)
		if isLastRow {
			k.position = &pagingPosition{key: bytes.Clone(stored.Key), partitionIndex: s.spans.nextPartition - 1}
		}
		if err := k.visitRow(stored, startsPartition); err != nil || isLastRow {
			return isLastRow, err
		}
	}
}

// visitRow adds the key of a stored row to the page if the row matches.
func (k *KeyScanner) visitRow(stored *rowdata.Row, startsPartition bool) error {
	s := &k.scan
	if startsPartition {
		if err := k.endPartition(); err != nil {
			return err
		}
		s.enterPartition(stored.Key.Partition())
		if err := s.joinStatic(); err != nil {
			return err
		}
	}
	// An index skips rows, and so does a seek to the next span of an IN list.
	isInSameSpan := s.spans.path == tokenRangePath || s.spans.path == partitionPath && !startsPartition && s.bound.SpanCount() == 1
	isAdjacent := k.isAfterMatch && isInSameSpan
	k.isAfterMatch = false
	if isMatch, err := s.visitStored(stored); !isMatch || err != nil {
		return err
	}
	k.isPartitionSelected = true
	if !k.query.ChangesRegularRows && s.query.where.SelectsWholePartitions() {
		s.skippedCount = 1
		return nil
	}
	match := Match{Key: k.arena.Copy(stored.Key), IsAdjacent: isAdjacent}
	if k.CopiesRows {
		start := len(k.cells)
		k.cells = rowcodec.AppendCellCopies(k.cells, stored.Cells, &k.arena)
		match.RawClustering, match.Cells = k.arena.Copy(stored.RawClustering), k.cells[start:]
	}
	k.matches = append(k.matches, match)
	k.isAfterMatch = true
	return nil
}

// endPartition adds the static row of the current partition to the page, if the write needs it.
func (k *KeyScanner) endPartition() (err error) {
	s := &k.scan
	isSelected := k.isPartitionSelected
	k.isPartitionSelected = false
	if !k.query.ChangesStaticRows {
		return nil
	}
	isStaticOnly := s.static != nil && s.isStaticOnly && s.skippedCount == 0
	if isStaticOnly {
		isSelected, err = s.matchRow(nil)
	}
	if isSelected {
		key := k.arena.Adopt(append(rowdata.Key(k.arena), s.partition...).Static())
		k.matches = append(k.matches, Match{Key: key, IsStaticOnly: isStaticOnly})
		k.isAfterMatch = false
	}
	return err
}
