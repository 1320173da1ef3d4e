package rowscan

import (
	"database/sql"
	"reflect"
	"slices"
	"time"

	"github.com/ebbdb/ebb/engine/internal/govalue"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser/ast"
)

// containsTTL reports whether e is a TTL(), or is computed from one.
func containsTTL(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.CellInfo:
		return e.Property == ast.TTL
	case *ast.Call:
		return slices.ContainsFunc(e.Args, containsTTL)
	case *ast.Tuple:
		return slices.ContainsFunc(e.Elems, containsTTL)
	case *ast.List:
		return slices.ContainsFunc(e.Elems, containsTTL)
	case *ast.Binary:
		return containsTTL(e.Left) || containsTTL(e.Right)
	case *ast.Cast:
		return containsTTL(e.Value)
	case *ast.Hint:
		return containsTTL(e.Value)
	case *ast.Negate:
		return containsTTL(e.Value)
	}
	return false
}

// scanTTL scans the value of a selector that is a TTL(), or is computed from one.
func scanTTL(selector ast.Expr, t *types.Type, value []byte, destination any) error {
	switch destination.(type) {
	case *time.Duration, **time.Duration, *sql.Null[time.Duration]:
		// A TTL reads back as it was bound. The result of a function has no known unit.
		if _, isPlainTTL := selector.(*ast.CellInfo); isPlainTTL && t.Kind == types.KindInt {
			if value != nil {
				value = types.Duration{Nanoseconds: types.Int64(value) * int64(time.Second)}.Append(nil)
			}
			return types.DurationType.Scan(value, destination)
		}
	}
	if err := govalue.CheckTTLDestination(reflect.TypeOf(destination)); err != nil {
		return err
	}
	return t.Scan(value, destination)
}
