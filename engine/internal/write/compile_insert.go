package write

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

func (c compiler) compileInsert(tree *ast.Insert) error {
	if err := c.compileTableAndUsing(tree.Table, tree.Using); err != nil {
		return err
	}
	switch {
	case c.table.IsCounter:
		return cqlerr.Invalidf("table %s holds counters, which cannot be inserted: use UPDATE ... SET c = c + n", c.table)
	case c.using.keepTTL:
		return cqlerr.Invalidf("USING KEEP TTL is for UPDATE, since it never creates a row")
	case len(tree.Columns) != len(tree.Values):
		return cqlerr.Invalidf("the INSERT names %d columns but gives %d values", len(tree.Columns), len(tree.Values))
	}
	if tree.IfNotExists {
		c.existence = mustNotExist
	}
	if tree.JSON != nil {
		return c.compileInsertJSON(tree)
	}
	c.keyTerms = make([]expr.Term, len(c.table.PrimaryKey()))
	isListed := make([]bool, len(c.table.Columns))
	for i, name := range tree.Columns {
		column, err := c.table.Column(name)
		if err != nil {
			return err
		}
		if isListed[column.Index] {
			return cqlerr.Invalidf("the INSERT names column %s twice", schema.Quote(name))
		}
		isListed[column.Index] = true
		value, err := c.compileTerm(tree.Values[i], name, column.Type)
		if err != nil {
			return err
		}
		if column.IsKey() {
			c.keyTerms[column.Index] = value
		} else {
			c.operations = append(c.operations, operation{kind: opAssign, column: column, value: value})
		}
	}
	partitionKeyLength := len(c.table.PartitionKey)
	listsClustering := slices.Contains(isListed[partitionKeyLength:len(c.keyTerms)], true)
	if c.isStaticOnly() && !listsClustering {
		c.keyTerms = c.keyTerms[:partitionKeyLength]
		c.targetKind = targetStaticRow
	}
	c.writesRowMarker = c.targetKind == targetRow
	var missingNames []string
	for _, column := range c.table.Columns[:len(c.keyTerms)] {
		if !isListed[column.Index] {
			missingNames = append(missingNames, schema.Quote(column.Name))
		}
	}
	if missingNames != nil {
		return cqlerr.Invalidf("INSERT needs the whole primary key: add %s", strings.Join(missingNames, ", "))
	}
	c.scope.SetPartitionKeyMarkers(c.keyTerms[:partitionKeyLength])
	return nil
}

// jsonDocument is the compiled JSON clause of an INSERT.
type jsonDocument struct {
	text expr.Term
	// columns are those outside the primary key, sorted by id.
	columns []*schema.Column
	// defaultUnset is DEFAULT UNSET: a column that the object omits is unchanged, and not set to null.
	defaultUnset bool
}

func (c compiler) compileInsertJSON(tree *ast.Insert) error {
	text, err := c.compileTerm(tree.JSON, "[json]", types.Text)
	if err != nil {
		return err
	}
	columns := slices.Concat(c.table.Statics, c.table.Regular)
	slices.SortFunc(columns, func(a, b *schema.Column) int { return cmp.Compare(a.ID, b.ID) })
	c.document = &jsonDocument{text: text, columns: columns, defaultUnset: tree.DefaultUnset}
	c.writesRowMarker = true
	return nil
}
