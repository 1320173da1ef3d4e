package stores

import (
	"cmp"
	"iter"
	"slices"
)

// Table identifies the schema that a store is loaded with.
type Table string

// The tables.
const (
	// RowsTable has the rows of [RowKey].
	RowsTable Table = "rows"
	// MapsTable has maps numbered from 0, each with keys from 0.
	MapsTable Table = "maps"
	// CountersTable has counters numbered from 0, each with its ID as its initial value.
	CountersTable Table = "counters"
	// TaggedTable has rows numbered from 0, with a value and an indexed tag.
	TaggedTable Table = "tagged"
)

// Dataset describes the data that one store is loaded with.
type Dataset struct {
	Table Table
	// Size is the number of rows or, for MapsTable, the total number of map elements.
	Size int
	// ElementsPerMap is the size of each map.
	ElementsPerMap int
}

// Key returns the key of the nth row or element.
func (d Dataset) Key(n int) Key {
	switch d.Table {
	case RowsTable:
		return RowKey(n)
	case MapsTable:
		return Key{int64(n / d.ElementsPerMap), int32(n % d.ElementsPerMap)}
	default:
		return Key{Partition: int64(n)}
	}
}

// TagCount returns the number of distinct tags.
func (d Dataset) TagCount() int64 { return int64(d.Size / RowsPerTag) }

// Tag returns the tag of row id. The IDs of rows with the same tag are TagCount apart.
func (d Dataset) Tag(id int64) int64 { return id % d.TagCount() }

// iterateRows yields the keys in order, each with its row at VersionLoaded.
func (d Dataset) iterateRows() iter.Seq2[Key, *Row] {
	return d.iterateRowsByRank(func(p int64) int64 { return p })
}

// iterateRowsByRank is like iterateRows, but orders the partitions by rank(partition key).
func (d Dataset) iterateRowsByRank(rank func(p int64) int64) iter.Seq2[Key, *Row] {
	partitionSize, columnCount := 1, 1
	switch d.Table {
	case RowsTable:
		partitionSize, columnCount = RowsPerPartition, ColumnCount
	case MapsTable:
		partitionSize = d.ElementsPerMap
	}
	type partition struct {
		rank  int64
		first int
	}
	var partitions []partition
	for first := 0; first < d.Size; first += partitionSize {
		partitions = append(partitions, partition{rank(d.Key(first).Partition), first})
	}
	slices.SortFunc(partitions, func(a, b partition) int { return cmp.Compare(a.rank, b.rank) })
	return func(yield func(Key, *Row) bool) {
		var row Row
		for _, p := range partitions {
			for n := p.first; n < min(p.first+partitionSize, d.Size); n++ {
				k := d.Key(n)
				for i := range columnCount {
					row[i] = GenerateValue(row[i], k, i, VersionLoaded)
				}
				if !yield(k, &row) {
					return
				}
			}
		}
	}
}
