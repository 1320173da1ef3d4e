package expr

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ebbdb/ebb/engine/internal/functions"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser/ast"
)

// operand is an expression whose type may still depend on its receiver.
type operand struct {
	compiler *compiler
	expr     ast.Expr
	// children are the elements, arguments or field values, or the values of a map.
	children []*operand
	// keys are a map's keys. They are analyzed lazily, because in a selection they
	// may be UDT field names.
	keys []*operand

	typeHint *types.Type // set for a type hint
	function string      // set for a call, operator or cast
	// resolved memoizes the overload for each receiver. Without it a chain of
	// operators would take exponential time.
	resolved    map[*types.Type]resolution
	literalType *types.Type // a literal's natural type, once known

	// selected is set for an operand of a selection that is already compiled, bottom-up.
	selected *Selected
}

type resolution struct {
	function *functions.Function
	err      error
}

// resolve chooses a call's overload. The receiver may be nil.
func (o *operand) resolve(receiver *types.Type) (*functions.Function, error) {
	r, ok := o.resolved[receiver]
	if !ok {
		call := functions.Call{Name: o.function, Receiver: receiver, Table: o.compiler.table}
		for _, child := range o.children {
			call.Args = append(call.Args, child)
		}
		r.function, r.err = call.Resolve()
		if o.resolved == nil {
			o.resolved = make(map[*types.Type]resolution)
		}
		o.resolved[receiver] = r
	}
	return r.function, r.err
}

func (o *operand) IsMarker() bool {
	_, ok := o.expr.(*ast.Marker)
	return ok
}

func (o *operand) isLiteral() bool {
	_, ok := o.expr.(*ast.Literal)
	return ok
}

// getTermAssignability returns the assignability of a typed value outside a selection, where
// Cassandra does not assign a frozen value to a non-frozen column.
func getTermAssignability(from, to *types.Type) functions.Assignability {
	if to.IsMultiCell() && !from.IsMultiCell() {
		return functions.NotAssignable
	}
	return functions.GetTypeAssignability(from, to)
}

func (o *operand) GetAssignability(to *types.Type) functions.Assignability {
	switch {
	case o.selected != nil:
		return functions.GetTypeAssignability(o.selected.Type, to)
	case o.typeHint != nil && o.typeHint.IsMultiCell() != to.IsMultiCell():
		return functions.NotAssignable
	case o.typeHint != nil:
		return functions.GetTypeAssignability(o.typeHint, to)
	case o.function != "":
		// A call that does not resolve reports its own error when it is built.
		if f, err := o.resolve(to); err == nil && !functions.IsGeneric(o.function) {
			return getTermAssignability(f.Result, to)
		}
		return functions.WeaklyAssignable
	}
	switch e := o.expr.(type) {
	case *ast.Null, *ast.Marker:
		return functions.WeaklyAssignable
	case *ast.Literal:
		switch {
		case o.NaturalType().Kind == to.Kind:
			return functions.ExactMatch
		case to.Accepts(e.Kind) && (e.Kind != ast.String || to.Kind != types.KindDuration):
			return functions.WeaklyAssignable
		}
		return functions.NotAssignable
	}
	if o.isParenthesized(to) {
		return o.children[0].GetAssignability(to)
	}
	members, err := o.matchElements(o.compiler.newReceiver("", to))
	if err != nil {
		return functions.NotAssignable
	}
	assignability := functions.ExactMatch
	if len(members) == 0 {
		assignability = functions.WeaklyAssignable
	}
	for _, m := range members {
		if m.value != nil {
			assignability = min(assignability, m.value.GetAssignability(m.receiver.Type))
		}
	}
	return assignability
}

// isParenthesized reports whether o is a parenthesized expression (x), rather than a
// tuple of one element. The receiver's type, to, may be nil.
func (o *operand) isParenthesized(to *types.Type) bool {
	if _, ok := o.expr.(*ast.Tuple); !ok || len(o.children) != 1 {
		return false
	}
	if to == nil || to.Kind != types.KindTuple {
		return true
	}
	inner := o.children[0].selected
	return inner != nil && inner.Type.EqualIgnoringFrozen(to)
}

