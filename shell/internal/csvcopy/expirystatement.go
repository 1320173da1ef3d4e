package csvcopy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/parser/ast"
)

// statementKind selects one of the statements of an import with EXPIRY = true.
type statementKind struct {
	isUpdate bool
	// isStaticOnly omits the clustering and regular columns.
	isStaticOnly bool
	// isPermanent selects USING TTL 0, which overrides default TTLs, instead of USING EXPIRY.
	isPermanent bool
}

// expiryStatement is a prepared write of cells with one expiration time. It has a bind
// marker for every column, and an execution leaves those that it does not write unset.
type expiryStatement struct {
	loader conn.Loader
	// markerIndexes has each column's bind marker. In an UPDATE, a non-frozen
	// user-defined type has one for each field, starting at that index.
	markerIndexes map[*column]int
	// expiryIndex is the bind marker of USING EXPIRY, or -1.
	expiryIndex int
	markerCount int

	// values and unset are the arguments of the current execution.
	values [][]byte
	unset  []bool
}

// prepareExpiryStatement prepares a write of the given columns, which has no expiry fields among them.
func prepareExpiryStatement(ctx context.Context, db conn.Conn, tableName string, columns []*column, kind statementKind) (_ *expiryStatement, err error) {
	if kind.isStaticOnly {
		columns = filterColumns(columns, (*column).isPerPartition)
	}
	s := &expiryStatement{markerIndexes: map[*column]int{}, expiryIndex: -1}
	var cql string
	if kind.isUpdate {
		cql = s.buildUpdate(tableName, columns, kind)
	} else {
		cql = s.buildInsert(tableName, columns, kind)
	}
	s.values, s.unset = make([][]byte, s.markerCount), make([]bool, s.markerCount)
	s.loader, err = db.Prepare(ctx, cql)
	return s, err
}

func (s *expiryStatement) addMarkers(c *column, count int) {
	s.markerIndexes[c] = s.markerCount
	s.markerCount += count
}

func (s *expiryStatement) buildUsing(kind statementKind) string {
	if kind.isPermanent {
		return " USING TTL 0"
	}
	s.expiryIndex = s.markerCount
	s.markerCount++
	return " USING EXPIRY ?"
}

func (s *expiryStatement) buildInsert(tableName string, columns []*column, kind statementKind) string {
	for _, c := range columns {
		s.addMarkers(c, 1)
	}
	return formatInsert(tableName, columns) + s.buildUsing(kind)
}

// buildUpdate returns a statement that adds to multi-cell columns, and assigns the others.
func (s *expiryStatement) buildUpdate(tableName string, columns []*column, kind statementKind) string {
	using := s.buildUsing(kind)
	var assignments []string
	for _, c := range filterColumns(columns, func(c *column) bool { return !c.isKey() }) {
		name, assignmentCount := ast.QuoteName(c.name), len(assignments)
		switch {
		case !c.isMultiCell:
			assignments = append(assignments, name+" = ?")
		case c.typ.Kind != types.KindUDT:
			assignments = append(assignments, name+" = "+name+" + ?")
		default:
			for _, field := range c.typ.FieldNames {
				assignments = append(assignments, name+"."+ast.QuoteName(field)+" = ?")
			}
		}
		s.addMarkers(c, len(assignments)-assignmentCount)
	}
	// An UPDATE of only static columns cannot restrict clustering columns.
	hasRegular := slices.ContainsFunc(columns, func(c *column) bool { return !c.isKey() && c.kind != conn.Static })
	keys := filterColumns(columns, func(c *column) bool { return c.kind == conn.PartitionKey || c.isKey() && hasRegular })
	for _, c := range keys {
		s.addMarkers(c, 1)
	}
	return fmt.Sprintf("UPDATE %s%s SET %s WHERE %s = ?", tableName, using, strings.Join(assignments, ", "), strings.Join(listQuotedNames(keys), " = ? AND "))
}

// reset starts an execution that writes no cell yet.
func (s *expiryStatement) reset(expiresAt int64) {
	clear(s.values)
	for i := range s.unset {
		s.unset[i] = i != s.expiryIndex
	}
	if s.expiryIndex >= 0 {
		s.values[s.expiryIndex] = types.Timestamp.AppendInt(nil, expiresAt*1000)
	}
}

// bind sets a column or one of its fields, if the statement has that column.
func (s *expiryStatement) bind(c *column, fieldIndex int, value []byte) {
	if index, hasColumn := s.markerIndexes[c]; hasColumn {
		s.values[index+fieldIndex], s.unset[index+fieldIndex] = value, false
	}
}
