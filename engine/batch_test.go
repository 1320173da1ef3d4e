package engine

import (
	"testing"
)

func TestBatchExecutionAndValidation(t *testing.T) {
	db, _ := openInMemory(t)
	insert, err := db.Prepare(background, `INSERT INTO t (k, c, v) VALUES (?, ?, ?)`)
	requireNoError(t, err)
	var batch Batch
	requireNoError(t, db.ExecBatch(background, &batch))
	batch.AddStmt(insert, 1, 1, "a")
	batch.Add(`INSERT INTO t (k, c, v) VALUES (1, 2, 'b')`)
	batch.Add(`INSERT INTO t (k, c, v) VALUES (1, 3, 'c')`)
	requireNoError(t, db.ExecBatch(background, &batch))

	batch.Reset()
	batch.AddStmt(insert, 1, 4, "d")
	batch.Add(`UPDATE t SET v = 'e' WHERE k = 1 AND c = 1 IF v = 'wrong'`)
	expectErrorIs(t, db.ExecBatch(background, &batch), ErrNotApplied)
	rows, err := db.QueryBatch(background, &batch)
	requireNoError(t, err)
	got, err := formatRows((&Result{inner: rows.result}).fill())
	if got != "false 1 1 'a'" || rows.Applied() {
		t.Errorf("got the result %s and error %v, expected false 1 1 'a'", got, err)
	}

	for _, cql := range []string{`SELECT * FROM t`, `TRUNCATE t`, `BEGIN BATCH APPLY BATCH`} {
		batch.Reset()
		batch.AddStmt(insert, 1, 5, "f")
		batch.Add(cql)
		expectErrorKind(t, db.ExecBatch(background, &batch), Invalid, "statement 2")
	}
	expectRows(t, db, `SELECT c, v FROM t`, "1 'a'; 2 'b'; 3 'c'")

	other, _ := openInMemory(t)
	batch.Reset()
	batch.AddStmt(insert, 1, 1, "a")
	expectErrorKind(t, other.ExecBatch(background, &batch), Invalid, "another store")
}
