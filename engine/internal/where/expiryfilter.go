package where

import (
	"math"
	"slices"
	"time"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// secondRange is the seconds from first to last, both included.
type secondRange struct{ first, last int64 }

var allSeconds = secondRange{math.MinInt64, math.MaxInt64}

func (r secondRange) contains(second int64) bool { return r.first <= second && second <= r.last }

// restrict removes the seconds that do not satisfy a comparison with an operand.
// floor and ceiling are the operand, rounded down and up to whole seconds.
func (r *secondRange) restrict(operator ast.Operator, floor, ceiling int64) {
	switch operator {
	case ast.Less:
		r.last = min(r.last, ceiling-1)
	case ast.LessEq:
		r.last = min(r.last, floor)
	case ast.Greater:
		r.first = max(r.first, floor+1)
	case ast.GreaterEq:
		r.first = max(r.first, ceiling)
	default:
		r.first = max(r.first, ceiling)
		r.last = min(r.last, floor)
	}
}

// boundExpiryFilter is an expiryFilter with its operands evaluated.
type boundExpiryFilter struct {
	*expiryFilter
	// ttls holds the remaining TTLs that match, and expirations the expiration times, in Unix seconds.
	ttls, expirations secondRange
}

func (b *Bound) bindExpiryFilters() error {
	b.expiryFilters = b.expiryFilters[:0]
	for _, filter := range b.clause.expiryFilters {
		bound := boundExpiryFilter{expiryFilter: filter, ttls: allSeconds, expirations: allSeconds}
		for _, comparison := range filter.comparisons {
			if err := bound.addComparison(comparison, b.env); err != nil {
				return err
			}
		}
		b.expiryFilters = append(b.expiryFilters, bound)
	}
	return nil
}

func (f *boundExpiryFilter) addComparison(comparison expiryComparison, env *plan.Env) error {
	value, err := comparison.operand.Eval(env)
	if err != nil {
		return err
	}
	if len(value) == 0 {
		return cqlerr.Invalidf("WHERE cannot compare %s with null", comparison.name)
	}
	if comparison.operandType == types.Timestamp {
		instant := time.UnixMilli(types.Int64(value))
		ceiling := instant.Unix()
		if instant.Nanosecond() > 0 {
			ceiling++
		}
		f.expirations.restrict(comparison.operator, instant.Unix(), ceiling)
		return nil
	}
	ttl, err := decodeTTL(comparison.operandType, value)
	f.ttls.restrict(comparison.operator, ttl, ttl)
	return err
}

// decodeTTL returns the seconds of an int or a duration.
func decodeTTL(valueType *types.Type, value []byte) (int64, error) {
	if valueType == types.Int {
		return types.Int64(value), nil
	}
	duration, err := types.DecodeDuration(value)
	if err != nil {
		return 0, err
	}
	return duration.ToTTLSeconds()
}

// matchExpiryFilters evaluates the filters on static columns if isStatic is set, and otherwise the others.
func (b *Bound) matchExpiryFilters(row *rowcodec.Row, isStatic bool) bool {
	for i := range b.expiryFilters {
		filter := &b.expiryFilters[i]
		if filter.isStatic() == isStatic && !filter.matchRow(row, b.env.Now) {
			return false
		}
	}
	return true
}

func (f *boundExpiryFilter) matchRow(row *rowcodec.Row, now int64) bool {
	if f.column == nil {
		return f.matchExpiration(row.Expiration(), now)
	}
	cells := row.Cells(f.column)
	for i := range cells {
		if f.matchExpiration(cells[i].ExpiresAt, now) {
			return true
		}
	}
	return false
}

// matchExpiration is false without an expiration time, for which TTL() and EXPIRY() are null.
func (f *boundExpiryFilter) matchExpiration(expiresAt, now int64) bool {
	return expiresAt != rowdata.NoExpiration && f.expirations.contains(expiresAt) && f.ttls.contains(expiresAt-now)
}

// ExpiryLimit returns the latest expiration time, in Unix seconds, that a clause with [Clause.UsesExpiryIndex] accepts.
func (b *Bound) ExpiryLimit() int64 {
	filter := &b.expiryFilters[slices.Index(b.clause.expiryFilters, b.clause.expiryLookup)]
	if filter.ttls.last == allSeconds.last {
		return filter.expirations.last
	}
	return min(filter.expirations.last, b.env.Now+filter.ttls.last)
}
