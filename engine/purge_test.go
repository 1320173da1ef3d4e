package engine

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// purgeSchema has a deadline too long for background erasure to do PURGE's work.
const purgeSchema = `
	ALTER TABLE s WITH purge_within_seconds = 1000000 AND expiry_log = 1000000;
	CREATE INDEX ON s (v); CREATE INDEX ON s (z); CREATE INDEX ON s (c);`

// writeEveryTrace leaves a partition's key in its rows, indexes, tombstones, expiry index and expiry log.
func (db *testDB) writeEveryTrace(key string, secrets *sentinels) {
	db.exec(`UPDATE s SET v = ?, shared = ?, z = ? WHERE k = ? AND c = 1`,
		secrets.add("an old value"), secrets.add("a static value"), []string{secrets.add("an element")}, key)
	db.exec(`UPDATE s USING TTL 1 SET v = ? WHERE k = ? AND c = 2`, secrets.add("a logged value"), key)
	db.exec(`UPDATE s USING TTL 5000 SET m[?] = '' WHERE k = ? AND c = 3`, secrets.add("an expiring element"), key)
	db.exec(`DELETE FROM s WHERE k = ? AND c > 10`, key)
	db.clock.Advance(time.Second)
	db.exec(`COMPACT`)
	db.exec(`UPDATE s USING TIMESTAMP 9000000000000000 SET v = ? WHERE k = ? AND c = 1`, secrets.add("a value from the future"), key)
}

func TestPurgeErasesEveryTrace(t *testing.T) {
	db, secrets, kept := newErasureDB(t, vfs.NewMem(), purgeSchema), newSentinels(1), newSentinels(2)
	key, keptKey := secrets.add("the partition key"), kept.add("another partition key")
	db.writeEveryTrace(keptKey, newSentinels(3))
	db.writeEveryTrace(key, secrets)
	db.expectStored(secrets)
	db.exec(`PURGE FROM s WHERE k = ?`, key)
	db.expectErased(secrets)
	db.expectStored(kept)
	db.reopen()
	db.expectErased(secrets)
	expectRows(t, db.DB, `SELECT DISTINCT k FROM s`, "'"+keptKey+"'")
	expectRows(t, db.DB, `SELECT COUNT(*), COUNT(primary_key) FROM system.expiry_log`, "2 1")
}

func TestWriteAfterPurgeStartsNewPartition(t *testing.T) {
	db := newErasureDB(t, vfs.NewMem(), purgeSchema+`
		UPDATE s USING TTL 100 SET v = 'old' WHERE k = 'a' AND c = 1;
		DELETE FROM s WHERE k = 'a' AND c > 1;
		PURGE FROM s WHERE k = 'a';
		UPDATE s USING TIMESTAMP 1 AND TTL 200 SET v = 'new' WHERE k = 'a' AND c IN (1, 2);`)
	expectRows(t, db.DB, `SELECT COUNT(*) FROM s WHERE v = 'new'`, "2")
	db.clock.Advance(200 * time.Second)
	expectRows(t, db.DB, `SELECT COUNT(value) FROM system.expiry_log`, "2")
}

func TestPurgeRewritesOnlySSTablesThatHoldPartition(t *testing.T) {
	t.Parallel()
	db, secrets := newErasureDB(t, vfs.NewMem(), `ALTER TABLE s WITH purge_within_seconds = 1000000;`), newSentinels(0)
	rowCount := db.insertFiller(secrets, 40)
	key := secrets.add("the partition key")
	db.exec(`UPDATE s SET v = ? WHERE k = ? AND c = 1`, secrets.add("the value"), key)
	db.exec(`COMPACT`)
	// These rows are flushed into SSTables that overlap the partition's, and do not hold it.
	rowCount += db.insertFiller(secrets, 10)
	db.reopen()
	sstables := db.listSSTables()
	db.exec(`PURGE FROM s WHERE k = ?`, key)
	db.expectErased(secrets)
	if count := db.countReplaced(sstables); len(sstables) < 10 || count > 4 {
		t.Errorf("PURGE replaced %d of %d SSTables, expected at most 4 of at least 10", count, len(sstables))
	}
	expectRows(t, db.DB, `SELECT COUNT(*) FROM s`, fmt.Sprint(rowCount))
}

