package parser

import (
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/parser/internal/cql"
)

func (b *builder) buildSelect(ctx cql.ISelectStatementContext) *ast.Select {
	return &ast.Select{
		JSON:              ctx.JSON() != nil,
		Distinct:          ctx.DISTINCT() != nil,
		Selectors:         b.buildSelectors(ctx.Selectors()),
		Table:             b.buildQualifiedName(ctx.QualifiedName()),
		Where:             b.buildWhere(ctx.Where()),
		GroupBy:           buildAll(ctx.GetGroups(), b.buildSelector),
		OrderBy:           buildAll(ctx.AllOrdering(), b.buildOrdering),
		PerPartitionLimit: b.buildIntegerValue(ctx.GetPartitionLimit()),
		Limit:             b.buildIntegerValue(ctx.GetLimit()),
		AllowFiltering:    ctx.ALLOW() != nil,
	}
}

func (b *builder) buildOrdering(ctx cql.IOrderingContext) ast.Ordering {
	if ctx.ANN() != nil {
		b.unsupportedFeature = featureANNSearch
	}
	return ast.Ordering{Column: b.buildColumn(ctx.Column()), Descending: ctx.DESC() != nil}
}

func (b *builder) buildIntegerValue(ctx cql.IIntegerValueContext) ast.Expr {
	if ctx == nil {
		return nil
	}
	return b.buildMarkerOrLiteral(ctx.BindMarker(), ctx.INTEGER())
}

func (b *builder) buildWhere(ctx cql.IWhereContext) []ast.Relation {
	if ctx == nil {
		return nil
	}
	return buildAll(ctx.AllRestriction(), func(ctx cql.IRestrictionContext) ast.Relation {
		if ctx.EXPR() != nil {
			b.unsupportedFeature = featureIndexExpression
		}
		return b.buildRelation(ctx.Relation())
	})
}

func (b *builder) buildRelation(ctx cql.IRelationContext) (r ast.Relation) {
	switch ctx := ctx.(type) {
	case *cql.NestedRelationContext:
		return b.buildRelation(ctx.Relation())
	case *cql.ColumnRelationContext:
		r.Columns = []string{b.buildColumn(ctx.Column())}
		switch {
		case ctx.LIKE() != nil:
			r.Op, r.Value = ast.Like, b.buildTerm(ctx.Term())
		case ctx.IS() != nil:
			r.Op = ast.IsNotNull
		default:
			r.Op, r.Value, r.Values = b.buildPredicate(ctx)
		}
	case *cql.ElementRelationContext:
		r.Kind = ast.ElementRelation
		r.Columns = []string{b.buildColumn(ctx.Column())}
		r.Key = b.buildTerm(ctx.GetKey())
		r.Op = buildComparison(ctx.Comparison())
		r.Value = b.buildTerm(ctx.GetValue())
	case *cql.ExpiryRelationContext:
		r.Kind, r.Property, r.Op = ast.ExpiryRelation, buildCellProperty(ctx.GetStart()), ast.IsNotNull
		if ctx.Name() != nil {
			r.Columns = []string{b.buildName(ctx.Name())}
		}
		if ctx.IS() == nil {
			r.Op, r.Value = buildComparison(ctx.Comparison()), b.buildTerm(ctx.Term())
		}
	case *cql.TokenRelationContext:
		r.Kind = ast.TokenRelation
		r.Columns = b.buildColumns(ctx.Columns())
		r.Op = buildComparison(ctx.Comparison())
		r.Value = b.buildTerm(ctx.Term())
	case *cql.TupleRelationContext:
		r.Kind = ast.TupleRelation
		r.Columns = b.buildColumns(ctx.Columns())
		in, value := ctx.InTuples(), ctx.TupleValue()
		switch {
		case in == nil && value.BindMarker() != nil:
			r.Op = buildComparison(ctx.Comparison())
			r.Value = b.buildBindMarker(value.BindMarker())
		case in == nil:
			r.Op = buildComparison(ctx.Comparison())
			r.Value = b.buildTuple(value.Tuple())
		case in.GetListMarker() != nil:
			r.Op = ast.In
			r.Value = b.buildBindMarker(in.GetListMarker())
		default:
			r.Op = ast.In
			r.Values = append(buildAll(in.AllTuple(), b.buildTuple), buildAll(in.AllBindMarker(), b.buildBindMarker)...)
		}
	}
	return r
}

func (b *builder) buildColumns(ctx cql.IColumnsContext) []string {
	return buildAll(ctx.AllColumn(), b.buildColumn)
}

