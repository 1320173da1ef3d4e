package write

import (
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/selector"
	"github.com/ebbdb/ebb/engine/internal/where"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// This file has what a TOUCH does to one row that it has locked and read, whether it has one row or many.

// selectTouchedElements selects only the elements that a TOUCH covers, filters on, or reads
// for USING EXPIRY or RETURNING. filter is its WHERE clause, and is used only if s.touch.hasFilter is set.
func (r *rowReader) selectTouchedElements(s *boundStatement, filter *where.Bound) error {
	r.selectColumns(s.touch.multiCellColumns)
	if s.touch.hasFilter {
		r.filter.Elements = filter.AppendElementRanges(r.filter.Elements)
	}
	if err := r.selectForSelection(s.touch.rowExpiry, s.env); err != nil {
		return err
	}
	return r.selectForSelection(s.returning, s.env)
}

// matchFilter reports whether row, whose primary key the WHERE clause selects, also satisfies its restrictions on cells.
func (s *boundStatement) matchFilter(filter *where.Bound, row *rowcodec.Row) (bool, error) {
	if !s.touch.hasFilter {
		return true, nil
	}
	isMatch, err := filter.MatchPartition(row)
	if !isMatch || s.where.SelectsWholePartitions() {
		return isMatch, err
	}
	return filter.MatchRow(row, true)
}

// evaluateRowExpiry sets s.expiration from the USING EXPIRY of row, and reports whether that is not null.
// projector is one of s.touch.rowExpiry.
func (s *boundStatement) evaluateRowExpiry(projector *selector.Projector, row *rowcodec.Row) (bool, error) {
	values, err := projector.Project(row)
	if err != nil || len(values[0]) == 0 {
		return false, err
	}
	return true, s.setExpiry(types.Int64(values[0]))
}

// touchCell gives a live cell the new expiration time of a TOUCH, if that applies to it, and reports whether it did.
func (s *boundStatement) touchCell(cell *rowdata.Cell, now int64) bool {
	column := s.table.ColumnByID(cell.Column)
	if !s.touch.coversCell(column, cell) {
		return false
	}
	touched := *cell
	s.setExpiration(&touched, column, s.getExpiration(column, now), now)
	switch {
	case s.using.ttlMode == ast.MaxTTL && !expiresBefore(touched.ExpiresAt, cell.ExpiresAt),
		s.using.ttlMode == ast.MinTTL && !expiresBefore(cell.ExpiresAt, touched.ExpiresAt),
		s.isBulkTouch() && touched.ExpiresAt == cell.ExpiresAt:
		return false
	}
	touched.TouchCount++
	*cell = touched
	return true
}

// appendTouchedCells appends the new version of each of cells that a TOUCH changes. dst may be cells[:0].
func (s *boundStatement) appendTouchedCells(dst, cells []rowdata.Cell, now int64) []rowdata.Cell {
	for _, cell := range cells {
		if s.touchCell(&cell, now) {
			dst = append(dst, cell)
		}
	}
	return dst
}
