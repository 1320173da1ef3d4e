package parser

import (
	"strconv"

	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/parser/internal/cql"
)

func (b *builder) buildProperties(ctx cql.IPropertiesContext) []ast.Property {
	if ctx == nil {
		return nil
	}
	return b.buildDistinctProperties(ctx.AllProperty())
}

func (b *builder) buildDistinctProperties(contexts []cql.IPropertyContext) []ast.Property {
	seen := map[string]bool{}
	return buildAll(contexts, func(ctx cql.IPropertyContext) ast.Property {
		p := b.buildProperty(ctx)
		if seen[p.Name] {
			b.failSyntax(ctx.GetStart(), "option %s is given more than once", formatName(p.Name))
		}
		seen[p.Name] = true
		return p
	})
}

func (b *builder) buildProperty(ctx cql.IPropertyContext) ast.Property {
	p := ast.Property{Name: b.buildName(ctx.Name())}
	texts := buildAll(ctx.AllConstant(), func(ctx cql.IConstantContext) string { return b.buildLiteral(ctx.GetStart()).Text })
	switch {
	case ctx.LBRACE() != nil:
		p.IsMap, p.Map = true, map[string]string{}
		for i := 0; i < len(texts); i += 2 {
			if _, seen := p.Map[texts[i]]; seen {
				b.failSyntax(ctx.Constant(i).GetStart(), "key %s is given more than once", truncateText(ast.QuoteString(texts[i]), maxQuotedLength))
			}
			p.Map[texts[i]] = texts[i+1]
		}
	case ctx.Keyword() != nil:
		p.Value = b.getTokenText(ctx.GetStop())
	default:
		p.Value = texts[0]
	}
	return p
}

func (b *builder) buildCreateTable(ctx cql.ICreateTableContext) *ast.CreateTable {
	s := &ast.CreateTable{Table: b.buildQualifiedName(ctx.QualifiedName()), IfNotExists: ctx.IfNotExists() != nil}
	for _, item := range ctx.AllTableItem() {
		if key := item.PartitionKey(); key != nil {
			s.PrimaryKeys = append(s.PrimaryKeys, ast.PrimaryKey{
				Partition:  buildAll(key.AllName(), b.buildName),
				Clustering: buildAll(item.AllName(), b.buildName),
			})
			continue
		}
		column := b.buildColumnDef(item.ColumnDef())
		if item.PRIMARY() != nil {
			s.PrimaryKeys = append(s.PrimaryKeys, ast.PrimaryKey{Partition: []string{column.Name}})
		}
		b.addColumnTTLs(&column, item.ColumnTTLs())
		s.Columns = append(s.Columns, column)
	}
	var properties []cql.IPropertyContext
	for _, option := range ctx.AllTableOption() {
		if option.STORAGE() != nil {
			b.unsupportedFeature = featureCompactStorage
		}
		if property := option.Property(); property != nil {
			properties = append(properties, property)
		}
		for _, column := range option.AllClusteringOrder() {
			s.Order = append(s.Order, ast.Ordering{Column: b.buildName(column.Name()), Descending: column.DESC() != nil})
		}
	}
	s.Properties = b.buildDistinctProperties(properties)
	return s
}

func (b *builder) buildColumnDef(ctx cql.IColumnDefContext) ast.ColumnDef {
	if ctx.Mask() != nil {
		b.unsupportedFeature = featureMasking
	}
	column := ast.ColumnDef{Name: b.buildName(ctx.Name()), Type: b.buildDataType(ctx.DataType()), Static: ctx.STATIC() != nil}
	b.addColumnTTLs(&column, ctx.ColumnTTLs())
	return column
}

// addColumnTTLs sets those of a column's DEFAULT TTL and MAX TTL that it does not have yet.
func (b *builder) addColumnTTLs(column *ast.ColumnDef, ctx cql.IColumnTTLsContext) {
	if ctx == nil {
		return
	}
	if column.DefaultTTL == nil && ctx.DefaultTTL() != nil {
		column.DefaultTTL = b.buildLiteral(ctx.DefaultTTL().GetStop())
	}
	if column.MaxTTL == nil && ctx.MaxTTL() != nil {
		column.MaxTTL = b.buildLiteral(ctx.MaxTTL().GetStop())
	}
}

