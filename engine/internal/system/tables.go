package system

import (
	"strings"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
)

// tableDefinition is a system table: its columns and the source of its rows.
type tableDefinition struct {
	name, comment                     string
	partitionKey, clustering, regular []*schema.Column
	// listPartitions is nil for a table that is always empty.
	listPartitions func(*State) []partition
}

// columnList is a list of columns, built as newColumns(type, names).add(type, names). Names are separated by spaces.
type columnList []*schema.Column

func newColumns(t *types.Type, names string) columnList { return columnList(nil).add(t, names) }

func (c columnList) add(t *types.Type, names string) columnList {
	for name := range strings.FieldsSeq(names) {
		c = append(c, &schema.Column{Name: name, Type: t})
	}
	return c
}

var (
	text     = types.Text
	textList = types.ListOf(text).Freeze()
	textSet  = types.SetOf(text).Freeze()
	textMap  = types.MapOf(text, text).Freeze()
)

func defineSystemTables() []tableDefinition {
	newPeerColumns := func() columnList {
		return newColumns(text, "data_center rack release_version").add(types.UUID, "host_id schema_version").add(textSet.Unfreeze(), "tokens")
	}
	newEstimateColumns := func() columnList { return newColumns(types.Bigint, "mean_partition_size partitions_count") }
	return []tableDefinition{{
		name: "local", comment: "this node", listPartitions: listLocalPartitions,
		partitionKey: newColumns(text, "key"),
		regular: newPeerColumns().add(text, "bootstrapped cluster_name cql_version native_protocol_version partitioner").
			add(types.Inet, "broadcast_address listen_address rpc_address").
			add(types.Int, "broadcast_port gossip_generation listen_port rpc_port").
			add(types.MapOf(types.UUID, types.Blob), "truncated_at"),
	}, {
		name: "peers", comment: "the other nodes, of which there are none",
		partitionKey: newColumns(types.Inet, "peer"),
		regular:      newPeerColumns().add(types.Inet, "preferred_ip rpc_address"),
	}, {
		name: "peers_v2", comment: "the other nodes, of which there are none",
		partitionKey: newColumns(types.Inet, "peer"),
		clustering:   newColumns(types.Int, "peer_port"),
		regular:      newPeerColumns().add(types.Inet, "native_address preferred_ip").add(types.Int, "native_port preferred_port"),
	}, {
		name: "IndexInfo", comment: "the built indexes; table_name holds their keyspace", listPartitions: newKeyspaceLister(false, buildIndexInfoRows),
		partitionKey: newColumns(text, "table_name"),
		clustering:   newColumns(text, "index_name"),
		regular:      newColumns(types.Blob, "value"),
	}, {
		name: "prepared_statements", comment: "the prepared statements kept across restarts, of which there are none",
		partitionKey: newColumns(types.Blob, "prepared_id"),
		regular:      newColumns(text, "logged_keyspace query_string"),
	}, {
		name: "size_estimates", comment: "always empty; see expiry_stats",
		partitionKey: newColumns(text, "keyspace_name"),
		clustering:   newColumns(text, "table_name range_start range_end"),
		regular:      newEstimateColumns(),
	}, {
		name: "table_estimates", comment: "always empty; see expiry_stats",
		partitionKey: newColumns(text, "keyspace_name"),
		clustering:   newColumns(text, "table_name range_type range_start range_end"),
		regular:      newEstimateColumns(),
	}, {
		name: "expiry_log", comment: "the expired cells of each table WITH expiry_log", listPartitions: listLogPartitions,
		partitionKey: newColumns(text, "keyspace_name table_name"),
		clustering:   newColumns(types.Bigint, "seq"),
		regular:      newColumns(text, "primary_key column_name element value").add(types.Timestamp, "written_at expired_at").add(types.Boolean, "row_expired"),
	}, {
		name: "expiry_stats", comment: "the size of each table, and the progress of its garbage collection", listPartitions: listStatsPartitions,
		partitionKey: newColumns(text, "keyspace_name"),
		clustering:   newColumns(text, "table_name"),
		regular:      newColumns(types.Bigint, "bytes_on_disk cells_reclaimed lag_seconds last_log_seq").add(types.Timestamp, "purged_through"),
	}}
}