func (o *operand) NaturalType() *types.Type {
	switch {
	case o.selected != nil:
		return o.selected.Type
	case o.typeHint != nil:
		return o.typeHint
	case o.function != "":
		if f, err := o.resolve(nil); err == nil {
			return f.Result
		}
		return nil
	}
	switch e := o.expr.(type) {
	case *ast.Literal:
		if o.literalType == nil {
			o.literalType = inferLiteralType(e)
		}
		return o.literalType
	case *ast.List:
		if o.compiler.source == nil { // it could be a vector
			return nil
		}
	case *ast.Tuple:
		if o.compiler.source == nil && slices.ContainsFunc(o.children, (*operand).isLiteral) {
			return nil
		}
	case *ast.Map:
		if keys, err := o.analyzeMapKeys(); err == nil && o.compiler.source == nil {
			if key, value := findCommonType(keys), findCommonType(o.children); key != nil && value != nil {
				return types.MapOf(key, value)
			}
		}
		return nil
	}
	return o.inferCompositeType((*operand).NaturalType, findCommonType)
}

// inferCompositeType returns the type of a list, set or tuple literal, or nil. It calls field for
// each field of a tuple, and elements for all elements of a list or set.
func (o *operand) inferCompositeType(field func(*operand) *types.Type, elements func([]*operand) *types.Type) *types.Type {
	switch o.expr.(type) {
	case *ast.List:
		if elem := elements(o.children); elem != nil {
			return types.ListOf(elem)
		}
	case *ast.Set:
		if elem := elements(o.children); elem != nil {
			return types.SetOf(elem)
		}
	case *ast.Tuple:
		fields := make([]*types.Type, len(o.children))
		for i, child := range o.children {
			fields[i] = field(child)
		}
		if len(fields) == 1 {
			return fields[0]
		}
		if !slices.Contains(fields, nil) {
			return types.TupleOf(fields...)
		}
	}
	return nil
}

// findCommonType returns the frozen natural type to which all the elements are assignable, or nil.
func findCommonType(elements []*operand) *types.Type {
	var common *types.Type
	for _, element := range elements {
		t := element.NaturalType()
		switch {
		case t == nil:
		case common == nil || functions.GetTypeAssignability(common, t) != functions.NotAssignable:
			common = t.Freeze()
		case functions.GetTypeAssignability(t, common) == functions.NotAssignable:
			return nil
		}
	}
	return common
}

// inferLiteralType returns the narrowest default type that represents a literal exactly.
func inferLiteralType(e *ast.Literal) *types.Type {
	switch e.Kind {
	case ast.String:
		if utf8.RuneCountInString(e.Text) == len(e.Text) {
			return types.Ascii
		}
		return types.Text
	case ast.Integer:
		n, err := strconv.ParseInt(e.Text, 10, 64)
		switch {
		case err != nil:
			return types.Varint
		case n != int64(int32(n)):
			return types.Bigint
		}
		return types.Int
	case ast.Float:
		if roundTripsAsDouble(e.Text) {
			return types.Double
		}
		return types.Decimal
	case ast.Boolean:
		return types.Boolean
	case ast.Duration:
		return types.DurationType
	case ast.UUID:
		return types.UUID
	}
	return types.Blob
}

// roundTripsAsDouble reports whether the number in text keeps its digits when it
// is parsed as a double and formatted again.
func roundTripsAsDouble(text string) bool {
	if strings.HasSuffix(text, "NaN") || strings.HasSuffix(text, "Infinity") {
		return true
	}
	f, err := strconv.ParseFloat(text, 64)
	return err == nil && getSignificantDigits(text) == getSignificantDigits(strconv.FormatFloat(f, 'e', -1, 64))
}

func getSignificantDigits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}
