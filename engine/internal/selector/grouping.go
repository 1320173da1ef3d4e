package selector

import (
	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// Grouping is a compiled function call in GROUP BY, such as floor(at, 1h).
type Grouping struct {
	// Column is the one column that the function reads.
	Column *schema.Column

	selection *Selection
}

// CompileGrouping compiles a GROUP BY entry that is not a plain column. It rejects
// a function that is not monotonic. The caller checks the position of Column in the primary key.
func CompileGrouping(scope *expr.Scope, table *schema.Table, e ast.Expr) (*Grouping, error) {
	c := newCompiler(scope, table)
	selected, err := scope.CompileSelector(e, table, c)
	if err != nil {
		return nil, err
	}
	innermost := e
	for {
		call, ok := innermost.(*ast.Call)
		if !ok || len(call.Args) == 0 {
			break
		}
		innermost = call.Args[0]
	}
	_, isColumn := innermost.(*ast.Column)
	if !isColumn || !selected.Monotonic || len(c.inputs) != 1 {
		return nil, cqlerr.Invalidf(
			"cannot group by %.64s: GROUP BY takes a column, or a monotonic function of one, such as floor", e)
	}
	c.terms = []expr.Term{selected.Term}
	return &Grouping{Column: c.ReadColumns[0], selection: c.Selection}, nil
}

// AppendKey appends the function's result for a value of Column. Consecutive rows
// belong to one group if these bytes are equal.
func (g *Grouping) AppendKey(dst []byte, env *plan.Env, value []byte) ([]byte, error) {
	p := g.selection.NewProjector(env)
	defer p.Close()
	p.beginRow()
	p.env.Values[g.selection.inputs[0].slot] = value
	result, err := p.evaluateSelectors()
	if err != nil {
		return nil, err
	}
	return types.AppendElement(dst, result[0]), nil
}
