package engine

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

const erasureSchema = `
	CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
	CREATE TABLE s (k text, c int, v text, kept text, shared text STATIC, z set<text>, m map<text, text>, PRIMARY KEY (k, c))
		WITH purge_within_seconds = 10;`

func newErasureDB(t *testing.T, fs vfs.FS, statements string) *testDB {
	return newTestDB(t, fs, Options{Keyspace: "ks"}, erasureSchema+statements)
}

// runFor lets time pass for the store and its workers, in a synctest bubble.
func (db *testDB) runFor(seconds int) {
	for range 4 * seconds {
		db.clock.Advance(time.Second / 4)
		time.Sleep(time.Second / 4)
		synctest.Wait()
	}
}

// insertFiller adds about megabytes of permanent rows to the table s, which then fill several SSTables.
func (db *testDB) insertFiller(texts *sentinels, megabytes int) (rowCount int) {
	const rowsPerMegabyte = 250
	for range megabytes {
		var batch Batch
		for range rowsPerMegabyte {
			batch.Add(`INSERT INTO s (k, c, kept) VALUES (?, 0, ?)`, texts.newText(16), texts.newText(4000))
		}
		requireNoError(db.t, db.ExecBatch(background, &batch))
	}
	return megabytes * rowsPerMegabyte
}

func (db *testDB) getStats(table string) TableStats {
	tables, err := db.Stats(background)
	requireNoError(db.t, err)
	for _, stats := range tables {
		if stats.Table == table {
			return stats
		}
	}
	db.t.Fatalf("table %s has no statistics", table)
	return TableStats{}
}

// erasureCases each store a value, which is every ? of write, and then make it obsolete.
var erasureCases = map[string]struct{ write, remove string }{
	"expired cell":        {`UPDATE s USING TTL 20 SET v = ? WHERE k = 'a' AND c = 1`, ``},
	"expired elements":    {`UPDATE s USING TTL 20 SET z = z + {?}, m[?] = ? WHERE k = 'a' AND c = 1`, ``},
	"touched cell":        {`UPDATE s SET v = ? WHERE k = 'a' AND c = 1`, `TOUCH v FROM s USING TTL 20 WHERE k = 'a' AND c = 1`},
	"overwritten cell":    {`UPDATE s SET v = ?, shared = ? WHERE k = 'a' AND c = 1`, `UPDATE s SET v = '', shared = '' WHERE k = 'a' AND c = 1`},
	"replaced collection": {`UPDATE s SET z = {?} WHERE k = 'a' AND c = 1`, `UPDATE s SET z = {'other'} WHERE k = 'a' AND c = 1`},
	"deleted cell":        {`UPDATE s SET v = ?, kept = '' WHERE k = 'a' AND c = 1`, `DELETE v FROM s WHERE k = 'a' AND c = 1`},
	"deleted row":         {`UPDATE s SET v = ?, z = {?} WHERE k = 'a' AND c = 1`, `DELETE FROM s WHERE k = 'a' AND c = 1`},
	"deleted range":       {`UPDATE s SET v = ?, z = {?} WHERE k = 'a' AND c = 1`, `DELETE FROM s WHERE k = 'a' AND c > 0`},
	"deleted partition":   {`UPDATE s SET v = ?, shared = ? WHERE k = 'a' AND c = 1`, `DELETE FROM s WHERE k = 'a'`},
	"dropped column":      {`UPDATE s SET m[?] = ?, kept = '' WHERE k = 'a' AND c = 1`, `ALTER TABLE s DROP m`},
	"truncated table":     {`UPDATE s SET v = ?, z = {?} WHERE k = 'a' AND c = 1`, `TRUNCATE s`},
	"dropped table":       {`UPDATE s SET v = ?, z = {?} WHERE k = 'a' AND c = 1`, `DROP TABLE s`},
}

