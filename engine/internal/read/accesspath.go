package read

import (
	"fmt"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
)

// accessPath is how a query finds its rows. It is chosen at compile time.
type accessPath uint8

const (
	// pointPath reads one row by its whole primary key.
	pointPath accessPath = iota
	// partitionPath reads the named spans of each named partition.
	partitionPath
	// tokenRangePath reads a range of tokens, which may be the whole table.
	tokenRangePath
	// indexPath reads the rows that an index has under one term.
	indexPath
	// indexRangePath reads the rows that an index has under a range of terms. It
	// may start as tokenRangePath: see [computeScanBudget].
	indexRangePath
	// staticIndexPath reads the partitions whose static rows an index finds.
	staticIndexPath
	// expiryPath is tokenRangePath for rows that expire by some time. Once matches
	// prove to be sparse, it seeks to the rows that the expiry index lists.
	expiryPath
)

var accessPathNames = [...]string{
	pointPath: "point read", partitionPath: "partition read", tokenRangePath: "token range scan",
	indexPath: "index lookup", indexRangePath: "index range scan", staticIndexPath: "static index lookup",
	expiryPath: "expiry index scan",
}

func (q *query) chooseAccessPath() accessPath {
	index := q.where.Index()
	usesExpiryIndex, _ := q.where.UsesExpiryIndex()
	switch {
	case q.isPointRead():
		return pointPath
	case usesExpiryIndex && q.stored != nil:
		return expiryPath
	case index == nil && q.where.HasPartitionKey():
		return partitionPath
	case index == nil:
		return tokenRangePath
	case index.Column.Kind == schema.Static:
		return staticIndexPath
	case q.where.IndexBoundCount() > 0:
		return indexRangePath
	}
	return indexPath
}

func (*query) Kind() plan.Kind { return plan.KindSelect }

func (q *query) Resources() []plan.Resource {
	return []plan.Resource{plan.NewTableResource(q.table, plan.ReadData)}
}

func (q *query) Explain() string {
	text := fmt.Sprintf("%s of %s", accessPathNames[q.path], q.table)
	if q.virtual != nil {
		text += " (virtual)"
	}
	if index := q.where.Index(); index != nil && q.path != pointPath {
		text += " using " + schema.Quote(index.Name)
	}
	for _, column := range q.where.FilteredColumns() {
		text += ", filter on " + schema.Quote(column.Name)
	}
	if q.isReversed {
		text += ", reversed"
	}
	if q.mergeColumnCount > 0 {
		text += ", merging partitions"
	}
	if q.combinesRows() {
		text += ", aggregated"
	}
	return text
}
