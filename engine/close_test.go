package engine

import (
	"database/sql"
	"errors"
	"sync"
	"testing"
)

func TestClosedRowsDoNotAffectOtherQueries(t *testing.T) {
	db, _ := openInMemory(t)
	insertRows(t, db, 3)
	closedRows, err := db.Query(background, `SELECT c FROM t`)
	requireNoError(t, err)
	closedRows.Next()
	requireNoError(t, closedRows.Close())
	openRows, err := db.Query(background, `SELECT c FROM t`)
	requireNoError(t, err)
	var c int
	if closedRows.Next() || closedRows.Scan(&c) == nil || closedRows.Close() != nil {
		t.Error("after Close, expected Next to return false, Scan to fail and Close to succeed")
	}
	for expected := range 3 {
		if !openRows.Next() || openRows.Scan(&c) != nil || c != expected {
			t.Errorf("row %d: got c = %d and error %v", expected, c, openRows.Err())
		}
	}
	requireNoError(t, openRows.Close())

	row := db.QueryRow(background, `SELECT c FROM t`)
	requireNoError(t, row.Scan(&c))
	if row.Scan(&c) == nil {
		t.Error("a row was scanned twice")
	}
	expectErrorIs(t, db.QueryRow(background, `SELECT c FROM t WHERE k = 9`).Scan(&c), sql.ErrNoRows)
}

func TestConcurrentCloseReturnsErrClosed(t *testing.T) {
	db, _ := openInMemory(t)
	insertRows(t, db, 3)
	stmt, err := db.Prepare(background, `SELECT c FROM t`)
	requireNoError(t, err)
	rows, err := stmt.Query(background)
	requireNoError(t, err)
	rows.Next()

	var started, finished sync.WaitGroup
	for k := range 4 {
		started.Add(1)
		finished.Go(func() {
			markStarted := sync.OnceFunc(started.Done)
			defer markStarted()
			for {
				err := errors.Join(db.Exec(background, `INSERT INTO t (k, c) VALUES (?, 1)`, k), stmt.Exec(background))
				if err != nil {
					expectErrorIs(t, err, ErrClosed)
					return
				}
				markStarted()
			}
		})
	}
	started.Wait()
	requireNoError(t, db.Close())
	finished.Wait()

	if rows.Next() {
		t.Error("Next returned a row after Close")
	}
	_, statsErr := db.Stats(background)
	for _, err := range []error{
		rows.Close(), stmt.Exec(background), db.Sync(), db.Backup(background, t.TempDir()), statsErr, db.ExecBatch(background, &Batch{}),
	} {
		expectErrorIs(t, err, ErrClosed)
	}
}
