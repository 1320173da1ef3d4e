package engine

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/engine/internal/model"
)

// The model's steps include batches, schema changes and index builds, and the maintenance between
// them includes garbage collection and reopening. A crash during a step must recover to the
// state before or after it, and a later crash to the state after it.
func TestCrashRecoveryMatchesModel(t *testing.T) {
	forEachSeed(t, 20, func(t *testing.T, seed uint64) {
		fs := newCrashFS(seed)
		run := newModelRun(t, seed, fs)
		var imageCount, midStepImageCount int
		expectAnyState := func(images []*vfs.MemFS, states ...[]model.Probe) {
			t.Helper()
			for _, image := range images {
				imageCount++
				requireNoError(t, verifyCrashImage(image, run.options, func(recovered *DB) error {
					var differences []error
					for _, state := range states {
						err := verifyProbes(recovered, state)
						if err == nil {
							return nil
						}
						differences = append(differences, err)
					}
					return errors.Join(differences...)
				}))
			}
		}
		state := run.model.ProbeAll()
		for imageCount < 55 {
			previousState := state
			fs.setCrashPeriod(12)
			run.applyStep(run.model.Next())
			state = run.model.ProbeAll()
			midStepImages := fs.drainImages()
			midStepImageCount += len(midStepImages)
			expectAnyState(midStepImages, state, previousState)
			if run.rng.IntN(12) == 0 {
				expectAnyState([]*vfs.MemFS{fs.captureImage()}, state)
			}
			fs.setCrashPeriod(60)
			run.maybeRunMaintenance(15)
			expectAnyState(fs.drainImages(), state)
		}
		fs.setCrashPeriod(0)
		if midStepImageCount == 0 {
			t.Errorf("none of the %d crash images was captured during a step", imageCount)
		}
	})
}

func TestCrashDuringIndexBuild(t *testing.T) {
	// An index over this many rows is built in many commits.
	const rowCount = 1500
	fs := newCrashFS(0)
	db := newTestDB(t, fs, Options{Keyspace: "ks"}, testSchema)
	var batch Batch
	for k := range rowCount {
		batch.Add(`INSERT INTO t (k, c, n) VALUES (?, 0, ?)`, k, k%3)
	}
	requireNoError(t, db.ExecBatch(background, &batch))
	fs.setCrashPeriod(1)
	db.exec(`CREATE INDEX ON t (n)`)
	fs.setCrashPeriod(0)
	images := fs.drainImages()
	if len(images) == 0 {
		t.Fatal("the index build produced no crash image")
	}
	for _, image := range append(images, fs.captureImage()) {
		requireNoError(t, verifyCrashImage(image, db.options, func(recovered *DB) error {
			requireNoError(t, recovered.Exec(background, `CREATE INDEX IF NOT EXISTS ON t (n)`))
			expectRows(t, recovered, `SELECT COUNT(*) FROM t WHERE n = 1`, fmt.Sprint(rowCount/3))
			return nil
		}))
	}
}

// An increment that was both flushed and replayed from the WAL would count twice.
func TestCrashRecoveryAppliesCounterIncrementOnce(t *testing.T) {
	fs := newCrashFS(0)
	db := newTestDB(t, fs, Options{Keyspace: "ks"}, testSchema)
	db.exec(`CREATE TABLE hits (k int PRIMARY KEY, n counter)`)
	imageCount := 0
	for total := 1; total <= 3; total++ {
		db.exec(`UPDATE hits SET n = n + 1 WHERE k = 0`)
		fs.setCrashPeriod(2)
		db.exec(`COMPACT ks.hits`)
		fs.setCrashPeriod(0)
		images := fs.drainImages()
		imageCount += len(images)
		for _, image := range append(images, fs.captureImage()) {
			requireNoError(t, verifyCrashImage(image, db.options, func(recovered *DB) error {
				expectRows(t, recovered, `SELECT n FROM hits`, fmt.Sprint(total))
				return nil
			}))
		}
	}
	if imageCount == 0 {
		t.Error("the compactions produced no crash image")
	}
}

func TestCrashDuringStoreCreation(t *testing.T) {
	fs := newCrashFS(0)
	fs.setCrashPeriod(1)
	db := newTestDB(t, fs, Options{}, "")
	fs.setCrashPeriod(0)
	images := fs.drainImages()
	if len(images) == 0 {
		t.Fatal("creating the store produced no crash image")
	}
	for _, image := range images {
		requireNoError(t, verifyCrashImage(image, db.options, func(recovered *DB) error {
			return recovered.Exec(background, `CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`)
		}))
	}
}

