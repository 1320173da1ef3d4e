package system

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/schema"
)

// listKeyspacePartitions returns a partition for each keyspace whose Virtual field equals isVirtual.
func listKeyspacePartitions(state *State, isVirtual bool, scanKeyspace func(*schema.Keyspace, scanRequest) rowSeq) []partition {
	var partitions []partition
	for _, keyspace := range state.Schema.Keyspaces() {
		if keyspace.Virtual == isVirtual {
			partitions = append(partitions, partition{
				key:      [][]byte{[]byte(keyspace.Name)},
				scanRows: func(request scanRequest) rowSeq { return scanKeyspace(keyspace, request) },
			})
		}
	}
	return partitions
}

// newKeyspaceLister returns the listPartitions function of a system table whose rows are built per keyspace.
func newKeyspaceLister(isVirtual bool, buildRows func(*schema.Keyspace) []rowValues) func(*State) []partition {
	return func(state *State) []partition {
		return listKeyspacePartitions(state, isVirtual, func(keyspace *schema.Keyspace, request scanRequest) rowSeq {
			return request.iterateRows(buildRows(keyspace))
		})
	}
}

// newTableLister returns the listPartitions function of a system table whose first clustering column is
// table_name. Drivers read one table's rows after each schema change, so only the tables in the span are visited.
func newTableLister(isVirtual bool, buildRows func(*schema.Table) []rowValues) func(*State) []partition {
	return func(state *State) []partition {
		return listKeyspacePartitions(state, isVirtual, func(keyspace *schema.Keyspace, request scanRequest) rowSeq {
			return scanTables(keyspace, request, func(table *schema.Table) ([]rowValues, error) { return buildRows(table), nil })
		})
	}
}

// scanTables yields the rows that buildRows returns for each table of keyspace in the request's span, and sets their table_name.
func scanTables(keyspace *schema.Keyspace, request scanRequest, buildRows func(*schema.Table) ([]rowValues, error)) rowSeq {
	return func(yield func(rowValues, error) bool) {
		var tables []*schema.Table
		for table := range keyspace.TablesFrom(string(request.getLowerBound())) {
			if request.endsBefore([]byte(table.Name)) {
				break
			}
			tables = append(tables, table)
		}
		if request.isReversed {
			slices.Reverse(tables)
		}
		for _, table := range tables {
			rows, err := buildRows(table)
			if err != nil {
				yield(nil, err)
				return
			}
			for row := range request.iterateRows(rows) {
				row["table_name"] = []byte(table.Name)
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}
