package engine

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// readFirstRecord returns the first record of ks.logged that follows afterSeq.
func readFirstRecord(db *DB, afterSeq int64) (Expired, error) {
	for record, err := range db.Watch(background, "ks.logged", afterSeq) {
		return record, err
	}
	return Expired{}, errors.New("the watch ended without a record")
}

func TestLogCursorSkipsNoRecordOfRecreatedTable(t *testing.T) {
	const createTable = "CREATE TABLE logged (k int PRIMARY KEY, v int)"
	const withLog = " WITH expiry_log = 600"
	for name, recreate := range map[string][]string{
		"table":     {"DROP TABLE logged", createTable + withLog},
		"keyspace":  {"DROP KEYSPACE ks", strings.Split(testSchema, ";")[0], createTable + withLog},
		"twice":     {"DROP TABLE logged", createTable, "DROP TABLE logged", createTable + withLog},
		"log later": {"DROP TABLE logged", createTable, "ALTER TABLE logged" + withLog},
	} {
		t.Run(name, func(t *testing.T) {
			db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, testSchema+createTable+withLog)
			db.exec("UPDATE logged USING TTL 1 SET v = 0 WHERE k IN (1, 2, 3)")
			db.clock.Advance(time.Second)
			expectRows(t, db.DB, "SELECT MAX(seq) FROM system.expiry_log", "3")
			for _, cql := range recreate {
				db.exec(cql)
				db.reopen()
			}
			db.exec("UPDATE logged USING TTL 1 SET v = 0 WHERE k IN (4, 5, 6, 7)")
			db.clock.Advance(time.Second)
			expectRows(t, db.DB, "SELECT MIN(seq), MAX(seq) FROM system.expiry_log", "4 7")
			record, err := readFirstRecord(db.DB, 3)
			if record.Seq != 4 || err != nil {
				t.Errorf("after cursor 3: record %d and error %v, expected record 4", record.Seq, err)
			}
			for _, lostCursor := range []int64{2, 8} {
				_, err := readFirstRecord(db.DB, lostCursor)
				expectErrorIs(t, err, ErrCursorLost)
			}
		})
	}
}

func TestLogCursorSkipsNoRecordAfterDumpAndLoad(t *testing.T) {
	source, clock := openInMemory(t)
	requireNoError(t, source.Exec(background, "CREATE TABLE logged (k int PRIMARY KEY, v int) WITH expiry_log = 600"))
	requireNoError(t, source.Exec(background, "UPDATE logged USING TTL 1 SET v = 0 WHERE k IN (1, 2, 3)"))
	requireNoError(t, source.Exec(background, "UPDATE logged USING TTL 5 SET v = 0 WHERE k = 4"))
	clock.Advance(time.Second)
	expectRows(t, source, "SELECT MAX(seq) FROM system.expiry_log", "3")
	var dump strings.Builder
	requireNoError(t, source.Dump(background, &dump, DumpOptions{}))

	loaded, err := Open("", Options{InMemory: true, Clock: clock})
	requireNoError(t, err)
	defer func() { requireNoError(t, loaded.Close()) }()
	requireNoError(t, loaded.RunScript(background, strings.NewReader(dump.String())))
	clock.Advance(5 * time.Second)
	record, err := readFirstRecord(loaded, 3)
	if record.PrimaryKey != `{"k": 4}` || err != nil {
		t.Errorf("after cursor 3: record %+v and error %v, expected the row 4", record, err)
	}
	_, err = readFirstRecord(loaded, 2)
	expectErrorIs(t, err, ErrCursorLost)
	expectErrorKind(t, loaded.Exec(background, "ALTER TABLE ks.logged WITH expiry_log_after = 9"), Config, "CREATE TABLE only")
}
