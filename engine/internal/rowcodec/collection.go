package rowcodec

import (
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
)

// This file holds the rules for CONTAINS and c[key] that WHERE, IF and selectors share.
// A parameter named elements is the result of [types.Type.Unpack], in which the keys and
// values of a map alternate. Each search fails with env's error if the statement is canceled.

// IsEmptyCollection reports whether a serialized collection is null or has no elements.
func IsEmptyCollection(value []byte) bool {
	const elementCountSize = 4
	return len(value) <= elementCountSize
}

// FindElement returns c[subscript] for a collection of type t, or nil if there is no such element.
// The subscript is an index of a list, an element of a set or a key of a map.
func FindElement(env *plan.Env, t *types.Type, elements [][]byte, subscript []byte) ([]byte, error) {
	if t.Kind == types.KindList {
		index := types.Int64(subscript)
		if index < 0 || index >= int64(len(elements)) {
			return nil, nil
		}
		return elements[index], nil
	}
	index, err := searchEntries(env, t, elements, 0, subscript, nil)
	if index < 0 {
		return nil, err
	}
	return elements[index+len(t.Elems)-1], nil
}

// ContainsPredicate is a test of a collection's contents, with its operands evaluated:
// CONTAINS if only Value is set, CONTAINS KEY if only Key is, and m[Key] = Value if both are.
type ContainsPredicate struct {
	Key, Value []byte
	// Analyzer, if not nil, is the index whose options apply to the stored text before
	// it is compared. The operands have already been through [AnalyzeText].
	Analyzer *schema.Index
}

// GetLookupKey returns the set element or map key of the only cell that can satisfy p in a
// column of type t. It returns nil if the whole collection must be searched.
func (p *ContainsPredicate) GetLookupKey(t *types.Type) []byte {
	switch {
	case !t.IsMultiCell() || p.Analyzer != nil:
		return nil
	case t.Kind == types.KindSet:
		return p.Value
	}
	return p.Key
}

// MatchElements reports whether a collection of type t satisfies p, which
// is CONTAINS or CONTAINS KEY. m[Key] = Value always has a lookup key.
func (p *ContainsPredicate) MatchElements(env *plan.Env, t *types.Type, elements [][]byte) (bool, error) {
	offset, operand := 0, p.Key
	if p.Key == nil {
		offset, operand = len(t.Elems)-1, p.Value
	}
	index, err := searchEntries(env, t, elements, offset, operand, p.Analyzer)
	return index >= 0, err
}

// searchEntries returns the index in elements of the first element that equals operand, or -1.
// For a map, offset is 0 to search the keys and 1 to search the values. Otherwise it is 0.
func searchEntries(env *plan.Env, t *types.Type, elements [][]byte, offset int, operand []byte, analyzer *schema.Index) (int, error) {
	for i := offset; i < len(elements); i += len(t.Elems) {
		if err := env.Err(); err != nil {
			return -1, err
		}
		if t.Elems[offset].Compare(ApplyAnalyzer(analyzer, elements[i]), operand) == 0 {
			return i, nil
		}
	}
	return -1, nil
}
