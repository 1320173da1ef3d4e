package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ebbdb/ebb/engine/internal/exec"
	"github.com/ebbdb/ebb/storage"
)

// TableStats describes a table's use of the disk and the progress of garbage collection.
type TableStats struct {
	Keyspace, Table string
	// BytesOnDisk estimates the table's share of the SSTables and of the WAL.
	BytesOnDisk int64
	// CellsReclaimed counts the cells that were removed because they expired or were deleted.
	CellsReclaimed int64
	// Lag is how long the oldest data that is due has been waiting for garbage collection.
	Lag time.Duration
	// PurgedThrough is the time up to which erasure is complete: no file of the store holds
	// a value that expired, or was deleted or overwritten, before it.
	PurgedThrough time.Time
}

// Stats returns the statistics of every table, ordered by keyspace and name.
func (db *DB) Stats(ctx context.Context) ([]TableStats, error) {
	rows, err := db.Query(ctx, "SELECT keyspace_name, table_name, bytes_on_disk, cells_reclaimed, lag_seconds, purged_through FROM system.expiry_stats")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var tables []TableStats
	for rows.Next() {
		var stats TableStats
		var lagSeconds int64
		if err := rows.Scan(&stats.Keyspace, &stats.Table, &stats.BytesOnDisk, &stats.CellsReclaimed, &lagSeconds, &stats.PurgedThrough); err != nil {
			return nil, err
		}
		stats.Lag = time.Duration(lagSeconds) * time.Second
		tables = append(tables, stats)
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	// Keyspaces are partitions, and so come in token order.
	slices.SortStableFunc(tables, func(a, b TableStats) int { return strings.Compare(a.Keyspace, b.Keyspace) })
	return tables, nil
}

// Backup copies one snapshot of the store into a directory that is missing or empty,
// and outside the store's. The copy opens as a store. Writes may continue meanwhile.
func (db *DB) Backup(ctx context.Context, dir string) error {
	return db.session.executePlan(ctx, db.executor.Planner.NewBackup(dir), new(exec.Result))
}

// Check reads the whole store and verifies its checksums, encodings and indexes. Corruption
// is an [Error] of kind [Damaged]. Writes may continue meanwhile; schema changes wait.
func (db *DB) Check(ctx context.Context) error {
	return db.session.executePlan(ctx, db.executor.Planner.NewCheck(), new(exec.Result))
}

// ResetClock repairs a closed store that once ran under a clock that was ahead, and so
// fails with [ErrClockBehind]. It deletes what has expired by the store's time, so that
// nothing comes back, and then sets that time to the clock's. Cells that were written
// under the wrong clock keep their remaining TTL, and later writes supersede them.
func ResetClock(dir string, options Options) error {
	options.MustExist = true
	db, err := open(dir, options, storage.Options{AcceptClockSkew: true})
	if err != nil {
		return err
	}
	err = db.session.executePlan(context.Background(), db.executor.Planner.NewClockReset(), new(exec.Result))
	return errors.Join(err, db.Close())
}