func TestPurgeRejectsOtherRestrictions(t *testing.T) {
	db := newErasureDB(t, vfs.NewMem(), ``)
	for statement, message := range map[string]string{
		`PURGE FROM s WHERE k = 'a' AND c = 1`:        "whole partitions",
		`PURGE FROM s WHERE c = 1`:                    "whole partition key",
		`PURGE FROM s WHERE k = 'a' AND v = 'b'`:      "only primary key columns",
		`PURGE FROM s WHERE token(k) > 0`:             "token()",
		`PURGE FROM missing WHERE k = 'a'`:            "missing",
		`PURGE FROM s WHERE k = 'a' AND TTL(v) < 100`: "TTL",
	} {
		expectErrorKind(t, db.Exec(background, statement), Invalid, message)
	}
	expectErrorKind(t, db.Exec(background, `PURGE FROM system.local WHERE key = 'local'`), Unauthorized, "system")
	requireNoError(t, db.Exec(background, `PURGE FROM s WHERE k IN ()`))
}

func TestPurgeInMemory(t *testing.T) {
	db, _ := openInMemory(t)
	requireNoError(t, db.Exec(background, `UPDATE t SET v = 'x' WHERE k IN (1, 2, 3) AND c = 1`))
	requireNoError(t, db.Exec(background, `PURGE FROM t WHERE k IN ?`, []int{1, 3, 4}))
	expectRows(t, db, `SELECT k FROM t`, "2")
}

func TestPurgeFailsWhileReaderPinsPartition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, secrets := newErasureDB(t, vfs.NewMem(), ``), newSentinels(0)
		key := secrets.add("the partition key")
		db.exec(`UPDATE s SET v = '' WHERE k = ? AND c IN (1, 2)`, key)
		db.exec(`COMPACT`)
		rows, err := db.Query(background, `SELECT k FROM s`)
		requireNoError(t, err)
		rows.Next()
		expectErrorIs(t, db.Exec(background, `PURGE FROM s WHERE k = ?`, key), ErrPinned)
		requireNoError(t, rows.Close())
		db.exec(`PURGE FROM s WHERE k = ?`, key)
		db.expectErased(secrets)
	})
}

func TestCrashDuringPurge(t *testing.T) {
	t.Parallel()
	fs := newCrashFS(0)
	db, secrets := newErasureDB(t, fs, purgeSchema+`UPDATE s SET v = 'live' WHERE k = 'a' AND c = 1;`), newSentinels(0)
	key := secrets.add("the partition key")
	db.writeEveryTrace(key, secrets)
	fs.setCrashPeriod(5)
	db.exec(`PURGE FROM s WHERE k = ?`, key)
	fs.setCrashPeriod(0)
	images := fs.drainImages()
	if len(images) < 10 {
		t.Fatalf("PURGE produced %d crash images, expected at least 10", len(images))
	}
	for _, image := range images {
		recovered := db.openImage(image)
		var rowCount int
		requireNoError(t, recovered.QueryRow(background, `SELECT COUNT(*) FROM s WHERE k = ?`, key).Scan(&rowCount))
		if rowCount != 0 && rowCount != 2 {
			t.Errorf("the partition has %d rows after a crash, expected 0 or 2", rowCount)
		}
		recovered.exec(`PURGE FROM s WHERE k = ?`, key)
		recovered.expectErased(secrets)
		expectRows(t, recovered.DB, `SELECT k FROM s WHERE v = 'live'`, "'a'")
		recovered.checkAndClose()
	}
	// A PURGE that has returned is durable.
	acknowledged := &testDB{t: t, fs: fs.captureImage()}
	acknowledged.expectErased(secrets)
}

