package where

import (
	"sort"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// boundRestriction is a restriction with its terms evaluated. It implements [sort.Interface] over its tuples.
type boundRestriction struct {
	*restriction
	// The layout of values depends on kind:
	//   - = and IN: tupleCount distinct tuples in clustering order, each with a value for every column;
	//   - a range: the values of the lower bound, and then those of the upper bound;
	//   - CONTAINS: a key and a value for each predicate, either of which may be nil.
	values     [][]byte
	tupleCount int
	// env lets Less detect cancellation.
	env *plan.Env
}

// bind sets r to compiled, with its terms evaluated in env.
func (r *boundRestriction) bind(compiled *restriction, env *plan.Env) error {
	r.restriction = compiled
	r.values = r.values[:0]
	r.tupleCount = 1
	switch r.kind {
	case eqRestriction:
		if err := r.addOperand(&r.operands[0], env); err != nil {
			return err
		}
		r.values[0] = rowcodec.ApplyAnalyzer(r.analyzer, r.values[0])
	case inRestriction:
		return r.bindInList(env)
	case rangeRestriction:
		if err := r.addOperand(&r.lower.operand, env); err != nil {
			return err
		}
		return r.addOperand(&r.upper.operand, env)
	case containsRestriction:
		return r.bindPredicates(env)
	}
	return nil
}

// bindInList evaluates the values of an IN, sorts them and removes duplicates.
func (r *boundRestriction) bindInList(env *plan.Env) error {
	if r.listMarker == nil {
		for i := range r.operands {
			if err := r.addOperand(&r.operands[i], env); err != nil {
				return err
			}
		}
	} else {
		list, err := r.listMarker.Eval(env)
		if err != nil {
			return err
		}
		if list == nil {
			return r.newNullError(0)
		}
		elements, err := types.ListOf(r.operands[0].valueType).Unpack(nil, list)
		if err != nil {
			return err
		}
		for _, element := range elements {
			if err := r.addSerializedOperand(&r.operands[0], element); err != nil {
				return err
			}
		}
	}
	r.tupleCount = len(r.values) / len(r.columns)
	r.env = env
	sort.Sort(r)
	distinctCount := min(r.tupleCount, 1)
	for i := 1; i < r.tupleCount; i++ {
		if r.Less(distinctCount-1, i) {
			copy(r.getTuple(distinctCount), r.getTuple(i))
			distinctCount++
		}
	}
	r.tupleCount = distinctCount
	return env.Err()
}

func (r *boundRestriction) bindPredicates(env *plan.Env) error {
	for _, predicate := range r.predicates {
		for _, term := range [...]expr.Term{predicate.key, predicate.value} {
			var value []byte
			if term != nil {
				var err error
				if value, err = r.evaluateTerm(term, 0, env); err != nil {
					return err
				}
			}
			r.values = append(r.values, rowcodec.ApplyAnalyzer(predicate.analyzer, value))
		}
	}
	return nil
}

func (r *boundRestriction) addOperand(o *operand, env *plan.Env) error {
	if o.tupleMarker != nil {
		serialized, err := r.evaluateTerm(o.tupleMarker, 0, env)
		if err != nil {
			return err
		}
		return r.addSerializedOperand(o, serialized)
	}
	for i, term := range o.terms {
		value, err := r.evaluateTerm(term, i, env)
		if err != nil {
			return err
		}
		r.values = append(r.values, value)
	}
	return nil
}

// addSerializedOperand appends an operand that is one serialized value, unpacking it if it is a tuple.
func (r *boundRestriction) addSerializedOperand(o *operand, serialized []byte) (err error) {
	start := len(r.values)
	if !r.isTuple {
		r.values = append(r.values, serialized)
	} else if r.values, err = o.valueType.Unpack(r.values, serialized); err != nil {
		return err
	}
	valueCount := len(r.values) - start
	if valueCount != o.columnCount {
		return newTupleSizeError(r.restriction, valueCount)
	}
	for i, value := range r.values[start:] {
		if value == nil && !r.allowsNull {
			return r.newNullError(i)
		}
	}
	return nil
}

// evaluateTerm evaluates term for the column at columnIndex, and rejects null unless r.allowsNull.
func (r *boundRestriction) evaluateTerm(term expr.Term, columnIndex int, env *plan.Env) ([]byte, error) {
	value, err := term.Eval(env)
	if value == nil && err == nil && !r.allowsNull {
		err = r.newNullError(columnIndex)
	}
	return value, err
}

func (r *boundRestriction) newNullError(columnIndex int) error {
	return cqlerr.Invalidf("WHERE cannot compare %s with null", schema.Quote(r.columns[columnIndex].Name))
}

func (r *boundRestriction) getTuple(i int) [][]byte {
	return r.values[i*len(r.columns) : (i+1)*len(r.columns)]
}

// getPredicate returns the element predicate with the given index, with its operands.
func (r *boundRestriction) getPredicate(index int) rowcodec.ContainsPredicate {
	return rowcodec.ContainsPredicate{Key: r.values[2*index], Value: r.values[2*index+1], Analyzer: r.predicates[index].analyzer}
}

func (r *boundRestriction) lowerValues() [][]byte { return r.values[:r.lower.columnCount] }

func (r *boundRestriction) upperValues() [][]byte { return r.values[r.lower.columnCount:] }

// compareInClusteringOrder compares two tuples in the order in which the table stores them.
func (r *boundRestriction) compareInClusteringOrder(a, b [][]byte) int {
	for i, column := range r.columns {
		order := column.Type.Compare(a[i], b[i])
		if order != 0 {
			if column.Descending {
				return -order
			}
			return order
		}
	}
	return 0
}

// findTuple returns the index of tuple among the values of an = or IN, and whether it is one of them.
func (r *boundRestriction) findTuple(tuple [][]byte) (int, bool) {
	if r.tupleCount == 1 { // A binary search would compare twice.
		return 0, r.compareInClusteringOrder(tuple, r.getTuple(0)) == 0
	}
	return sort.Find(r.tupleCount, func(i int) int { return r.compareInClusteringOrder(tuple, r.getTuple(i)) })
}

func (r *boundRestriction) Len() int { return r.tupleCount }

// Less treats all tuples as equal once the request is canceled, so that a sort ends quickly.
func (r *boundRestriction) Less(i, j int) bool {
	return r.env.Err() == nil && r.compareInClusteringOrder(r.getTuple(i), r.getTuple(j)) < 0
}

func (r *boundRestriction) Swap(i, j int) {
	a, b := r.getTuple(i), r.getTuple(j)
	for k := range a {
		a[k], b[k] = b[k], a[k]
	}
}
