package write

import (
	"github.com/ebbdb/ebb/engine/internal/read"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/internal/selector"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// touchClause holds the parts of a statement that only TOUCH has. TOUCH
// "covers" the cells whose expiration time it changes.
type touchClause struct {
	// isCovered says, by Column.Index, which columns are covered.
	isCovered []bool
	// multiCellColumns are the covered columns that have a cell for each element.
	multiCellColumns []*schema.Column
	// isWholeRow is set if the statement lists no columns. It then covers the row marker.
	isWholeRow bool
	// skipsCellsWithoutTTL is set if a cell that has no TTL is not covered, whatever its column.
	skipsCellsWithoutTTL bool
	// coversRegularRow and coversStaticRow say which rows can have a covered cell.
	coversRegularRow, coversStaticRow bool
	// readsStaticRow is set if a static column is covered, filtered on, or read by USING EXPIRY or RETURNING.
	readsStaticRow bool
	// hasFilter is set if the WHERE clause depends on cells, and not only on the primary key.
	hasFilter bool
	// rowExpiry is the one selector of a USING EXPIRY that reads the row, or nil.
	rowExpiry *selector.Selection
	// keyQuery finds the rows of a bulk TOUCH. It is nil if the WHERE clause gives one whole primary key.
	keyQuery *read.KeyQuery
}

// coversCell reports whether a live cell gets the new expiration time. column is nil for the row marker.
func (t *touchClause) coversCell(column *schema.Column, cell *rowdata.Cell) bool {
	switch {
	case t.skipsCellsWithoutTTL && cell.ExpiresAt == rowdata.NoExpiration:
		return false
	case column == nil:
		return t.isWholeRow && cell.Column == rowdata.RowMarkerColumn
	}
	return t.isCovered[column.Index]
}

func (c compiler) compileTouch(tree *ast.Touch) error {
	if err := c.compileTableAndUsing(tree.Table, tree.Using); err != nil {
		return err
	}
	switch {
	case !c.using.hasTTLOrExpiry():
		return cqlerr.Invalidf("TOUCH needs a new expiration time: write USING TTL or USING EXPIRY")
	case c.using.timestamp != nil:
		return cqlerr.Invalidf("TOUCH does not change timestamps, so it cannot have USING TIMESTAMP")
	}
	if err := c.compileCoveredColumns(tree); err != nil {
		return err
	}
	if err := c.compileIf(tree.IfExists, tree.If); err != nil {
		return err
	}
	if err := c.compileTouchWhere(tree); err != nil {
		return err
	}
	if c.using.hasRowExpiry {
		if err := c.compileRowExpiry(tree.Using.Expiry); err != nil {
			return err
		}
	}
	if err := c.compileReturning(tree.Returning); err != nil {
		return err
	}
	touch := c.touch
	filtersOnStatics := c.table.HasStatics && c.where.FiltersPartitions()
	touch.readsStaticRow = touch.coversStaticRow || filtersOnStatics || readsStaticColumn(touch.rowExpiry) || readsStaticColumn(c.returning)
	return nil
}

// readsStaticColumn is false for a nil selection.
func readsStaticColumn(selection *selector.Selection) bool {
	return selection != nil && selection.ReadsKind(schema.Static)
}

// compileCoveredColumns sets c.touch from the statement's column list.
func (c compiler) compileCoveredColumns(tree *ast.Touch) error {
	touch := &touchClause{isCovered: make([]bool, len(c.table.Columns)), isWholeRow: len(tree.Columns) == 0}
	touch.skipsCellsWithoutTTL = touch.isWholeRow && !tree.AllColumns
	touch.coversRegularRow = touch.isWholeRow
	c.touch = touch
	for _, column := range c.table.Regular {
		touch.isCovered[column.Index] = tree.AllColumns || touch.isWholeRow && !column.HasDefaultTTL
	}
	for _, name := range tree.Columns {
		column, err := c.resolveNonKeyColumn(name, "touched separately from its row")
		if err != nil {
			return err
		}
		touch.isCovered[column.Index] = true
		touch.coversStaticRow = touch.coversStaticRow || column.Kind == schema.Static
		touch.coversRegularRow = touch.coversRegularRow || column.Kind == schema.Regular
	}
	for _, column := range c.table.Columns {
		if touch.isCovered[column.Index] && column.Type.IsMultiCell() {
			touch.multiCellColumns = append(touch.multiCellColumns, column)
		}
	}
	return nil
}

// compileTouchWhere compiles the WHERE clause by the rules of SELECT. It sets c.where, and either c.targetKind or c.touch.keyQuery.
func (c compiler) compileTouchWhere(tree *ast.Touch) error {
	if len(tree.Where) == 0 && !tree.AllowFiltering {
		return cqlerr.Invalidf("a TOUCH with no WHERE changes every row of table %s; add ALLOW FILTERING to run it anyway", c.table)
	}
	touch := c.touch
	options := read.KeyOptions{AllowFiltering: tree.AllowFiltering, ChangesRegularRows: touch.coversRegularRow, ChangesStaticRows: touch.coversStaticRow}
	keyQuery, err := read.CompileKeyQuery(c.snapshot, c.scope, c.table, tree.Where, options)
	if err != nil {
		return err
	}
	c.where = keyQuery.Where()
	touch.hasFilter = c.where.FiltersCells()
	isOnePartition := c.where.HasPartitionKey() && !c.hasIn()
	switch {
	case isOnePartition && c.where.HasFullClusteringKey():
		c.targetKind = targetRow
	case isOnePartition && !touch.coversRegularRow && c.where.SelectsWholePartitions() && !c.hasConditionOn(schema.Regular):
		c.targetKind = targetStaticRow
	case c.hasIf():
		return cqlerr.Invalidf("a TOUCH with IF needs one whole primary key; to test many rows, put the condition in WHERE")
	case tree.Returning != nil:
		return cqlerr.Invalidf("a TOUCH with RETURNING needs one whole primary key")
	default:
		touch.keyQuery = keyQuery
	}
	return nil
}

// compileRowExpiry compiles a USING EXPIRY that reads the row.
func (c compiler) compileRowExpiry(e ast.Expr) error {
	expiry, err := selector.Compile(c.scope, c.table, []ast.Selector{{Expr: addDurationHints(e)}}, false)
	if err != nil {
		return err
	}
	resultType := expiry.Columns[0].Type
	variesInPartition := expiry.ReadsAllCells || expiry.ReadsKind(schema.Clustering) || expiry.ReadsKind(schema.Regular)
	switch {
	case expiry.HasAggregates:
		return cqlerr.Invalidf("USING EXPIRY is computed for each row, so it cannot have an aggregate function")
	case resultType.Kind != types.KindTimestamp:
		return cqlerr.Invalidf("USING EXPIRY needs a timestamp, and %.64s is of type %s: to_timestamp() converts a date or a timeuuid", e, resultType)
	case variesInPartition && c.touch.coversStaticRow && (c.isBulkTouch() || c.targetKind == targetStaticRow):
		return cqlerr.Invalidf("the rows of a partition share its static columns, so their USING EXPIRY can read only partition key and static columns")
	}
	c.touch.rowExpiry = expiry
	return nil
}