func (b *builder) buildAlterTable(ctx cql.IAlterTableContext) *ast.AlterTable {
	s := &ast.AlterTable{Table: b.buildQualifiedName(ctx.QualifiedName()), IfExists: ctx.IfExists() != nil}
	switch ctx := ctx.TableChange().(type) {
	case *cql.AddColumnsContext:
		s.Kind = ast.AlterAdd
		s.IfColumn = ctx.IfNotExists() != nil
		s.Add = buildAll(ctx.AllColumnDef(), b.buildColumnDef)
	case *cql.DropColumnsContext:
		s.Kind = ast.AlterDrop
		s.IfColumn = ctx.IfExists() != nil
		s.Drop = buildAll(ctx.AllName(), b.buildName)
		if ctx.INTEGER() != nil {
			timestamp, err := strconv.ParseInt(b.getTokenText(ctx.GetStop()), 10, 64)
			if err != nil {
				b.failSyntax(ctx.GetStop(), "timestamp %s is out of range for bigint", truncateText(b.getTokenText(ctx.GetStop()), maxQuotedLength))
			}
			s.DropTimestamp = &timestamp
		}
	case *cql.RenameColumnsContext:
		s.Kind = ast.AlterRename
		s.IfColumn = ctx.Renames().IfExists() != nil
		s.Renames = b.buildRenames(ctx.Renames())
	case *cql.SetOptionsContext:
		s.Kind = ast.AlterOptions
		s.Properties = b.buildProperties(ctx.Properties())
	case *cql.AlterColumnTypeContext:
		s.Kind = ast.AlterColumnType
		s.Column = b.buildName(ctx.Name())
	case *cql.AlterColumnContext:
		s.IfColumn = ctx.IfExists() != nil
		s.Column = b.buildName(ctx.Name())
		switch {
		case ctx.DefaultTTL() != nil:
			s.Kind, s.DefaultTTL = ast.AlterSetDefaultTTL, b.buildLiteral(ctx.GetStop())
		case ctx.MaxTTL() != nil:
			s.Kind, s.MaxTTL = ast.AlterSetMaxTTL, b.buildLiteral(ctx.GetStop())
		case ctx.MAX() != nil:
			s.Kind = ast.AlterDropMaxTTL
		case ctx.TTL() != nil:
			s.Kind = ast.AlterDropDefaultTTL
		default:
			b.unsupportedFeature = featureMasking
		}
	case *cql.DropCompactStorageContext:
		b.unsupportedFeature = featureCompactStorage
	}
	return s
}

func (b *builder) buildRenames(ctx cql.IRenamesContext) (renames []ast.Rename) {
	names := buildAll(ctx.AllName(), b.buildName)
	for i := 0; i < len(names); i += 2 {
		renames = append(renames, ast.Rename{From: names[i], To: names[i+1]})
	}
	return renames
}

func (b *builder) buildFieldDef(ctx cql.IFieldDefContext) ast.FieldDef {
	return ast.FieldDef{Name: b.buildName(ctx.Name()), Type: b.buildDataType(ctx.DataType())}
}

func (b *builder) buildAlterType(ctx cql.IAlterTypeContext) *ast.AlterType {
	s := &ast.AlterType{Type: b.buildTypeName(ctx.TypeName()), IfExists: ctx.IfExists() != nil}
	switch {
	case ctx.ADD() != nil:
		s.Kind = ast.AlterAdd
		s.IfField = ctx.IfNotExists() != nil
		s.Field = b.buildFieldDef(ctx.FieldDef())
	case ctx.Renames() != nil:
		s.Kind = ast.AlterRename
		s.IfField = ctx.Renames().IfExists() != nil
		s.Renames = b.buildRenames(ctx.Renames())
	default:
		s.Kind = ast.AlterColumnType
		s.Field = ast.FieldDef{Name: b.buildName(ctx.Name()), Type: b.buildDataType(ctx.DataType())}
	}
	return s
}

func (b *builder) buildCreateIndex(ctx cql.ICreateIndexContext) *ast.CreateIndex {
	s := &ast.CreateIndex{
		Index:       ast.Name{Name: b.buildIdentifier(ctx.Name())},
		Custom:      ctx.CUSTOM() != nil,
		IfNotExists: ctx.IfNotExists() != nil,
		Table:       b.buildQualifiedName(ctx.QualifiedName()),
		Targets:     buildAll(ctx.AllIndexTarget(), b.buildIndexTarget),
		Properties:  b.buildProperties(ctx.Properties()),
	}
	if class := ctx.STRING(); class != nil {
		s.Class = b.buildLiteral(class.GetSymbol()).Text
		s.HasClass = true
	}
	return s
}

func (b *builder) buildIndexTarget(ctx cql.IIndexTargetContext) ast.IndexTarget {
	target := ast.IndexTarget{Column: b.buildColumn(ctx.Column())}
	switch getTokenType(ctx.GetKind()) {
	case cql.CqlLexerVALUES:
		target.Kind = ast.IndexValues
	case cql.CqlLexerKEYS:
		target.Kind = ast.IndexKeys
	case cql.CqlLexerENTRIES:
		target.Kind = ast.IndexEntries
	case cql.CqlLexerFULL:
		target.Kind = ast.IndexFull
	}
	return target
}

func (b *builder) buildDrop(ctx cql.IDropContext) ast.Statement {
	ifExists := ctx.IfExists() != nil
	switch ctx.GetStart().GetTokenType() {
	case cql.CqlLexerKEYSPACE:
		return &ast.DropKeyspace{Keyspace: b.buildName(ctx.Name()), IfExists: ifExists}
	case cql.CqlLexerTABLE:
		return &ast.DropTable{Table: b.buildQualifiedName(ctx.QualifiedName()), IfExists: ifExists}
	case cql.CqlLexerINDEX:
		return &ast.DropIndex{Index: b.buildQualifiedName(ctx.QualifiedName()), IfExists: ifExists}
	}
	return &ast.DropType{Type: b.buildTypeName(ctx.TypeName()), IfExists: ifExists}
}