// Random statements spread each partition over every kind of key and file.
func TestPurgeAfterRandomHistory(t *testing.T) {
	statements := []string{
		`UPDATE s SET v = $VALUE WHERE k = $KEY AND c = $ROW`,
		`UPDATE s USING TTL 3 SET v = $VALUE, shared = '' WHERE k = $KEY AND c = $ROW`,
		`UPDATE s USING TTL 5000 SET z = z + {$VALUE} WHERE k = $KEY AND c = $ROW`,
		`UPDATE s USING TTL 2 SET kept = $VALUE WHERE k = $KEY AND c IN (` + listIntegers(80) + `)`,
		`UPDATE s SET m = {$VALUE: ''} WHERE k = $KEY AND c = $ROW`,
		`DELETE FROM s WHERE k = $KEY AND c = $ROW`,
		`DELETE FROM s WHERE k = $KEY AND c > $ROW`,
		`DELETE FROM s WHERE k = $KEY`,
	}
	maintenance := []string{
		`COMPACT`, `TRUNCATE s`, `CREATE INDEX IF NOT EXISTS by_v ON s (v)`, `DROP INDEX IF EXISTS by_v`, `CREATE INDEX IF NOT EXISTS ON s (z)`,
		`ALTER TABLE s WITH expiry_log = 0`, `ALTER TABLE s WITH expiry_log = 4`, `ALTER TABLE s WITH gc_grace_seconds = 0`,
		`ALTER TABLE s WITH purge_within_seconds = 10`, `ALTER TABLE s WITH purge_within_seconds = 100000`,
	}
	forEachSeed(t, 8, func(t *testing.T, seed uint64) {
		synctest.Test(t, func(t *testing.T) {
			db, rng := newErasureDB(t, vfs.NewMem(), `ALTER TABLE s WITH purge_within_seconds = 100000;`), rand.New(rand.NewPCG(seed, 0))
			var keys []string
			var secrets []*sentinels
			for i := range uint64(6) {
				secrets = append(secrets, newSentinels(i))
				keys = append(keys, secrets[i].add("a partition key"))
			}
			for range 250 {
				partition := rng.IntN(len(keys))
				switch choice := rng.IntN(100); {
				case choice < 75:
					db.exec(strings.NewReplacer("$KEY", "'"+keys[partition]+"'", "$ROW", fmt.Sprint(rng.IntN(5)),
						"$VALUE", "'"+secrets[partition].add("a value")+"'").Replace(statements[rng.IntN(len(statements))]))
				case choice < 83:
					db.exec(maintenance[rng.IntN(len(maintenance))])
				case choice < 92:
					db.runFor(1)
				case choice < 95:
					db.reopen()
				default:
					other := rng.IntN(len(keys))
					db.exec(`PURGE FROM s WHERE k IN (?, ?)`, keys[partition], keys[other])
					db.expectErased(secrets[partition])
					db.expectErased(secrets[other])
				}
			}
		})
	})
}

func listIntegers(count int) string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = fmt.Sprint(i)
	}
	return strings.Join(texts, ", ")
}

func TestConcurrentPurgeLosesNoOtherWrite(t *testing.T) {
	const writerCount, purgeCount = 3, 6
	db := newErasureDB(t, vfs.NewMem(), purgeSchema+`ALTER TABLE s WITH purge_within_seconds = 10;`)
	var isDone atomic.Bool
	var rowCount atomic.Int64
	runConcurrently(1+writerCount, func(worker int) {
		for row := 0; worker > 0 && !isDone.Load(); row++ {
			// The partition 'hot' is purged while it is written.
			err := db.Exec(background, `UPDATE s USING TTL 5000 SET v = ? WHERE k IN (?, 'hot') AND c = ?`, fmt.Sprint(row), fmt.Sprint(worker), row)
			if err != nil {
				t.Error(err)
				return
			}
			rowCount.Add(1)
		}
		if worker > 0 {
			return
		}
		defer isDone.Store(true)
		for i := range uint64(purgeCount) {
			secrets := newSentinels(i)
			key := secrets.add("the partition key")
			db.exec(`UPDATE s USING TTL 100 SET v = ? WHERE k = ? AND c = 1`, secrets.add("the value"), key)
			db.clock.Advance(4 * time.Second)
			db.exec(`PURGE FROM s WHERE k IN (?, 'hot')`, key)
			db.expectErased(secrets)
		}
	})
	expectRows(t, db.DB, `SELECT COUNT(*) FROM s WHERE k IN ('1', '2', '3')`, fmt.Sprint(rowCount.Load()))
}
