package engine

import (
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/engine/internal/system"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// logPurgedRecords adds a record with an empty payload to the log of table t for each key.
func (db *testDB) logPurgedRecords(keys ...int) {
	table, err := db.executor.Planner.Catalog.Snapshot().Table("ks", "t")
	requireNoError(db.t, err)
	logSchema := system.NewLogSchema(table)
	logSchema.AppendPayload = func(dst []byte, _ rowdata.Key, _ []byte, _ *rowdata.Cell) []byte { return dst }
	logSchema.MarkRowExpired = nil
	tableSchema := rowdata.TableSchema{Columns: []uint32{table.FindColumn("n").ID, table.FindColumn("v").ID}, ExpiryLog: logSchema}
	db.exec("COMPACT")
	requireNoError(db.t, db.executor.Store.UpdateSchema(background, storage.SchemaUpdate{Define: map[uint32]rowdata.TableSchema{table.ID: tableSchema}}))
	db.expireCells(keys...)
	db.exec("COMPACT")
	db.reopen()
}

func TestWatchSkipsPurgedRecords(t *testing.T) {
	db := newExpiryLogDB(t, vfs.NewMem())
	db.expireCells(1)
	db.logPurgedRecords(2, 3)
	expectRows(t, db.DB, "SELECT seq, primary_key, written_at, expired_at, row_expired FROM system.expiry_log WHERE keyspace_name = 'ks' AND table_name = 't' AND seq > 1",
		"2 null null null null; 3 null null null null")
	fromStart, fromPurged := startWatcher(background, t, db.DB, 0), startWatcher(background, t, db.DB, 2)
	fromStart.expectRecord(1)
	db.expireCells(4)
	fromStart.expectRecord(4)
	fromPurged.expectRecord(4)
}
