package engine

import (
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// The scripts in testdata/expiry cover the expiry clauses in CQL. These tests cover the cases that need the Go API.

const usersSchema = testSchema + `CREATE TABLE users (
	org int, id int, name text, otp text DEFAULT TTL 300, motd text STATIC, roles map<text, int>, PRIMARY KEY (org, id)
) WITH max_time_to_live = 86400;`

func TestExpiryClausesAcceptBindMarkers(t *testing.T) {
	db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, usersSchema)
	const (
		where      = ` WHERE org = ? AND id = ?`
		selectTTLs = `SELECT TTL(name), TTL(otp), TTL(motd), TTL(roles), TTL(*) FROM users`
	)
	db.exec(`INSERT INTO users (org, id, name, motd, roles) VALUES (?, ?, ?, ?, ?) USING EXPIRY ?`,
		1, 2, "Ada", "hi", map[string]int{"a": 1}, testStart.Add(time.Hour+time.Second/2))
	db.exec(`UPDATE users USING KEEP TTL SET otp = ?, roles[?] = ?`+where, "4821", "b", 2, 1, 2)
	expectRows(t, db.DB, selectTTLs, "3600 300 3600 [3600, 3600] 3600")

	// DEFAULT TTL and max_time_to_live persist with the schema.
	db.reopen()
	db.clock.Advance(100 * time.Second)
	var name string
	var role int
	var expiry time.Time
	row := db.QueryRow(background, `TOUCH FROM users USING TTL ?`+where+` RETURNING name, roles[?], EXPIRY(*)`, 48*time.Hour, 1, 2, "b")
	requireNoError(t, row.Scan(&name, &role, &expiry))
	if name != "Ada" || role != 2 || !expiry.Equal(db.Now().Add(24*time.Hour)) {
		t.Errorf("TOUCH returned %q, %d and %v", name, role, expiry)
	}
	expectRows(t, db.DB, selectTTLs, "86400 200 3500 [86400, 86400] 86400")

	var batch Batch
	batch.Add(`TOUCH motd FROM users USING EXPIRY ? WHERE org = ?`, db.Now().Add(time.Minute), 1)
	batch.Add(`TOUCH roles FROM users USING TTL :ttl_value WHERE org = :org AND id = :id`, 300*time.Millisecond, 1, 2)
	batch.Add(`UPDATE users USING KEEP TTL SET name = ?`+where, "Grace", 1, 2)
	batch.Add(`UPDATE users SET otp = ?`+where, "9377", 1, 2)
	requireNoError(t, db.ExecBatch(background, &batch))
	expectRows(t, db.DB, selectTTLs, "86400 300 60 [1, 1] 86400")

	db.clock.Advance(time.Second)
	expectErrorIs(t, db.ExecBatch(background, &batch), ErrNotApplied)
	expectErrorIs(t, db.Exec(background, `TOUCH FROM users USING TTL ?`+where, 5, 1, 3), ErrNotApplied)
	expectErrorIs(t, db.Exec(background, `TOUCH FROM users USING TTL ?`+where+` RETURNING name`, 5, 1, 3), ErrNotApplied)
	expectErrorIs(t, db.QueryRow(background, `TOUCH FROM users USING TTL ?`+where+` RETURNING name`, 5, 1, 3).Scan(&name), ErrNoRows)
	expectErrorIs(t, db.Exec(background, `UPDATE users USING KEEP TTL SET name = ?`+where, "Alan", 1, 3), ErrNotApplied)

	const setName = `UPDATE users USING EXPIRY ? SET name = 'x' WHERE org = 1 AND id = 2`
	expectErrorKind(t, db.Exec(background, setName, nil), Invalid, "null")
	expectErrorKind(t, db.Exec(background, setName, testStart.AddDate(21, 0, 0)), Invalid, "20 years")
	expectErrorKind(t, db.Exec(background, setName, time.Minute), Invalid, "[expiry]")
	expectErrorKind(t, db.Exec(background, `TOUCH FROM users USING TTL ?`+where, -time.Second, 1, 2), Invalid, "negative")
	expectRows(t, db.DB, selectTTLs, "86399 299 59 null 86399")
}

func TestClockRollbackDoesNotResurrectExpiredCell(t *testing.T) {
	db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, testSchema+`INSERT INTO t (k, c, v) VALUES (1, 1, 'code') USING TTL 60;`)
	db.clock.Advance(time.Minute)
	db.exec(`INSERT INTO t (k, c, v) VALUES (2, 1, 'z')`)
	db.clock.Set(testStart)
	expectRows(t, db.DB, `SELECT v FROM t`, "'z'")
	db.reopen()
	expectErrorIs(t, db.Exec(background, `TOUCH FROM t USING TTL 0 WHERE k = 1 AND c = 1`), ErrNotApplied)
	db.exec(`INSERT INTO t (k, c, v) VALUES (2, 1, 'a')`)
	expectRows(t, db.DB, `SELECT v FROM t`, "'a'")
}
