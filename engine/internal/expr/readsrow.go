package expr

import (
	"slices"

	"github.com/ebbdb/ebb/parser/ast"
)

// ReadsRow reports whether e, which may be nil, is a selector and not a term: whether it reads a column, a cell or a row.
func ReadsRow(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.Column, *ast.Field, *ast.Element, *ast.Slice, *ast.CountRows, *ast.CellInfo:
		return true
	case *ast.List:
		return slices.ContainsFunc(e.Elems, ReadsRow)
	case *ast.Set:
		return slices.ContainsFunc(e.Elems, ReadsRow)
	case *ast.Tuple:
		return slices.ContainsFunc(e.Elems, ReadsRow)
	case *ast.Map:
		return slices.ContainsFunc(e.Entries, func(entry ast.Entry) bool { return ReadsRow(entry.Key) || ReadsRow(entry.Value) })
	case *ast.Call:
		return slices.ContainsFunc(e.Args, ReadsRow)
	case *ast.Binary:
		return ReadsRow(e.Left) || ReadsRow(e.Right)
	case *ast.Hint:
		return ReadsRow(e.Value)
	case *ast.Cast:
		return ReadsRow(e.Value)
	case *ast.Negate:
		return ReadsRow(e.Value)
	}
	return false
}
