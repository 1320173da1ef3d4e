package system

import (
	"errors"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// listStatsPartitions lists the partitions of system.expiry_stats.
func listStatsPartitions(state *State) []partition {
	return listKeyspacePartitions(state, false, func(keyspace *schema.Keyspace, request scanRequest) rowSeq {
		return scanTables(keyspace, request, func(table *schema.Table) ([]rowValues, error) {
			if table.IsSystem() {
				return nil, nil
			}
			stats, err := state.GetStorageTable(table).Stats()
			if errors.Is(err, rowdata.ErrTableDropped) {
				return nil, nil
			}
			return []rowValues{{
				"bytes_on_disk":   encodeBigint(stats.DiskBytes),
				"cells_reclaimed": encodeBigint(stats.CollectedCells),
				"lag_seconds":     encodeBigint(stats.LagSeconds),
				"purged_through":  encodeBigint(stats.PurgedThrough * 1000),
				"last_log_seq":    encodeBigint(state.GetStorageTable(table).GetLastLogSeq()),
			}}, err
		})
	})
}
