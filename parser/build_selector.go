package parser

import (
	"github.com/antlr4-go/antlr/v4"

	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/parser/internal/cql"
)

func (b *builder) buildSelectors(ctx cql.ISelectorsContext) []ast.Selector {
	return buildAll(ctx.AllAliasedSelector(), func(ctx cql.IAliasedSelectorContext) ast.Selector {
		return ast.Selector{Expr: b.buildSelector(ctx.Selector()), Alias: b.buildIdentifier(ctx.Name())}
	})
}

func (b *builder) buildSelector(ctx cql.ISelectorContext) ast.Expr {
	return buildArithmetic(b, ctx, (*builder).buildSelectorOperand)
}

func (b *builder) buildSelectorOperand(ctx *cql.SelectorOperandContext) ast.Expr {
	value := b.buildSelections(b.buildSelectorAtom(ctx.SelectorAtom()), ctx.AllSelection())
	for range ctx.GetSigns() {
		value = &ast.Negate{Value: value}
	}
	return value
}

func (b *builder) buildSelections(value ast.Expr, selections []cql.ISelectionContext) ast.Expr {
	for _, ctx := range selections {
		switch {
		case ctx.Name() != nil:
			value = &ast.Field{Value: value, Name: b.buildName(ctx.Name())}
		case ctx.RANGE() != nil:
			value = &ast.Slice{Value: value, From: b.buildTerm(ctx.GetFrom()), To: b.buildTerm(ctx.GetTo())}
		default:
			value = &ast.Element{Value: value, Key: b.buildTerm(ctx.GetFrom())}
		}
	}
	return value
}

func (b *builder) buildSelectorAtom(ctx cql.ISelectorAtomContext) ast.Expr {
	switch ctx := ctx.(type) {
	case *cql.ColumnSelectorContext:
		return &ast.Column{Name: b.buildIdentifier(ctx)}
	case *cql.ValueSelectorContext:
		return b.buildMarkerOrNull(ctx.BindMarker())
	case *cql.CountSelectorContext:
		return &ast.CountRows{}
	case *cql.RowSelectorContext:
		return &ast.CellInfo{Property: buildCellProperty(ctx.GetStart())}
	case *cql.CellSelectorContext:
		of := b.buildSelections(&ast.Column{Name: b.buildName(ctx.Name())}, ctx.AllSelection())
		return &ast.CellInfo{Property: buildCellProperty(ctx.GetStart()), Of: of}
	case *cql.CastSelectorContext:
		return &ast.Cast{Value: b.buildSelector(ctx.Selector()), Type: b.buildNativeType(ctx.NativeType())}
	case *cql.CallSelectorContext:
		return &ast.Call{
			Function: b.buildFunctionName(ctx.FunctionName()),
			Args:     buildAll(ctx.AllSelector(), b.buildSelector),
		}
	case *cql.TypeHintSelectorContext:
		return &ast.Hint{Type: b.buildDataType(ctx.DataType()), Value: b.buildSelectorAtom(ctx.SelectorAtom())}
	case *cql.TupleSelectorContext:
		return &ast.Tuple{Elems: buildAll(ctx.AllSelector(), b.buildSelector)}
	case *cql.ListSelectorContext:
		return &ast.List{Elems: buildAll(ctx.AllSelector(), b.buildSelector)}
	case *cql.BracesSelectorContext:
		return buildSetOrMap(buildAll(ctx.AllSelector(), b.buildSelector), ctx.GetColon() != nil)
	default:
		return b.buildLiteral(ctx.GetStart())
	}
}

func buildCellProperty(keyword antlr.Token) ast.CellProperty {
	switch keyword.GetTokenType() {
	case cql.CqlLexerWRITETIME:
		return ast.WriteTime
	case cql.CqlLexerMAXWRITETIME:
		return ast.MaxWriteTime
	case cql.CqlLexerEXPIRY:
		return ast.Expiry
	}
	return ast.TTL
}