// predicateContext is the operator and right side of a WHERE relation or an IF condition on a column.
type predicateContext interface {
	Comparison() cql.IComparisonContext
	Contains() cql.IContainsContext
	InValues() cql.IInValuesContext
	Term() cql.ITermContext
}

func (b *builder) buildPredicate(ctx predicateContext) (op ast.Operator, value ast.Expr, values []ast.Expr) {
	in, contains := ctx.InValues(), ctx.Contains()
	switch {
	case in != nil && in.BindMarker() != nil:
		return ast.In, b.buildBindMarker(in.BindMarker()), nil
	case in != nil:
		return ast.In, nil, b.takeList(in.Terms())
	case contains == nil:
		op = buildComparison(ctx.Comparison())
	case contains.KEY() != nil:
		op = ast.ContainsKey
	default:
		op = ast.Contains
	}
	return op, b.buildTerm(ctx.Term()), nil
}

func buildComparison(ctx cql.IComparisonContext) ast.Operator {
	switch ctx.GetStart().GetTokenType() {
	case cql.CqlLexerNE:
		return ast.NotEq
	case cql.CqlLexerLT:
		return ast.Less
	case cql.CqlLexerLE:
		return ast.LessEq
	case cql.CqlLexerGT:
		return ast.Greater
	case cql.CqlLexerGE:
		return ast.GreaterEq
	}
	return ast.Eq
}

func (b *builder) buildWrite(ctx cql.IWriteContext) ast.Statement {
	switch ctx := ctx.GetChild(0).(type) {
	case *cql.InsertContext:
		return b.buildInsert(ctx)
	case *cql.UpdateContext:
		s := &ast.Update{
			Table: b.buildQualifiedName(ctx.QualifiedName()),
			Using: b.buildUsing(ctx.Using()),
			Set:   b.buildAssignments(ctx.AllAssignment()),
			Where: b.buildWhere(ctx.Where()),
		}
		s.IfExists, s.If = b.buildConditions(ctx.Conditions())
		s.Returning = b.buildReturning(ctx.Returning())
		return s
	case *cql.DeleteStatementContext:
		s := &ast.Delete{
			Targets: buildAll(ctx.AllTarget(), func(ctx cql.ITargetContext) ast.Target { return b.buildTarget(ctx.Column(), ctx.Subcolumn()) }),
			Table:   b.buildQualifiedName(ctx.QualifiedName()),
			Using:   ast.Using{Timestamp: b.buildIntegerValue(ctx.IntegerValue())},
			Where:   b.buildWhere(ctx.Where()),
		}
		s.IfExists, s.If = b.buildConditions(ctx.Conditions())
		s.Returning = b.buildReturning(ctx.Returning())
		return s
	}
	return b.buildTouch(ctx.Touch())
}

func (b *builder) buildInsert(ctx cql.IInsertContext) *ast.Insert {
	s := &ast.Insert{
		Table:       b.buildQualifiedName(ctx.QualifiedName()),
		IfNotExists: ctx.IfNotExists() != nil,
		Using:       b.buildUsing(ctx.Using()),
	}
	if columns := ctx.Columns(); columns != nil {
		s.Columns = b.buildColumns(columns)
		s.Values = b.takeList(ctx.Terms())
	} else {
		s.JSON = b.buildMarkerOrLiteral(ctx.BindMarker(), ctx.STRING())
		s.DefaultUnset = ctx.UNSET() != nil
	}
	return s
}

func (b *builder) buildTouch(ctx cql.ITouchContext) *ast.Touch {
	s := &ast.Touch{
		Columns:        buildAll(ctx.AllColumn(), b.buildColumn),
		Table:          b.buildQualifiedName(ctx.QualifiedName()),
		AllColumns:     ctx.GetAll() != nil,
		Using:          b.buildUsing(ctx.Using()),
		Where:          b.buildWhere(ctx.Where()),
		AllowFiltering: ctx.ALLOW() != nil,
	}
	s.IfExists, s.If = b.buildConditions(ctx.Conditions())
	s.Returning = b.buildReturning(ctx.Returning())
	return s
}

func (b *builder) buildReturning(ctx cql.IReturningContext) *ast.Returning {
	if ctx == nil {
		return nil
	}
	return &ast.Returning{Selectors: b.buildSelectors(ctx.Selectors())}
}

func (b *builder) buildBatch(ctx cql.IBatchContext) *ast.Batch {
	s := &ast.Batch{Using: b.buildUsing(ctx.Using()), Statements: b.batchStatements}
	switch {
	case ctx.UNLOGGED() != nil:
		s.Kind = ast.UnloggedBatch
	case ctx.COUNTER() != nil:
		s.Kind = ast.CounterBatch
	}
	return s
}

