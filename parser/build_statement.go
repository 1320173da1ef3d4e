package parser

import (
	"github.com/antlr4-go/antlr/v4"

	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/parser/internal/cql"
)

// The features that the grammar accepts and ebb does not support, each with an alternative.
const (
	featureViews           = "materialized views; use an index, or a second table written in the same batch"
	featureUserFunctions   = "user-defined functions; compute the value in the application"
	featureUserAggregates  = "user-defined aggregates; use a native one, or aggregate in the application"
	featureTriggers        = "triggers; make their writes in the same batch"
	featureAccessControl   = "roles, users and permissions; a server takes one password, from --password-file"
	featureMasking         = "data masking; omit the mask, and hide the value in the application"
	featureCompactStorage  = "COMPACT STORAGE; omit the option"
	featureANNSearch       = "ANN search; select a similarity_ function, and rank the rows in the application"
	featureIndexExpression = "custom index expressions; restrict an indexed column instead"
)

func (b *builder) buildStatement(ctx cql.IStatementContext) ast.Statement {
	switch ctx := ctx.GetChild(ctx.GetChildCount() - 1).(type) {
	case *cql.SelectStatementContext:
		return b.buildSelect(ctx)
	case *cql.WriteContext:
		return b.buildWrite(ctx)
	case *cql.BatchContext:
		return b.buildBatch(ctx)
	case *cql.UseContext:
		return &ast.Use{Keyspace: b.buildName(ctx.Name())}
	case *cql.TruncateContext:
		return &ast.Truncate{Table: b.buildQualifiedName(ctx.QualifiedName())}
	case *cql.DescribeContext:
		return b.buildDescribe(ctx)
	case *cql.CompactContext:
		return b.buildCompact(ctx)
	case *cql.PurgeContext:
		return &ast.Purge{Table: b.buildQualifiedName(ctx.QualifiedName()), Where: b.buildWhere(ctx.Where())}
	case *cql.AdvanceContext:
		return &ast.Advance{Duration: b.getTokenText(ctx.GetStop())}
	case *cql.CreateKeyspaceContext:
		return &ast.CreateKeyspace{
			Keyspace:    b.buildName(ctx.Name()),
			IfNotExists: ctx.IfNotExists() != nil,
			Properties:  b.buildProperties(ctx.Properties()),
		}
	case *cql.AlterKeyspaceContext:
		return &ast.AlterKeyspace{
			Keyspace:   b.buildName(ctx.Name()),
			IfExists:   ctx.IfExists() != nil,
			Properties: b.buildProperties(ctx.Properties()),
		}
	case *cql.CreateTableContext:
		return b.buildCreateTable(ctx)
	case *cql.AlterTableContext:
		return b.buildAlterTable(ctx)
	case *cql.CreateTypeContext:
		return &ast.CreateType{
			Type:        b.buildTypeName(ctx.TypeName()),
			IfNotExists: ctx.IfNotExists() != nil,
			Fields:      buildAll(ctx.AllFieldDef(), b.buildFieldDef),
		}
	case *cql.AlterTypeContext:
		return b.buildAlterType(ctx)
	case *cql.CreateIndexContext:
		return b.buildCreateIndex(ctx)
	case *cql.DropContext:
		return b.buildDrop(ctx)
	case *cql.DropUnsupportedContext:
		if ctx.IfExists() != nil && ctx.RoleName() == nil {
			return &ast.DropNothing{}
		}
		return &ast.Unsupported{Feature: getUnsupportedFeature(ctx.GetObjectKind())}
	case interface{ GetObjectKind() antlr.Token }:
		return &ast.Unsupported{Feature: getUnsupportedFeature(ctx.GetObjectKind())}
	}
	return &ast.Unsupported{Feature: featureAccessControl}
}

// getUnsupportedFeature returns the feature for the kind of object in an unsupported CREATE, ALTER or DROP.
func getUnsupportedFeature(object antlr.Token) string {
	switch object.GetTokenType() {
	case cql.CqlLexerVIEW:
		return featureViews
	case cql.CqlLexerFUNCTION:
		return featureUserFunctions
	case cql.CqlLexerAGGREGATE:
		return featureUserAggregates
	case cql.CqlLexerTRIGGER:
		return featureTriggers
	}
	return featureAccessControl
}

func (b *builder) buildCompact(ctx cql.ICompactContext) *ast.Compact {
	if ctx.QualifiedName() == nil {
		return &ast.Compact{}
	}
	name := b.buildQualifiedName(ctx.QualifiedName())
	if name.Keyspace == "" {
		return &ast.Compact{Keyspace: name.Name}
	}
	return &ast.Compact{Keyspace: name.Keyspace, Table: name.Name}
}

var describeKinds = map[int]ast.DescribeKind{
	antlr.TokenInvalidType: ast.DescribeAny,
	cql.CqlLexerCLUSTER:    ast.DescribeCluster,
	cql.CqlLexerSCHEMA:     ast.DescribeSchema,
	cql.CqlLexerKEYSPACES:  ast.DescribeKeyspaces,
	cql.CqlLexerKEYSPACE:   ast.DescribeKeyspace,
	cql.CqlLexerTABLES:     ast.DescribeTables,
	cql.CqlLexerTABLE:      ast.DescribeTable,
	cql.CqlLexerINDEX:      ast.DescribeIndex,
	cql.CqlLexerVIEW:       ast.DescribeView,
	cql.CqlLexerTYPES:      ast.DescribeTypes,
	cql.CqlLexerTYPE:       ast.DescribeType,
	cql.CqlLexerFUNCTIONS:  ast.DescribeFunctions,
	cql.CqlLexerFUNCTION:   ast.DescribeFunction,
	cql.CqlLexerAGGREGATES: ast.DescribeAggregates,
	cql.CqlLexerAGGREGATE:  ast.DescribeAggregate,
}

func (b *builder) buildDescribe(ctx cql.IDescribeContext) *ast.Describe {
	s := &ast.Describe{
		Kind:      describeKinds[getTokenType(ctx.GetObjectKind())],
		Full:      ctx.FULL() != nil,
		Only:      ctx.ONLY() != nil,
		Internals: ctx.INTERNALS() != nil,
	}
	switch {
	case ctx.QualifiedName() != nil:
		s.Name = b.buildQualifiedName(ctx.QualifiedName())
	case ctx.TypeName() != nil:
		s.Name = b.buildTypeName(ctx.TypeName())
	case ctx.FunctionName() != nil:
		s.Name = b.buildFunctionName(ctx.FunctionName())
	default:
		s.Name.Keyspace = b.buildIdentifier(ctx.Name())
	}
	return s
}
