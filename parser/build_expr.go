package parser

import (
	"slices"

	"github.com/antlr4-go/antlr/v4"

	"github.com/ebbdb/ebb/internal/cqltext"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/parser/internal/cql"
)

func (b *builder) buildLiteral(token antlr.Token) *ast.Literal {
	text := b.getTokenText(token)
	literal := &ast.Literal{Text: text, Offset: token.GetStart()}
	sign := ""
	if text[0] == '-' {
		sign = "-"
	}
	switch token.GetTokenType() {
	case cql.CqlLexerSTRING:
		literal.Text = cqltext.Unquote(text)
	case cql.CqlLexerINTEGER:
		literal.Kind = ast.Integer
	case cql.CqlLexerFLOAT_LITERAL:
		literal.Kind = ast.Float
	case cql.CqlLexerNAN:
		literal.Kind, literal.Text = ast.Float, sign+"NaN"
	case cql.CqlLexerINFINITY:
		literal.Kind, literal.Text = ast.Float, sign+"Infinity"
	case cql.CqlLexerBOOLEAN_LITERAL:
		literal.Kind = ast.Boolean
		literal.Text = normalizeBoolean(text)
	case cql.CqlLexerDURATION_LITERAL:
		literal.Kind = ast.Duration
	case cql.CqlLexerUUID_LITERAL:
		literal.Kind = ast.UUID
	case cql.CqlLexerHEX_LITERAL:
		literal.Kind = ast.Hex
	}
	return literal
}

func (b *builder) buildBindMarker(ctx cql.IBindMarkerContext) ast.Expr {
	index, _ := slices.BinarySearch(b.bindMarkerOffsets, ctx.GetStart().GetStart())
	return &ast.Marker{Index: index, Name: b.buildIdentifier(ctx.Name())}
}

// buildMarkerOrLiteral builds a rule that is either a bind marker or a constant.
func (b *builder) buildMarkerOrLiteral(marker cql.IBindMarkerContext, constant antlr.TerminalNode) ast.Expr {
	if marker != nil {
		return b.buildBindMarker(marker)
	}
	return b.buildLiteral(constant.GetSymbol())
}

func (b *builder) buildMarkerOrNull(marker cql.IBindMarkerContext) ast.Expr {
	if marker != nil {
		return b.buildBindMarker(marker)
	}
	return &ast.Null{}
}

// buildArithmetic builds a rule whose children are operands with operators between
// them. All operators are left-associative, and + and - have the lower precedence.
func buildArithmetic[C any](b *builder, ctx antlr.ParserRuleContext, buildOperand func(*builder, C) ast.Expr) ast.Expr {
	var sum *ast.Binary // its right operand is not set yet: that is product
	product := buildOperand(b, ctx.GetChild(0).(C))
	finishSum := func() ast.Expr {
		if sum == nil {
			return product
		}
		sum.Right = product
		return sum
	}
	for i := 1; i < ctx.GetChildCount(); i += 2 {
		op := b.text[ctx.GetChild(i).(*cql.OperatorContext).GetStart().GetStart()]
		next := buildOperand(b, ctx.GetChild(i+1).(C))
		if op == '+' || op == '-' {
			sum = &ast.Binary{Op: op, Left: finishSum()}
			product = next
		} else {
			product = &ast.Binary{Op: op, Left: product, Right: next}
		}
	}
	return finishSum()
}

// buildTerm returns nil if ctx is nil.
func (b *builder) buildTerm(ctx cql.ITermContext) ast.Expr {
	if ctx == nil {
		return nil
	}
	return buildArithmetic(b, ctx, (*builder).buildOperand)
}

func (b *builder) buildOperand(ctx *cql.OperandContext) ast.Expr {
	if ctx.GetChildCount() > 1 {
		return &ast.Negate{Value: b.buildAtom(ctx.Atom())}
	}
	return b.buildAtom(ctx.Atom())
}

func (b *builder) buildAtom(ctx cql.IAtomContext) ast.Expr {
	switch ctx := ctx.(type) {
	case *cql.ValueTermContext:
		return b.buildMarkerOrNull(ctx.BindMarker())
	case *cql.ListTermContext:
		return &ast.List{Elems: b.takeList(ctx.Terms())}
	case *cql.UdtTermContext:
		terms := ctx.AllTerm()
		value := &ast.UserValue{}
		for i, name := range ctx.AllName() {
			value.Fields = append(value.Fields, ast.FieldValue{Name: b.buildName(name), Value: b.buildTerm(terms[i])})
		}
		return value
	case *cql.BracesTermContext:
		entries := ctx.Entries()
		return buildSetOrMap(b.takeList(entries), entries != nil && entries.GetColon() != nil)
	case *cql.TypeHintTermContext:
		return &ast.Hint{Type: b.buildDataType(ctx.DataType()), Value: b.buildAtom(ctx.Atom())}
	case *cql.TupleTermContext:
		return b.buildTuple(ctx.Tuple())
	case *cql.CastTermContext:
		return &ast.Cast{Value: b.buildAtom(ctx.Atom()), Type: b.buildNativeType(ctx.NativeType())}
	case *cql.CallTermContext:
		return &ast.Call{Function: b.buildFunctionName(ctx.FunctionName()), Args: b.takeList(ctx.Terms())}
	default:
		return b.buildLiteral(ctx.GetStart())
	}
}

func (b *builder) buildTuple(ctx cql.ITupleContext) ast.Expr {
	return &ast.Tuple{Elems: b.takeList(ctx.Terms())}
}

// buildSetOrMap builds a literal in braces. If isMap is set, items alternate between keys and values.
func buildSetOrMap(items []ast.Expr, isMap bool) ast.Expr {
	if !isMap {
		return &ast.Set{Elems: items}
	}
	entries := make([]ast.Entry, len(items)/2)
	for i := range entries {
		entries[i] = ast.Entry{Key: items[2*i], Value: items[2*i+1]}
	}
	return &ast.Map{Entries: entries}
}