func (b *builder) buildUsing(ctx cql.IUsingContext) (using ast.Using) {
	if ctx == nil {
		return using
	}
	for _, option := range ctx.AllUsingOption() {
		switch option.GetStart().GetTokenType() {
		case cql.CqlLexerTTL:
			b.setTTL(&using, option, ast.ExactTTL)
		case cql.CqlLexerMAX:
			b.setTTL(&using, option, ast.MaxTTL)
		case cql.CqlLexerMIN:
			b.setTTL(&using, option, ast.MinTTL)
		case cql.CqlLexerTIMESTAMP:
			using.Timestamp = b.buildIntegerValue(option.IntegerValue())
		case cql.CqlLexerEXPIRY:
			using.Expiry = b.buildSelector(option.Selector())
		case cql.CqlLexerKEEP:
			using.KeepTTL = true
		}
	}
	return using
}

// setTTL sets the TTL of using. As in Cassandra it overrides an earlier one, but only of the same mode.
func (b *builder) setTTL(using *ast.Using, ctx cql.IUsingOptionContext, mode ast.TTLMode) {
	if using.TTL != nil && using.TTLMode != mode {
		b.failSyntax(ctx.GetStart(), "USING takes only one of TTL, MAX TTL and MIN TTL")
	}
	using.TTLMode = mode
	if ctx.DURATION_LITERAL() != nil {
		using.TTL = b.buildLiteral(ctx.GetStop())
	} else {
		using.TTL = b.buildIntegerValue(ctx.IntegerValue())
	}
}

func (b *builder) buildTarget(column cql.IColumnContext, subcolumn cql.ISubcolumnContext) ast.Target {
	if subcolumn == nil {
		return ast.Target{Column: b.buildColumn(column)}
	}
	return ast.Target{
		Column: b.buildColumn(column),
		Key:    b.buildTerm(subcolumn.Term()),
		Field:  b.buildIdentifier(subcolumn.Name()),
	}
}

func (b *builder) buildConditions(ctx cql.IConditionsContext) (ifExists bool, conditions []ast.Condition) {
	if ctx == nil {
		return false, nil
	}
	return ctx.EXISTS() != nil, buildAll(ctx.AllCondition(), func(ctx cql.IConditionContext) ast.Condition {
		c := ast.Condition{Target: b.buildTarget(ctx.Column(), ctx.Subcolumn())}
		c.Op, c.Value, c.Values = b.buildPredicate(ctx)
		return c
	})
}

// buildAssignments rejects, as Cassandra's parser does, a column that is both replaced
// and changed in any other way, and a field that is set twice.
func (b *builder) buildAssignments(contexts []cql.IAssignmentContext) []ast.Assignment {
	type field struct{ column, name string }
	replaced := map[string]bool{}
	assignedFields := map[field]bool{}
	return buildAll(contexts, func(ctx cql.IAssignmentContext) ast.Assignment {
		a := b.buildAssignment(ctx)
		replaces := a.Op == ast.Assign && a.Key == nil && a.Field == ""
		wasReplaced, seen := replaced[a.Column]
		if seen && (replaces || wasReplaced) || assignedFields[field{a.Column, a.Field}] {
			b.failSyntax(ctx.GetStart(), "column %s is set more than once, in ways that conflict", formatName(a.Column))
		}
		replaced[a.Column] = replaces
		if a.Field != "" {
			assignedFields[field{a.Column, a.Field}] = true
		}
		return a
	})
}

func (b *builder) buildAssignment(ctx cql.IAssignmentContext) ast.Assignment {
	a := ast.Assignment{Target: b.buildTarget(ctx.Column(0), ctx.Subcolumn()), Value: b.buildTerm(ctx.Term())}
	sourceColumn := ctx.GetSourceColumn()
	sign := ctx.GetSign()
	if sourceColumn != nil && b.buildColumn(sourceColumn) != a.Column {
		b.failSyntax(sourceColumn.GetStart(), "a column can be computed only from itself, as in %s = %[1]s + value", formatName(a.Column))
	}
	switch {
	case sign != nil && b.getTokenText(sign)[0] == '-':
		a.Op = ast.Subtract
	case sign != nil:
		a.Op = ast.Add
	case ctx.INTEGER() != nil: // in "c = c -1" the lexer reads -1 as one token
		a.Op, a.Value = ast.Add, b.buildLiteral(ctx.GetStop())
	case sourceColumn != nil:
		a.Op = ast.Prepend
	}
	return a
}