// Once any kind of statement has observed a cell as expired, the cell stays expired after a crash and a clock rollback.
func TestCrashDoesNotResurrectExpiredCell(t *testing.T) {
	collectExpired := func(db *testDB) {
		snapshot := db.executor.Planner.Catalog.Snapshot()
		_, _, err := snapshot.GetStorageTable(snapshot.FindTable("ks", "t")).CatchUpLog(background)
		requireNoError(db.t, err)
	}
	for name, observeExpiration := range map[string]func(*testing.T, *testDB){
		"point read": func(t *testing.T, db *testDB) { expectRows(t, db.DB, `SELECT v FROM t WHERE k = 1 AND c = 1`, "") },
		"scan":       func(t *testing.T, db *testDB) { expectRows(t, db.DB, `SELECT v FROM t`, "") },
		"index":      func(t *testing.T, db *testDB) { expectRows(t, db.DB, `SELECT v FROM t WHERE v = 'code'`, "") },
		"condition": func(t *testing.T, db *testDB) {
			expectRows(t, db.DB, `DELETE FROM t WHERE k = 1 AND c = 1 IF EXISTS`, "false")
		},
		"touch": func(t *testing.T, db *testDB) {
			expectRows(t, db.DB, `TOUCH FROM t USING TTL 9 WHERE k = 1 AND c = 1`, "false")
		},
		"after garbage collection": func(t *testing.T, db *testDB) {
			collectExpired(db)
			expectRows(t, db.DB, `SELECT v FROM t`, "")
		},
		"after a write to another column": func(t *testing.T, db *testDB) {
			_, err := db.Session().Wire().Run(background, `UPDATE t SET n = 1 WHERE k = 1 AND c = 1`, &Request{DeferSync: true})
			requireNoError(t, err)
			expectRows(t, db.DB, `SELECT v FROM t`, "null")
		},
	} {
		t.Run(name, func(t *testing.T) {
			fs := vfs.NewCrashableMem()
			db := newTestDB(t, fs, Options{Keyspace: "ks"}, testSchema+`CREATE INDEX ON t (v); ALTER TABLE t WITH expiry_log = 1000;
				INSERT INTO t (k, c, v) VALUES (1, 1, 'code') USING TTL 60;`)
			db.clock.Advance(time.Minute)
			observeExpiration(t, db)
			rolledBack := Options{Keyspace: "ks", Clock: NewManualClock(testStart)}
			requireNoError(t, verifyCrashImage(fs.CrashClone(vfs.CrashCloneCfg{}), rolledBack, func(recovered *DB) error {
				expectRows(t, recovered, `SELECT COUNT(v) FROM t`, "0")
				return nil
			}))
		})
	}
}

// A result that depends on another caller's write is returned only after that write is durable.
func TestCrashKeepsWriteSeenByCondition(t *testing.T) {
	for cql, expected := range map[string]string{
		`INSERT INTO t (k, c, v) VALUES (1, 1, 'mine') IF NOT EXISTS`:                     "false 1 1 null 'theirs'",
		`UPDATE t SET v = 'mine' WHERE k = 1 AND c = 1 IF v = null`:                       "false 'theirs'",
		`BEGIN BATCH UPDATE t SET n = 1 WHERE k = 1 AND c = 1 IF v = 'mine'; APPLY BATCH`: "false 1 1 'theirs'",
		`UPDATE t SET n = 1 WHERE k = 1 AND c = 1 IF v = 'theirs'`:                        "true",
		`TOUCH * FROM t USING TTL 60 WHERE k = 1 AND c = 1 RETURNING v`:                   "'theirs'",
	} {
		fs := vfs.NewCrashableMem()
		db := newTestDB(t, fs, Options{Keyspace: "ks"}, testSchema)
		_, err := db.Session().Wire().Run(background, `INSERT INTO t (k, c, v) VALUES (1, 1, 'theirs')`, &Request{DeferSync: true})
		requireNoError(t, err)
		expectRows(t, db.DB, cql, expected)
		requireNoError(t, verifyCrashImage(fs.CrashClone(vfs.CrashCloneCfg{}), db.options, func(recovered *DB) error {
			expectRows(t, recovered, `SELECT v FROM t`, "'theirs'")
			return nil
		}))
	}
}

// Concurrent writers increment a value by compare-and-set, and share syncs. No crash
// may lose a value that was returned to a writer, whether or not its write applied.
func TestConcurrentCompareAndSetIsDurable(t *testing.T) {
	const writerCount = 8
	fs := newCrashFS(0)
	db := newTestDB(t, fs, Options{Keyspace: "ks"}, testSchema+`INSERT INTO t (k, c, n) VALUES (0, 0, 0);`)
	var appliedCount atomic.Int64
	runConcurrently(writerCount, func(writer int) {
		var observed int64
		for iteration := range 100 {
			row := db.QueryRow(background, `UPDATE t SET n = ? WHERE k = 0 AND c = 0 IF n = ?`, observed+1, observed)
			isApplied, err := scanApplied(row, &observed)
			if err != nil {
				t.Error(err)
			} else if isApplied {
				observed++
				appliedCount.Add(1)
			}
			if iteration%10 != writer {
				continue
			}
			err = verifyCrashImage(fs.captureImage(), db.options, func(recovered *DB) error {
				var durable int64
				err := recovered.QueryRow(background, `SELECT n FROM t WHERE k = 0 AND c = 0`).Scan(&durable)
				if durable < observed {
					t.Errorf("a writer observed %d, and the crash image has %d", observed, durable)
				}
				return err
			})
			if err != nil {
				t.Error(err)
			}
		}
	})
	if appliedCount.Load() == 0 {
		t.Error("no compare-and-set applied")
	}
}
