package write

import (
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// existenceCondition says whether a statement has IF EXISTS or IF NOT EXISTS.
type existenceCondition uint8

const (
	noExistenceCondition existenceCondition = iota
	mustExist
	mustNotExist
)

// condition is one compiled column condition of an IF clause.
type condition struct {
	column *schema.Column
	// element is the element or field that is compared, or nil for the whole column.
	element *elementRef
	op      ast.Operator
	// operands holds the right operand, or any number of them for IN (...).
	operands []expr.Term
	// listMarker is the bind marker of "IN ?", which replaces operands.
	listMarker  expr.Term
	operandType *types.Type
}

func (c *condition) isInequality() bool { return c.op >= ast.Less && c.op <= ast.GreaterEq }

func (c *condition) isContains() bool { return c.op == ast.Contains || c.op == ast.ContainsKey }

func (c compiler) compileIf(ifExists bool, trees []ast.Condition) error {
	if ifExists {
		c.existence = mustExist
	}
	for _, tree := range trees {
		compiled, err := c.compileCondition(tree)
		if err != nil {
			return err
		}
		c.conditions = append(c.conditions, compiled)
	}
	// Descending order of kind puts regular columns before static ones.
	slices.SortStableFunc(c.conditions, func(a, b condition) int { return cmp.Compare(b.column.Kind, a.column.Kind) })
	return nil
}

func (c compiler) compileCondition(tree ast.Condition) (condition, error) {
	column, err := c.resolveNonKeyColumn(tree.Column, "tested by IF")
	if err != nil {
		return condition{}, err
	}
	t := column.Type
	compiled := condition{column: column, op: tree.Op, operandType: t}
	operandName := column.Name
	switch {
	case tree.Key != nil && t.Kind == types.KindSet:
		return condition{}, cqlerr.Invalidf("%[1]s is a set, whose elements have no values: write IF %[1]s CONTAINS ...", schema.Quote(column.Name))
	case tree.Key != nil || tree.Field != "":
		element, err := c.compileElementRef(column, tree.Target)
		if err != nil {
			return condition{}, err
		}
		compiled.element = &element
		compiled.operandType = element.valueType
		operandName = element.valueName
	case tree.Op == ast.Contains && t.IsCollection():
		compiled.operandType = t.Elems[len(t.Elems)-1]
		operandName = "value(" + column.Name + ")"
	case tree.Op == ast.ContainsKey && t.Kind == types.KindMap:
		compiled.operandType = t.Elems[0]
		operandName = "key(" + column.Name + ")"
	case compiled.isContains():
		return condition{}, cqlerr.Invalidf("%s does not apply to %s, which is of type %s", tree.Op, schema.Quote(column.Name), t)
	}
	if compiled.isInequality() && compiled.operandType.ContainsDuration() {
		return condition{}, cqlerr.Invalidf("durations have no order, so %s cannot be compared with %s", schema.Quote(column.Name), tree.Op)
	}
	operands := tree.Values
	if tree.Op != ast.In {
		operands = []ast.Expr{tree.Value}
	} else if tree.Value != nil {
		compiled.listMarker, err = c.compileTerm(tree.Value, "in("+operandName+")", types.ListOf(compiled.operandType))
		return compiled, err
	}
	for _, e := range operands {
		operand, err := c.compileTerm(e, operandName, compiled.operandType)
		if err != nil {
			return condition{}, err
		}
		compiled.operands = append(compiled.operands, operand)
	}
	return compiled, nil
}
