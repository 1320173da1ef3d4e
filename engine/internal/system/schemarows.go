package system

import (
	"maps"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/schema"
)

func buildKeyspaceRows(keyspace *schema.Keyspace) []rowValues {
	return []rowValues{{"durable_writes": encodeBoolean(keyspace.DurableWrites), "replication": packMap(keyspace.Replication)}}
}

func buildTableRows(table *schema.Table) []rowValues {
	flags := []string{"compound"}
	if table.IsCounter {
		flags = append(flags, "counter")
	}
	row := rowValues{
		"additional_write_policy":     []byte(table.AdditionalWritePolicy),
		"bloom_filter_fp_chance":      encodeDouble(table.BloomFilterFPChance),
		"caching":                     packMap(table.Caching),
		"comment":                     []byte(table.Comment),
		"compaction":                  packMap(table.Compaction),
		"compression":                 packMap(table.Compression),
		"crc_check_chance":            encodeDouble(table.CRCCheckChance),
		"dclocal_read_repair_chance":  encodeDouble(0),
		"default_time_to_live":        encodeInt(int(table.DefaultTTL)),
		"extensions":                  packMap(nil),
		"flags":                       packList(flags),
		"gc_grace_seconds":            encodeInt(int(table.GCGraceSeconds)),
		"id":                          table.UUID[:],
		"max_index_interval":          encodeInt(int(table.MaxIndexInterval)),
		"memtable_flush_period_in_ms": encodeInt(int(table.MemtableFlushPeriod)),
		"min_index_interval":          encodeInt(int(table.MinIndexInterval)),
		"read_repair":                 []byte(table.ReadRepair),
		"read_repair_chance":          encodeDouble(0),
		"speculative_retry":           []byte(table.SpeculativeRetry),
	}
	// Cassandra reports these options as null when they have their default values,
	// and cdc as null unless change data capture is enabled on the node.
	if !table.AllowAutoSnapshot {
		row["allow_auto_snapshot"] = encodeBoolean(false)
	}
	if !table.IncrementalBackups {
		row["incremental_backups"] = encodeBoolean(false)
	}
	if table.Memtable != "default" {
		row["memtable"] = []byte(table.Memtable)
	}
	return []rowValues{row}
}

func buildColumnRows(table *schema.Table) (rows []rowValues) {
	compareNames := func(a, b *schema.Column) int { return strings.Compare(a.Name, b.Name) }
	for _, column := range slices.SortedFunc(slices.Values(table.Columns), compareNames) {
		order := "none"
		if column.Descending {
			order = "desc"
		} else if column.Kind == schema.Clustering {
			order = "asc"
		}
		rows = append(rows, rowValues{
			"column_name": []byte(column.Name), "column_name_bytes": []byte(column.Name), "clustering_order": []byte(order),
			"kind": []byte(column.Kind.String()), "position": encodeInt(column.Position), "type": []byte(column.Type.String()),
		})
	}
	return rows
}

func buildDroppedColumnRows(table *schema.Table) (rows []rowValues) {
	for _, column := range table.Dropped {
		rows = append(rows, rowValues{
			"column_name": []byte(column.Name), "dropped_time": encodeBigint(column.Timestamp / 1000),
			"kind": []byte(column.Kind.String()), "type": []byte(column.Type.String()),
		})
	}
	return rows
}

func buildIndexRows(table *schema.Table) (rows []rowValues) {
	for _, index := range table.Indexes {
		kind, options := "COMPOSITES", map[string]string{"target": index.TargetCQL()}
		if index.SAI {
			kind = "CUSTOM"
			options["class_name"] = index.Class
			maps.Copy(options, index.Options)
		}
		rows = append(rows, rowValues{"index_name": []byte(index.Name), "kind": []byte(kind), "options": packMap(options)})
	}
	return rows
}

func buildIndexInfoRows(keyspace *schema.Keyspace) (rows []rowValues) {
	for name := range keyspace.IndexNames() {
		rows = append(rows, rowValues{"index_name": []byte(name)})
	}
	return rows
}

func buildTypeRows(keyspace *schema.Keyspace) (rows []rowValues) {
	for udt := range keyspace.Types() {
		fieldTypes := make([]string, len(udt.Elems))
		for i, field := range udt.Elems {
			fieldTypes[i] = field.String()
		}
		rows = append(rows, rowValues{"type_name": []byte(udt.Name), "field_names": packList(udt.FieldNames), "field_types": packList(fieldTypes)})
	}
	return rows
}
