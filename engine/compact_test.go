package engine

import (
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestCompactErasesValues(t *testing.T) {
	db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, testSchema+`
		CREATE TABLE s (k int, c int, v text, kept text, shared text STATIC, z set<text>, m map<text, text>, PRIMARY KEY (k, c));
		CREATE INDEX ON s (v); CREATE INDEX ON s (z);`)
	secrets := newSentinels(0)
	db.exec(`UPDATE s USING TTL 10 SET v = ?, shared = ?, z = ?, m[?] = ? WHERE k = 1 AND c = 1`,
		secrets.add("an indexed cell"), secrets.add("a static cell"), []string{secrets.add("a set's element")}, secrets.add("a map's key"), secrets.add("a map's value"))
	db.exec(`UPDATE s SET kept = ? WHERE k = 1 AND c = 1`, secrets.add("an overwritten cell"))
	db.exec(`UPDATE s SET v = ? WHERE k = 2 AND c = 1`, secrets.add("a deleted partition"))
	db.exec(`UPDATE s SET v = ? WHERE k = 3 AND c = 1`, secrets.add("a touched cell"))
	db.exec(`COMPACT`)
	db.exec(`UPDATE s SET kept = 'permanent' WHERE k = 1 AND c = 1`)
	db.exec(`DELETE FROM s WHERE k = 2`)
	db.exec(`TOUCH * FROM s USING TTL 10 WHERE k = 3 AND c = 1`)
	db.exec(`INSERT INTO t (k, c, v) VALUES (1, 1, ?) USING TTL 10`, secrets.add("a cell that was never flushed"))
	db.expectStored(secrets)
	db.clock.Advance(10 * time.Second)
	db.exec(`COMPACT`)
	db.expectErased(secrets)
	expectRows(t, db.DB, `SELECT kept FROM s`, "'permanent'")
}

func TestCompactFailsWhileReaderPinsValues(t *testing.T) {
	t.Parallel()
	db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, testSchema+`UPDATE t USING TTL 10 SET v = 'pinned' WHERE k = 1 AND c IN (1, 2); COMPACT;`)
	rows, err := db.Query(background, `SELECT v FROM t`)
	requireNoError(t, err)
	if !rows.Next() {
		t.Fatal(rows.Err())
	}
	db.clock.Advance(10 * time.Second)
	expectErrorIs(t, db.Exec(background, `COMPACT`), ErrPinned)
	if db.findFilesContaining("pinned") == nil {
		t.Error("the value is in no file, even while it is pinned")
	}
	requireNoError(t, rows.Close())
	db.exec(`COMPACT`)
	names := db.findFilesContaining("pinned")
	if names != nil {
		t.Errorf("the value is still in %v", names)
	}
}
