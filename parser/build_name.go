package parser

import (
	"strconv"
	"strings"

	"github.com/antlr4-go/antlr/v4"

	"github.com/ebbdb/ebb/internal/cqltext"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/parser/internal/cql"
)

// This file builds names, and the types that are written with them.

// buildIdentifier returns the normalized name of a rule that is a single identifier:
// unquoted if it is quoted, and otherwise in lower case. It returns "" if ctx is nil.
func (b *builder) buildIdentifier(ctx antlr.ParserRuleContext) string {
	if ctx == nil {
		return ""
	}
	text := b.getTokenText(ctx.GetStart())
	if text[0] == '"' {
		return cqltext.Unquote(text)
	}
	return strings.ToLower(text)
}

func (b *builder) buildName(ctx cql.INameContext) string     { return b.buildIdentifier(ctx) }
func (b *builder) buildColumn(ctx cql.IColumnContext) string { return b.buildIdentifier(ctx) }

// formatName quotes and truncates a name for an error message.
func formatName(name string) string { return truncateText(ast.QuoteName(name), maxQuotedLength) }

func (b *builder) buildQualifiedName(ctx cql.IQualifiedNameContext) ast.Name {
	return ast.Name{Keyspace: b.buildIdentifier(ctx.GetKeyspace()), Name: b.buildIdentifier(ctx.GetObject())}
}

func (b *builder) buildFunctionName(ctx cql.IFunctionNameContext) ast.Name {
	return ast.Name{Keyspace: b.buildIdentifier(ctx.Name()), Name: b.buildIdentifier(ctx.BareFunctionName())}
}

func (b *builder) buildTypeName(ctx cql.ITypeNameContext) ast.Name {
	name := ast.Name{Keyspace: b.buildIdentifier(ctx.Name()), Name: b.buildIdentifier(ctx.BareTypeName())}
	token := ctx.GetStop()
	if token.GetTokenType() == cql.CqlLexerNAME {
		switch name.Name {
		case "bitstring", "byte", "complex", "enum", "interval", "macaddr":
			b.failSyntax(token, `%s is not a type, and is reserved: to use it as a type name, quote it as "%[1]s"`, name.Name)
		}
	}
	return name
}

func (b *builder) buildNativeType(ctx cql.INativeTypeContext) *ast.Type {
	return &ast.Type{Kind: ast.NativeType, Name: ast.Name{Name: b.buildIdentifier(ctx)}}
}

func (b *builder) buildDataType(ctx cql.IDataTypeContext) *ast.Type {
	if native := ctx.NativeType(); native != nil {
		return b.buildNativeType(native)
	}
	if name := ctx.TypeName(); name != nil {
		return &ast.Type{Kind: ast.UserType, Name: b.buildTypeName(name)}
	}
	t := &ast.Type{Args: buildAll(ctx.AllDataType(), b.buildDataType)}
	switch ctx.GetStart().GetTokenType() {
	case cql.CqlLexerSTRING:
		t.Kind = ast.CustomType
		t.Name.Name = b.buildLiteral(ctx.GetStart()).Text
	case cql.CqlLexerLIST:
		t.Kind = ast.ListType
	case cql.CqlLexerSET:
		t.Kind = ast.SetType
	case cql.CqlLexerMAP:
		t.Kind = ast.MapType
	case cql.CqlLexerTUPLE:
		t.Kind = ast.TupleType
	case cql.CqlLexerVECTOR:
		token := ctx.INTEGER().GetSymbol()
		dimension, err := strconv.ParseInt(b.getTokenText(token), 10, 32)
		if err != nil {
			b.failSyntax(token, "vector dimension %s is out of range for int", truncateText(b.getTokenText(token), maxQuotedLength))
		}
		t.Kind, t.Dimension = ast.VectorType, int(dimension)
	case cql.CqlLexerFROZEN:
		t.Kind = ast.FrozenType
		inner := t.Args[0]
		if inner.Kind == ast.NativeType || inner.Kind == ast.CustomType {
			b.failSyntax(ctx.GetStart(), "only a collection, tuple or user-defined type can be frozen: write %s by itself",
				truncateText(inner.String(), maxQuotedLength))
		}
	}
	return t
}
