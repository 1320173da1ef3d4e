package schema

import (
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// A user-defined type may reference another many times, so without these limits a few
// short statements could define a type of exponential size.
const (
	maxTypeDepth = 100
	maxTypeNodes = 100_000
)

// ResolveType resolves the type syntax of a statement in keyspace k. It fails if CQL does
// not allow the type. A nil keyspace has no user-defined types.
func (k *Keyspace) ResolveType(syntax *ast.Type) (*types.Type, error) {
	t, err := k.resolveType(syntax, false)
	if err != nil {
		return nil, err
	}
	return t, CheckTypeSize(t)
}

// CheckTypeSize rejects a type that is too deep or too large once its user-defined types are expanded.
func CheckTypeSize(t *types.Type) error {
	nodeCount := 0
	var isWithinLimits func(t *types.Type, depth int) bool
	isWithinLimits = func(t *types.Type, depth int) bool {
		nodeCount++
		for _, elem := range t.Elems {
			if !isWithinLimits(elem, depth+1) {
				return false
			}
		}
		return nodeCount <= maxTypeNodes && depth <= maxTypeDepth
	}
	if !isWithinLimits(t, 0) {
		return cqlerr.Invalidf("the type exceeds the limit of %d nesting levels or %d component types, with its user-defined types expanded",
			maxTypeDepth, maxTypeNodes)
	}
	return nil
}

func (k *Keyspace) resolveType(syntax *ast.Type, frozen bool) (*types.Type, error) {
	switch syntax.Kind {
	case ast.NativeType:
		return types.Scalar(syntax.Name.Name), nil
	case ast.CustomType:
		return resolveClass(syntax.Name.Name)
	case ast.UserType:
		t, err := k.resolveUserType(syntax.Name)
		if err == nil && frozen {
			t = t.Freeze()
		}
		return t, err
	case ast.FrozenType:
		return k.resolveType(syntax.Args[0], true)
	}

	elems := make([]*types.Type, len(syntax.Args))
	for i, arg := range syntax.Args {
		var err error
		isElemFrozen := frozen && syntax.Kind != ast.VectorType || syntax.Kind == ast.TupleType
		if elems[i], err = k.resolveType(arg, isElemFrozen); err != nil {
			return nil, err
		}
		if elems[i].Kind == types.KindCounter && syntax.Kind != ast.VectorType {
			return nil, cqlerr.Invalidf("a counter cannot be inside another type: %.64s", syntax)
		}
	}
	switch syntax.Kind {
	case ast.TupleType:
		return types.TupleOf(elems...), nil
	case ast.VectorType:
		if syntax.Dimension <= 0 {
			return nil, cqlerr.Invalidf("a vector needs a positive dimension, not %d", syntax.Dimension)
		}
		return types.VectorOf(elems[0], syntax.Dimension), nil
	}
	return resolveCollection(syntax, elems, frozen)
}

func resolveCollection(syntax *ast.Type, elems []*types.Type, frozen bool) (*types.Type, error) {
	for _, elem := range elems {
		if elem.IsMultiCell() {
			return nil, cqlerr.Invalidf("a collection or user-defined type inside a collection must be frozen: write frozen<%.64s>", elem)
		}
	}
	if syntax.Kind != ast.ListType && elems[0].Kind == types.KindDuration {
		return nil, cqlerr.Invalidf("durations have no order, so they cannot be set elements or map keys: %.64s", syntax)
	}
	var t *types.Type
	switch syntax.Kind {
	case ast.ListType:
		t = types.ListOf(elems[0])
	case ast.SetType:
		t = types.SetOf(elems[0])
	default:
		t = types.MapOf(elems[0], elems[1])
	}
	if frozen {
		t = t.Freeze()
	}
	return t, nil
}

func (k *Keyspace) resolveUserType(name ast.Name) (*types.Type, error) {
	if k == nil {
		return nil, cqlerr.Invalidf("unknown type %s", Quote(name.Name))
	}
	if name.Keyspace != "" && name.Keyspace != k.Name {
		return nil, cqlerr.Invalidf("type %s.%s can be used only in its own keyspace, not in %s",
			Quote(name.Keyspace), Quote(name.Name), Quote(k.Name))
	}
	if k.FindType(name.Name) == nil && name.Keyspace == "" {
		if suggestion := suggestNativeType(name.Name); suggestion != "" {
			return nil, cqlerr.Invalidf("unknown type %s%s", Quote(name.Name), suggestion)
		}
	}
	return k.Type(name.Name)
}

// foreignTypeNames maps the type names of SQL and of programming languages to CQL's.
var foreignTypeNames = map[string]string{
	"integer": "int", "long": "bigint", "short": "smallint", "real": "float", "numeric": "decimal", "number": "decimal",
	"string": "text", "char": "text", "bool": "boolean", "datetime": "timestamp", "bytes": "blob", "binary": "blob", "guid": "uuid",
}

// suggestNativeType is [Suggest] among the scalar types.
func suggestNativeType(unknownName string) string {
	var known []string
	for _, t := range types.Scalars {
		known = append(known, t.String())
	}
	return Suggest(cmp.Or(foreignTypeNames[unknownName], unknownName), slices.Values(known))
}

// resolveClass returns the scalar type that Cassandra implements with the given Java class.
func resolveClass(class string) (*types.Type, error) {
	if t := types.ScalarOfClass(class); t != nil {
		return t, nil
	}
	return nil, cqlerr.Syntaxf("the custom type %.80q is not supported: use a CQL type, such as blob", class)
}
