package main

import (
	"slices"

	"github.com/ebbdb/ebb/engine/types"
)

// table is a randomly generated schema.
type table struct {
	name                                   string
	partition, clustering, static, regular []*column
	isCounterTable                         bool
	// explicitTimestamps is set if every write has USING TIMESTAMP. Otherwise the servers
	// assign timestamps, as conditional writes require, and write times are not compared.
	explicitTimestamps bool
	// noTTL is set if no write has a TTL.
	noTTL bool
	// selectAllCells is set if every query selects all regular columns. Otherwise an INSERT
	// with a TTL overwrites all of them. One or the other is needed because Cassandra omits a
	// row whose row marker has expired, if its live cells are all older than the row marker
	// and none is selected.
	selectAllCells bool
	hasDefaultTTL  bool
	indexCount     int
	// ddl creates the table and its indexes.
	ddl []string
}

type column struct {
	name string
	*types.Type
	descending bool
	// indexKind is "" (no index), "plain" (a legacy secondary index) or "sai".
	indexKind string
	// commonValues holds the values that most statements use.
	commonValues []value
}

func (t *table) keyColumns() []*column { return slices.Concat(t.partition, t.clustering) }

func (t *table) nonKeyColumns() []*column { return slices.Concat(t.static, t.regular) }

func (t *table) allColumns() []*column { return slices.Concat(t.keyColumns(), t.nonKeyColumns()) }

func (t *table) isRegular(c *column) bool { return slices.Contains(t.regular, c) }

func (t *table) hasIndex(kind string) bool {
	return slices.ContainsFunc(t.allColumns(), func(c *column) bool { return c.indexKind == kind })
}

func columnNames(columns []*column) []string {
	return mapSlice(columns, func(c *column) string { return c.name })
}
