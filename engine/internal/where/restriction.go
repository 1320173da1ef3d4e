package where

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// restrictionKind classifies a restriction by its operator.
type restrictionKind uint8

const (
	eqRestriction       restrictionKind = iota // =, or IN (v) with one term
	inRestriction                              // IN
	rangeRestriction                           // a lower bound, an upper bound or both
	containsRestriction                        // CONTAINS, CONTAINS KEY and m[k] = v
)

// restriction combines all the relations of a clause on one column, on a
// tuple of consecutive clustering columns, or on the token.
type restriction struct {
	kind restrictionKind
	// columns are those of the longest operand. For the token it is one
	// synthetic bigint column.
	columns []*schema.Column
	isTuple bool
	// operands holds the value of =, or the values of IN (...).
	operands []operand
	// listMarker is the bind marker of "IN ?". operands[0] then gives only the type of its elements.
	listMarker   expr.Term
	lower, upper rangeBound
	predicates   []elementPredicate
	// allowsNull is set for an IN that only filters. A null in it matches nothing.
	allowsNull bool
	// slot is the restriction's index in Clause.restrictions and Bound.restrictions.
	slot int
	// analyzer is the index whose options decide which text values are equal, or nil.
	// It is always nil for a key column, and therefore for a tuple.
	analyzer *schema.Index
}

// operand is a value for each of the first columnCount columns of a restriction.
type operand struct {
	columnCount int
	terms       []expr.Term
	// tupleMarker is a bind marker for the whole tuple, which replaces terms.
	tupleMarker expr.Term
	valueType   *types.Type
}

// rangeBound is the lower or upper bound of a range. The zero value is unbounded.
type rangeBound struct {
	operand
	isInclusive bool
}

func (b *rangeBound) isSet() bool { return b.columnCount > 0 }

// elementPredicate is one compiled CONTAINS, CONTAINS KEY or m[k] = v.
type elementPredicate struct {
	// target says which of key and value are set.
	target     schema.Target
	key, value expr.Term
	analyzer   *schema.Index
}

func (r *restriction) firstColumn() *schema.Column { return r.columns[0] }

// endPosition returns the position in the partition or clustering key after the restriction's last column.
func (r *restriction) endPosition() int { return r.columns[len(r.columns)-1].Position + 1 }

func (r *restriction) overlaps(other *restriction) bool {
	return slices.ContainsFunc(r.columns, func(c *schema.Column) bool { return slices.Contains(other.columns, c) })
}

// merge combines other, which shares a column with r, into r.
func (r *restriction) merge(other *restriction) error {
	name := schema.Quote(other.firstColumn().Name)
	switch {
	case r.kind == containsRestriction && other.kind == containsRestriction:
		r.predicates = append(r.predicates, other.predicates...)
		return nil
	case r.kind == containsRestriction || other.kind == containsRestriction:
		return cqlerr.Invalidf("%s is compared both as a whole and by its contents: keep one of the two", name)
	case r.kind != rangeRestriction || other.kind != rangeRestriction:
		return cqlerr.Invalidf("%s is restricted twice: a column with = or IN can have no other restriction", name)
	case r.firstColumn() != other.firstColumn():
		return cqlerr.Invalidf("ranges that share a column must start at the same one, not at %s and %s",
			schema.Quote(r.firstColumn().Name), name)
	}
	// other comes from one relation, so it has exactly one bound.
	switch {
	case other.lower.isSet() && r.lower.isSet():
		return cqlerr.Invalidf("%s has more than one lower bound: keep the tighter one", name)
	case other.lower.isSet():
		r.lower = other.lower
	case r.upper.isSet():
		return cqlerr.Invalidf("%s has more than one upper bound: keep the tighter one", name)
	default:
		r.upper = other.upper
	}
	r.isTuple = r.isTuple || other.isTuple
	if len(other.columns) > len(r.columns) {
		r.columns = other.columns
	}
	return nil
}

func newTupleSizeError(r *restriction, valueCount int) error {
	return cqlerr.Invalidf("(%s) needs a tuple with one value for each column, not with %d", joinColumnNames(r.columns), valueCount)
}

func joinColumnNames(columns []*schema.Column) string {
	quoted := make([]string, len(columns))
	for i, column := range columns {
		quoted[i] = schema.Quote(column.Name)
	}
	return strings.Join(quoted, ", ")
}