func TestObsoleteValuesAreErasedByDeadline(t *testing.T) {
	const indexes = `CREATE INDEX ON s (v); CREATE INDEX ON s (z);`
	// The second table shares SSTables with the first.
	const neighbor = `CREATE TABLE other (k int PRIMARY KEY); INSERT INTO other (k) VALUES (1);`
	for name, test := range erasureCases {
		for _, setup := range []struct{ name, statements, afterWrite string }{
			{"in the WAL", neighbor, ``},
			{"in an SSTable", neighbor, `COMPACT`},
			{"indexed", indexes + neighbor, `COMPACT`},
		} {
			t.Run(name+" "+setup.name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					db, secrets := newErasureDB(t, vfs.NewMem(), setup.statements), newSentinels(0)
					statement := test.write
					for strings.Contains(statement, "?") {
						statement = strings.Replace(statement, "?", "'"+secrets.add(name)+"'", 1)
					}
					db.exec(statement)
					requireNoError(t, db.RunScript(background, strings.NewReader(setup.afterWrite)))
					db.expectStored(secrets)
					requireNoError(t, db.RunScript(background, strings.NewReader(test.remove)))
					if strings.Contains(test.write+test.remove, "TTL 20") {
						db.runFor(20)
					}
					db.runFor(9)
					db.expectErased(secrets)
					expectRows(t, db.DB, `SELECT k FROM other`, "1")
				})
			})
		}
	}
}

func TestValueThatArrivesUnderTombstoneIsErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, secrets := newErasureDB(t, vfs.NewMem(), `
			DELETE FROM s USING TIMESTAMP 100 WHERE k = 'a' AND c = 1;
			UPDATE s USING TIMESTAMP 200 SET kept = 'live', z = {'live'} WHERE k = 'a' AND c = 1;`), newSentinels(0)
		db.runFor(20)
		db.reopen()
		db.exec(`UPDATE s USING TIMESTAMP 50 SET v = ? WHERE k = 'a' AND c = 1`, secrets.add("a cell under a row tombstone"))
		db.expectStored(secrets)
		db.runFor(9)
		db.expectErased(secrets)
		db.exec(`UPDATE s USING TIMESTAMP 150 SET z = z + ? WHERE k = 'a' AND c = 1`, []string{secrets.add("an element under a collection tombstone")})
		db.runFor(9)
		db.expectErased(secrets)
	})
}

func TestLoggedValueIsErasedAfterRetention(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, secrets := newErasureDB(t, vfs.NewMem(), `ALTER TABLE s WITH expiry_log = 30;`), newSentinels(0)
		db.exec(`UPDATE s USING TTL 5 SET v = ? WHERE k = 'a' AND c = 1`, secrets.add("a logged value"))
		db.runFor(30)
		db.expectStored(secrets)
		db.runFor(15)
		db.expectErased(secrets)
	})
}

func TestDefaultDeadlineIsOneDay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, secrets := newErasureDB(t, vfs.NewMem(), `CREATE TABLE d (k int PRIMARY KEY, v text);`), newSentinels(0)
		db.exec(`INSERT INTO d (k, v) VALUES (1, ?)`, secrets.add("an overwritten value"))
		db.exec(`INSERT INTO d (k, v) VALUES (1, '')`)
		db.clock.Advance(20 * time.Hour)
		db.runFor(2)
		db.expectStored(secrets)
		if purgedThrough := db.getStats("d").PurgedThrough; !purgedThrough.Equal(testStart) {
			t.Errorf("purged_through is %v, expected %v", purgedThrough, testStart)
		}
		db.clock.Advance(3 * time.Hour)
		db.runFor(2)
		db.expectErased(secrets)
		if purgedThrough := db.getStats("d").PurgedThrough; !purgedThrough.Equal(db.clock.Now()) {
			t.Errorf("purged_through is %v, expected %v", purgedThrough, db.clock.Now())
		}
	})
}

func TestClosedStoreCatchesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, secrets := newErasureDB(t, vfs.NewMem(), `ALTER TABLE s WITH purge_within_seconds = 86400;`), newSentinels(0)
		db.exec(`UPDATE s USING TTL 60 SET v = ? WHERE k = 'a' AND c = 1`, secrets.add("a value that expired while the store was closed"))
		db.exec(`COMPACT`)
		requireNoError(t, db.Close())
		db.clock.Advance(48 * time.Hour)
		db.open()
		if purgedThrough, expected := db.getStats("s").PurgedThrough, testStart.Add(time.Minute); !purgedThrough.Equal(expected) {
			t.Errorf("purged_through is %v, expected %v", purgedThrough, expected)
		}
		db.runFor(2)
		db.expectErased(secrets)
	})
}

func TestBriefOpensErase(t *testing.T) {
	t.Parallel()
	db, secrets := newErasureDB(t, vfs.NewMem(), `ALTER TABLE s WITH purge_within_seconds = 86400;`), newSentinels(0)
	rowCount := db.insertFiller(secrets, 24)
	const secretCount = 50
	for i := range secretCount {
		db.exec(`UPDATE s SET v = ? WHERE k = ? AND c = 1`, secrets.add("an overwritten value"), fmt.Sprint(i))
	}
	db.exec(`COMPACT`)
	for i := range secretCount {
		db.exec(`UPDATE s SET v = '' WHERE k = ? AND c = 1`, fmt.Sprint(i))
	}
	db.reopen()
	db.expectStored(secrets)
	requireNoError(t, db.Close())
	db.clock.Advance(48 * time.Hour)
	db.open()
	for openCount := 0; db.getStats("s").PurgedThrough.Equal(testStart); openCount++ {
		if openCount == 30 {
			t.Fatalf("erasure is not complete after %d opens", openCount)
		}
		db.exec(`UPDATE s SET v = '' WHERE k = ? AND c = 1`, fmt.Sprint(openCount))
		db.reopen()
	}
	db.expectErased(secrets)
	expectRows(t, db.DB, `SELECT COUNT(*) FROM s`, fmt.Sprint(rowCount+secretCount))
}

func TestErasureRewritesOnlySSTablesWithObsoleteValues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var operationCount atomic.Int64
		fs := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(errorfs.Op) error {
			operationCount.Add(1)
			return nil
		}))
		db, secrets := newErasureDB(t, fs, ``), newSentinels(0)
		db.insertFiller(secrets, 40)
		db.exec(`UPDATE s SET v = ? WHERE k = 'a' AND c = 1`, secrets.add("an overwritten value"))
		db.exec(`COMPACT`)
		sstables := db.listSSTables()
		if len(sstables) < 8 {
			t.Fatalf("the store has %d SSTables, expected at least 8", len(sstables))
		}

		db.exec(`UPDATE s SET v = '' WHERE k = 'a' AND c = 1`)
		db.runFor(9)
		db.expectErased(secrets)
		// They hold the row, the table's state records and the store's.
		if count := db.countReplaced(sstables); count > 3 {
			t.Errorf("erasing one value replaced %d of %d SSTables", count, len(sstables))
		}

		sstables = db.listSSTables()
		db.insertFiller(secrets, 2)
		db.runFor(9)
		// Pebble itself compacts the SSTables around the state records, which each flush overlaps.
		if count := db.countReplaced(sstables); count > len(sstables)/2 {
			t.Errorf("inserting new rows replaced %d of %d SSTables", count, len(sstables))
		}

		operationCount.Store(0)
		db.runFor(60)
		if count := operationCount.Load(); count > 0 {
			t.Errorf("an idle store made %d file operations", count)
		}
	})
}

func TestErasureContinuesAfterCrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs := newCrashFS(0)
		db, secrets := newErasureDB(t, fs, `CREATE INDEX ON s (v);`), newSentinels(0)
		db.exec(`UPDATE s SET v = ?, z = ? WHERE k = 'a' AND c = 1`, secrets.add("an indexed value"), []string{secrets.add("an element")})
		db.exec(`COMPACT`)
		db.exec(`UPDATE s SET v = 'live', z = null WHERE k = 'a' AND c = 1`)
		db.exec(`UPDATE s USING TTL 2 SET v = ? WHERE k = 'b' AND c = 1`, secrets.add("an expired value"))
		fs.setCrashPeriod(4)
		db.runFor(12)
		fs.setCrashPeriod(0)
		images := fs.drainImages()
		if len(images) < 10 {
			t.Fatalf("erasure produced %d crash images, expected at least 10", len(images))
		}
		for _, image := range images {
			recovered := db.openImage(image)
			recovered.runFor(9)
			recovered.expectErased(secrets)
			expectRows(t, recovered.DB, `SELECT k FROM s WHERE v = 'live'`, "'a'")
			recovered.checkAndClose()
		}
	})
}

// openImage opens a crash image of db, at db's time.
func (db *testDB) openImage(image vfs.FS) *testDB {
	recovered := &testDB{t: db.t, fs: image, clock: NewManualClock(db.clock.Now()), options: db.options}
	recovered.open()
	return recovered
}

func (db *testDB) checkAndClose() {
	requireNoError(db.t, db.Check(background))
	requireNoError(db.t, db.Close())
}

func TestBytesOnDiskCountsRecentWrites(t *testing.T) {
	db := newErasureDB(t, vfs.NewMem(), `CREATE TABLE empty (k int PRIMARY KEY);`)
	db.insertFiller(newSentinels(0), 1)
	if size := db.getStats("s").BytesOnDisk; size < 1_000_000 || size > 1_200_000 {
		t.Errorf("bytes_on_disk is %d, expected about 1,000,000", size)
	}
	if size := db.getStats("empty").BytesOnDisk; size != 0 {
		t.Errorf("bytes_on_disk of an empty table is %d", size)
	}
}

func TestPurgeWithinSecondsOption(t *testing.T) {
	db := newErasureDB(t, vfs.NewMem(), ``)
	expectErrorKind(t, db.Exec(background, `ALTER TABLE s WITH purge_within_seconds = 9`), Config, "purge_within_seconds must be from 10")
	db.reopen()
	var dump strings.Builder
	requireNoError(t, db.Dump(background, &dump, DumpOptions{}))
	if !strings.Contains(dump.String(), "AND purge_within_seconds = 10\n") {
		t.Errorf("the dump lacks the option:\n%s", &dump)
	}
	dump.Reset()
	requireNoError(t, db.Dump(background, &dump, DumpOptions{Cassandra: true}))
	if strings.Contains(dump.String(), "AND purge_within_seconds") || !strings.Contains(dump.String(), "loses purge_within_seconds = 10") {
		t.Errorf("the dump for Cassandra has the option, or no note:\n%s", &dump)
	}
}

// A store of an earlier format version has no record of what is obsolete.
func TestUpgradedStoreIsErased(t *testing.T) {
	for _, version := range []string{"v1", "v2"} {
		synctest.Test(t, func(t *testing.T) {
			fs := vfs.NewMem()
			_, err := vfs.Clone(vfs.Default, fs, formatDirectory+version+"/store", "store")
			requireNoError(t, err)
			db := &testDB{t: t, fs: fs, clock: NewManualClock(testStart.Add(20 * time.Second)), options: Options{Keyspace: "ks"}}
			db.open()
			defer db.checkAndClose()
			if purgedThrough := db.getStats("wide").PurgedThrough; purgedThrough.Unix() != 0 {
				t.Errorf("%s: purged_through is %v before any erasure", version, purgedThrough)
			}
			db.runFor(2)
			if purgedThrough := db.getStats("wide").PurgedThrough; purgedThrough.Before(testStart.Add(20 * time.Second)) {
				t.Errorf("%s: purged_through is still %v", version, purgedThrough)
			}
			expectRows(t, db.DB, `SELECT v, otp FROM wide`, `'kept' '4821'`)
		})
	}
}
