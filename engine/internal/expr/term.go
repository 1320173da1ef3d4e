package expr

import (
	"sync"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// Term is a compiled expression. It is immutable.
type Term interface {
	// Eval returns the value, or nil for null. The caller must not modify it, and it may
	// point into env.Scratch. An unset bind marker is an Invalid error, so a caller that
	// allows unset values calls Unset first.
	Eval(env *plan.Env) ([]byte, error)
	// IsUnset reports whether the term is a bind marker that was left unset.
	IsUnset(env *plan.Env) bool
}

// NewConstant returns the term that always has the given value.
func NewConstant(value []byte) Term { return &constant{value: value} }

// getConstantValue returns the value of t if it is a constant.
func getConstantValue(t Term) (value []byte, ok bool) {
	if c, ok := t.(*constant); ok {
		return c.value, true
	}
	return nil, false
}

// getMarkerIndex returns the index of t if it is a bare bind marker.
func getMarkerIndex(t Term) (index int, ok bool) {
	if m, ok := t.(*bindMarker); ok {
		return m.index, true
	}
	return 0, false
}

// alwaysSet is embedded by every term that is not a bind marker.
type alwaysSet struct{}

func (alwaysSet) IsUnset(*plan.Env) bool { return false }

type constant struct {
	alwaysSet
	value []byte
}

func (c *constant) Eval(*plan.Env) ([]byte, error) { return c.value, nil }

type bindMarker struct {
	index int
	name  string
}

func (m *bindMarker) IsUnset(env *plan.Env) bool { return env.IsUnset(m.index) }

func (m *bindMarker) Eval(env *plan.Env) ([]byte, error) {
	if env.IsUnset(m.index) {
		return nil, cqlerr.Invalidf("the bind marker for %s is unset, but needs a value here", m.name)
	}
	return env.Values[m.index], nil
}

// extractedLiteral is a literal whose text each execution supplies in Env.Literals.
type extractedLiteral struct {
	alwaysSet
	slot     int
	kind     ast.LiteralKind
	receiver plan.Column
}

func (l *extractedLiteral) Eval(env *plan.Env) ([]byte, error) {
	out, err := l.receiver.Type.AppendLiteral(GetScratch(env), l.kind, env.Literals[l.slot])
	if err != nil {
		return nil, wrapValueError(l.receiver, err)
	}
	return CommitScratch(env, out), nil
}

// wrapValueError prefixes the error of an invalid value with the receiver's name.
func wrapValueError(receiver plan.Column, err error) error {
	return cqlerr.Invalidf("invalid value for %.64s: %w", receiver.Name, err)
}

const scratchChunkSize = 64 << 10

// GetScratch returns the buffer, never nil, that a term appends its value to. The term must
// evaluate its children first, and pass the extended slice to [CommitScratch].
func GetScratch(env *plan.Env) []byte {
	switch {
	case env.Scratch == nil:
		env.Scratch = make([]byte, 0, 64)
	case len(env.Scratch) >= scratchChunkSize/2:
		// Growing would copy the earlier values, which also keep the old array alive.
		env.Scratch = make([]byte, 0, scratchChunkSize)
	}
	return env.Scratch
}

// CommitScratch commits out, which extends the slice from [GetScratch], so that later terms do not
// overwrite it. It returns the appended value, or nil if out is nil.
func CommitScratch(env *plan.Env, out []byte) []byte {
	if out == nil {
		return nil
	}
	start := len(env.Scratch)
	env.Scratch = out
	return out[start:len(out):len(out)]
}

// compoundTerm computes a value from the values of its children: a function's
// result, or a collection, tuple or UDT value.
type compoundTerm struct {
	alwaysSet
	children []Term
	// combine appends the value to dst, or returns nil for null. It charges the value to env.
	combine func(env *plan.Env, dst []byte, parts [][]byte) ([]byte, error)
}

var childValuesPool = sync.Pool{New: func() any { return new([][]byte) }}

func (c *compoundTerm) Eval(env *plan.Env) ([]byte, error) {
	values := childValuesPool.Get().(*[][]byte)
	defer func() {
		clear(*values)
		*values = (*values)[:0]
		childValuesPool.Put(values)
	}()
	for _, child := range c.children {
		value, err := child.Eval(env)
		if err != nil {
			return nil, err
		}
		*values = append(*values, value)
	}
	out, err := c.combine(env, GetScratch(env), *values)
	if err != nil {
		return nil, err
	}
	return CommitScratch(env, out), nil
}

// foldConstants evaluates c to a constant if every child is a constant of at
// most maxChildSize bytes, and otherwise returns c.
func (c *compoundTerm) foldConstants(maxChildSize int) (Term, error) {
	for _, child := range c.children {
		if value, ok := getConstantValue(child); !ok || len(value) > maxChildSize {
			return c, nil
		}
	}
	value, err := c.Eval(new(plan.Env))
	return NewConstant(value), err
}

// optionalMarker is a bind marker that evaluates to null when it is unset.
type optionalMarker struct {
	alwaysSet
	marker Term
}

func (o *optionalMarker) Eval(env *plan.Env) ([]byte, error) {
	if o.marker.IsUnset(env) {
		return nil, nil
	}
	return o.marker.Eval(env)
}
