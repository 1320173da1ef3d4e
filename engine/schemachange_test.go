package engine

import (
	"fmt"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A DROP fails only the script's statements on that table, and none of the writes already in the script's batch.
func TestConcurrentDropDoesNotFailBatchedScriptWrites(t *testing.T) {
	db, _ := openInMemory(t)
	for iteration := range 50 {
		requireNoError(t, db.Exec(background, "CREATE TABLE dropped (k int PRIMARY KEY)"))
		script := db.Session().Wire().Script()
		insertCount := 0
		runConcurrently(2, func(i int) {
			if i == 1 {
				if err := db.Exec(background, "DROP TABLE dropped"); err != nil {
					t.Error(err)
				}
				return
			}
			isDropped := false
			for !isDropped {
				if _, err := script.Run(background, fmt.Sprintf("INSERT INTO t (k, c) VALUES (%d, %d)", iteration, insertCount)); err != nil {
					t.Error(err)
				}
				_, err := script.Run(background, "INSERT INTO dropped (k) VALUES (1)")
				isDropped = err != nil
				if isDropped {
					expectErrorKind(t, err, Invalid, "unconfigured table")
				}
				insertCount++
				if insertCount%20 == 0 {
					if err := script.Flush(); err != nil {
						t.Error(err)
					}
				}
			}
		})
		requireNoError(t, script.Flush())
		expectRows(t, db, fmt.Sprint("SELECT COUNT(*) FROM t WHERE k = ", iteration), fmt.Sprint(insertCount))
	}
}

func TestDropUsingTimestampKeepsNewerCells(t *testing.T) {
	db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, testSchema+`
		CREATE TABLE u (k int PRIMARY KEY, v text, tags set<int>);
		UPDATE u USING TIMESTAMP 10 SET v = 'old', tags = tags + {1} WHERE k IN (1, 2);
		UPDATE u USING TIMESTAMP 30 SET v = 'new', tags = tags + {3} WHERE k = 2;
		ALTER TABLE u DROP (v, tags) USING TIMESTAMP 20;`)
	expectRows(t, db.DB, "SELECT * FROM u", "")
	db.exec("COMPACT")
	db.reopen()
	db.exec("ALTER TABLE u ADD (v text, tags set<int>)")
	db.exec("UPDATE u USING TIMESTAMP 20 SET v = 'late' WHERE k = 3")
	expectRows(t, db.DB, "SELECT k, v, tags FROM u", "2 'new' {3}")

	// A DROP with a lower timestamp resurrects no cell, and a DROP without a timestamp retains none.
	db.exec("ALTER TABLE u DROP v USING TIMESTAMP 5")
	db.exec("ALTER TABLE u DROP tags")
	db.exec("ALTER TABLE u ADD (v text, tags set<int>)")
	expectRows(t, db.DB, "SELECT k, v, tags FROM u", "2 'new' null")
}

func TestPreparedStatementRecompilesAfterSchemaChange(t *testing.T) {
	db, _ := openInMemory(t)
	stmt, err := db.Prepare(background, `SELECT * FROM t`)
	requireNoError(t, err)
	requireNoError(t, db.Exec(background, `INSERT INTO t (k, c, v) VALUES (1, 1, '7')`))
	requireNoError(t, db.Exec(background, `DROP TABLE t`))
	expectErrorKind(t, stmt.Exec(background), Invalid, "t")
	requireNoError(t, db.Exec(background, `CREATE TABLE t (k int PRIMARY KEY, c int, v ascii)`))
	requireNoError(t, db.Exec(background, `INSERT INTO t (k, c, v) VALUES (2, 3, 'z')`))
	var row struct {
		K, C int
		V    string
	}
	requireNoError(t, stmt.QueryRow(background).ScanStruct(&row))
	if fmt.Sprint(row) != "{2 3 z}" {
		t.Errorf("got the row %v, expected {2 3 z}", row)
	}
	expectErrorKind(t, stmt.QueryRow(background).ScanStruct(&struct{ K int }{}), Invalid, "no field")
	expectErrorKind(t, stmt.QueryRow(background).ScanStruct(row), Invalid, "pointer")
	expectErrorKind(t, stmt.QueryRow(background).ScanStruct(nil), Invalid, "pointer")
}