func newOptionColumns() columnList {
	return newColumns(text, "additional_write_policy comment memtable read_repair speculative_retry").
		add(types.Boolean, "allow_auto_snapshot cdc incremental_backups").
		add(types.Double, "bloom_filter_fp_chance crc_check_chance dclocal_read_repair_chance read_repair_chance").
		add(types.Int, "default_time_to_live gc_grace_seconds max_index_interval memtable_flush_period_in_ms min_index_interval").
		add(textMap, "caching compaction compression").
		add(types.MapOf(text, types.Blob).Freeze(), "extensions").
		add(types.UUID, "id")
}

func defineColumnsTable(isVirtual bool) tableDefinition {
	return tableDefinition{
		name: "columns", comment: "one row for each column", listPartitions: newTableLister(isVirtual, buildColumnRows),
		clustering: newColumns(text, "table_name column_name"),
		regular:    newColumns(text, "clustering_order kind type").add(types.Blob, "column_name_bytes").add(types.Int, "position"),
	}
}

func defineSchemaTables() []tableDefinition {
	const emptyComment = "always empty"
	return setKeyspacePartitionKey([]tableDefinition{defineColumnsTable(false), {
		name: "keyspaces", comment: "one row for each keyspace", listPartitions: newKeyspaceLister(false, buildKeyspaceRows),
		regular: newColumns(types.Boolean, "durable_writes").add(textMap, "replication"),
	}, {
		name: "tables", comment: "one row for each table", listPartitions: newTableLister(false, buildTableRows),
		clustering: newColumns(text, "table_name"),
		regular:    newOptionColumns().add(textSet, "flags"),
	}, {
		name: "dropped_columns", comment: "one row for each dropped column", listPartitions: newTableLister(false, buildDroppedColumnRows),
		clustering: newColumns(text, "table_name column_name"),
		regular:    newColumns(text, "kind type").add(types.Timestamp, "dropped_time"),
	}, {
		name: "indexes", comment: "one row for each index", listPartitions: newTableLister(false, buildIndexRows),
		clustering: newColumns(text, "table_name index_name"),
		regular:    newColumns(text, "kind").add(textMap, "options"),
	}, {
		name: "types", comment: "one row for each user-defined type", listPartitions: newKeyspaceLister(false, buildTypeRows),
		clustering: newColumns(text, "type_name"),
		regular:    newColumns(textList, "field_names field_types"),
	}, {
		name: "views", comment: emptyComment, clustering: newColumns(text, "view_name"),
		regular: newOptionColumns().add(text, "base_table_name where_clause").add(types.UUID, "base_table_id").add(types.Boolean, "include_all_columns"),
	}, {
		name: "triggers", comment: emptyComment, clustering: newColumns(text, "table_name trigger_name"),
		regular: newColumns(textMap, "options"),
	}, {
		name: "functions", comment: emptyComment, clustering: newColumns(text, "function_name").add(textList, "argument_types"),
		regular: newColumns(text, "body language return_type").add(textList, "argument_names").add(types.Boolean, "called_on_null_input"),
	}, {
		name: "aggregates", comment: emptyComment, clustering: newColumns(text, "aggregate_name").add(textList, "argument_types"),
		regular: newColumns(text, "final_func initcond return_type state_func state_type"),
	}, {
		name: "column_masks", comment: emptyComment, clustering: newColumns(text, "table_name column_name"),
		regular: newColumns(text, "function_keyspace function_name").add(textList, "function_argument_types function_argument_values").
			add(types.ListOf(types.Boolean).Freeze(), "function_argument_nulls"),
	}})
}

func defineVirtualSchemaTables() []tableDefinition {
	return setKeyspacePartitionKey([]tableDefinition{defineColumnsTable(true), {
		name: "keyspaces", comment: "one row for each virtual keyspace", listPartitions: newKeyspaceLister(true, buildKeyspaceRows),
	}, {
		name: "tables", comment: "one row for each virtual table", listPartitions: newTableLister(true, buildTableRows),
		clustering: newColumns(text, "table_name"),
		regular:    newColumns(text, "comment"),
	}})
}

// setKeyspacePartitionKey makes keyspace_name the partition key of each definition.
func setKeyspacePartitionKey(definitions []tableDefinition) []tableDefinition {
	for i := range definitions {
		definitions[i].partitionKey = newColumns(text, "keyspace_name")
	}
	return definitions
}
