package selector

import (
	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// selectorPath is a selector followed by any number of steps: .field, [key] and [from..to].
type selectorPath struct {
	// Selected has the name and type of the whole path. Its Term is that of the
	// innermost selector, and is nil if that is a column.
	expr.Selected
	// column is nil unless the innermost selector is a column.
	column *schema.Column
	steps  []*step
}

func (c *compiler) compilePath(e ast.Expr) (*selectorPath, error) {
	var inner ast.Expr
	switch e := e.(type) {
	case *ast.Column:
		column, err := c.table.Column(e.Name)
		if err != nil {
			return nil, err
		}
		return &selectorPath{Selected: expr.Selected{Type: column.Type, Name: column.Name, Monotonic: true}, column: column}, nil
	case *ast.Field:
		inner = e.Value
	case *ast.Element:
		inner = e.Value
	case *ast.Slice:
		inner = e.Value
	default:
		selected, err := c.scope.CompileSelector(stripParentheses(e), c.table, c)
		return &selectorPath{Selected: selected}, err
	}
	p, err := c.compilePath(inner)
	if err != nil {
		return nil, err
	}
	if field, ok := e.(*ast.Field); ok {
		err = p.addFieldStep(field.Name)
	} else {
		err = c.addElementStep(p, e)
	}
	p.Name = expr.TruncateName(p.Name, expr.MaxNameLength)
	p.Monotonic = false
	return p, err
}

func stripParentheses(e ast.Expr) ast.Expr {
	if tuple, ok := e.(*ast.Tuple); ok && len(tuple.Elems) == 1 {
		return stripParentheses(tuple.Elems[0])
	}
	return e
}

func (p *selectorPath) addFieldStep(name string) error {
	if p.Type.Kind != types.KindUDT {
		return cqlerr.Invalidf("%.64s has no fields, because it is of type %s, not of a user-defined type", p.Name, p.Type)
	}
	index := p.Type.FieldIndex(name)
	if index < 0 {
		return expr.NewUnknownFieldError(p.Type, name)
	}
	p.steps = append(p.steps, &step{kind: fieldStep, valueType: p.Type, fieldIndex: index})
	p.Name += "." + name
	p.Type = p.Type.Elems[index]
	return nil
}

// addElementStep extends a path with an [ast.Element] or an [ast.Slice].
func (c *compiler) addElementStep(p *selectorPath, e ast.Expr) error {
	t := p.Type
	if t.Kind != types.KindSet && t.Kind != types.KindMap {
		return cqlerr.Invalidf("only a set or a map has elements to select, and %.64s is of type %s", p.Name, t)
	}
	name := expr.TruncateName(p.Name, expr.MaxReceiverLength)
	receiver := "key(" + name + ")"
	if t.Kind == types.KindSet {
		receiver = "value(" + name + ")"
	}
	compileKey := func(key ast.Expr) (_ expr.Term, text string, _ error) {
		if key == nil {
			return nil, "", nil
		}
		term, err := c.scope.CompileVerbatim(key, c.table, receiver, t.Elems[0])
		return &nonNullKey{Term: term, name: receiver}, expr.FormatTermName(key), err
	}
	s := &step{valueType: t}
	var fromText, toText string
	var err error
	switch e := e.(type) {
	case *ast.Element:
		s.kind = elementStep
		if s.key, fromText, err = compileKey(e.Key); err != nil {
			return err
		}
		p.Name += "[" + fromText + "]"
		p.Type = t.Elems[len(t.Elems)-1]
	case *ast.Slice:
		s.kind = sliceStep
		if s.from, fromText, err = compileKey(e.From); err != nil {
			return err
		}
		if s.to, toText, err = compileKey(e.To); err != nil {
			return err
		}
		p.Name += "[" + fromText + ".." + toText + "]"
	}
	p.steps = append(p.steps, s)
	c.keyedSteps = append(c.keyedSteps, s)
	return nil
}

// nonNullKey is the term for a key in brackets. It rejects null.
type nonNullKey struct {
	expr.Term
	name string
}

func (k *nonNullKey) Eval(env *plan.Env) ([]byte, error) {
	key, err := k.Term.Eval(env)
	if key == nil && err == nil {
		err = cqlerr.Invalidf("%.64s cannot be null in a selection", k.name)
	}
	return key, err
}

// pathTerm is the term that applies steps to the value of base.
type pathTerm struct {
	base  expr.Term
	steps []*step
}

func (*pathTerm) IsUnset(*plan.Env) bool { return false }

func (p *pathTerm) Eval(env *plan.Env) ([]byte, error) {
	value, err := p.base.Eval(env)
	if err != nil {
		return nil, err
	}
	return applySteps(env, value, p.steps)
}
