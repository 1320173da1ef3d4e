package write

import (
	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// usingClause is a compiled USING clause. A term is nil if its option is absent.
type usingClause struct {
	ttl, expiry, timestamp expr.Term
	keepTTL                bool
	ttlMode                ast.TTLMode
	// isTTLDuration is set if ttl is a duration, and not an int of seconds.
	isTTLDuration bool
	// hasRowExpiry is set if USING EXPIRY reads the row. expiry is then nil, and [touchClause.rowExpiry] replaces it.
	hasRowExpiry bool
}

// hasTTLOrExpiry reports whether the clause gives a TTL or an expiration time.
func (u *usingClause) hasTTLOrExpiry() bool { return u.ttl != nil || u.expiry != nil || u.hasRowExpiry }

func (u *usingClause) setsExpiration() bool { return u.hasTTLOrExpiry() || u.keepTTL }

// ttlOptionNames is indexed by [ast.TTLMode].
var ttlOptionNames = [...]string{ast.ExactTTL: "TTL", ast.MaxTTL: "MAX TTL", ast.MinTTL: "MIN TTL"}

// compileUsing compiles a USING clause. keyspace and table are for the metadata of its bind markers.
func compileUsing(scope *expr.Scope, keyspace, table string, tree ast.Using) (using usingClause, err error) {
	if tree.TTL != nil && tree.Expiry != nil || tree.KeepTTL && (tree.TTL != nil || tree.Expiry != nil) {
		return using, cqlerr.Invalidf("USING takes only one of TTL, EXPIRY and KEEP TTL")
	}
	compileOption := func(e ast.Expr, name string, t *types.Type) (expr.Term, error) {
		if e == nil {
			return nil, nil
		}
		return scope.Compile(e, plan.Column{Keyspace: keyspace, Table: table, Name: name, Type: t})
	}
	using.keepTTL = tree.KeepTTL
	using.ttlMode = tree.TTLMode
	ttlType := types.Int
	if literal, ok := tree.TTL.(*ast.Literal); ok && literal.Kind == ast.Duration {
		ttlType, using.isTTLDuration = types.DurationType, true
	}
	using.ttl, err = compileOption(tree.TTL, "[ttl]", ttlType)
	if err != nil {
		return using, err
	}
	using.hasRowExpiry = expr.ReadsRow(tree.Expiry)
	if !using.hasRowExpiry {
		using.expiry, err = compileOption(addDurationHints(tree.Expiry), "[expiry]", types.Timestamp)
		if err != nil {
			return using, err
		}
	}
	using.timestamp, err = compileOption(tree.Timestamp, "[timestamp]", types.Bigint)
	return using, err
}

// addDurationHints returns expiry, which may be nil, with a type hint on each bind marker that it adds or
// subtracts. Without one, timestamp + ? is ambiguous, because a timestamp is also assignable to bigint.
func addDurationHints(expiry ast.Expr) ast.Expr {
	sum, ok := expiry.(*ast.Binary)
	if !ok || sum.Op != '+' && sum.Op != '-' {
		return expiry
	}
	hinted := &ast.Binary{Op: sum.Op, Left: addDurationHints(sum.Left), Right: sum.Right}
	if _, isMarker := sum.Right.(*ast.Marker); isMarker {
		hinted.Right = &ast.Hint{Type: &ast.Type{Kind: ast.NativeType, Name: ast.Name{Name: "duration"}}, Value: sum.Right}
	}
	return hinted
}
