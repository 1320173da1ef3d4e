package engine

import (
	"strings"
	"testing"
	"time"
)

func TestTouchWithoutColumnsKeepsPermanentCells(t *testing.T) {
	db, _ := openInMemory(t)
	requireNoError(t, db.RunScript(background, strings.NewReader(`
		CREATE TABLE users (id int PRIMARY KEY, name text, session text, code text DEFAULT TTL 30);
		INSERT INTO users (id, name) VALUES (1, 'ann');`)))
	const touch, selectTTLs = " FROM users USING TTL 100 WHERE id = 1", "SELECT TTL(name), TTL(session), TTL(code), TTL(*) FROM users"
	expectErrorIs(t, db.Exec(background, "TOUCH"+touch), ErrNotApplied)

	requireNoError(t, db.Exec(background, "UPDATE users USING TTL 10 SET session = 's' WHERE id = 1"))
	requireNoError(t, db.Exec(background, "UPDATE users SET code = 'c' WHERE id = 1"))
	requireNoError(t, db.Exec(background, "TOUCH"+touch))
	expectRows(t, db, selectTTLs, "null 100 30 null")
	requireNoError(t, db.Exec(background, "TOUCH *"+touch))
	expectRows(t, db, selectTTLs, "100 100 100 100")
}

func TestKeepTTLNeverWritesNewPermanentCell(t *testing.T) {
	for _, test := range []struct{ columnOptions, tableOptions, rowTTL, expectedTTL string }{
		{rowTTL: "0"},
		{rowTTL: "50", expectedTTL: "50"},
		{rowTTL: "0", tableOptions: "WITH default_time_to_live = 40", expectedTTL: "40"},
		{rowTTL: "0", tableOptions: "WITH max_time_to_live = 70", expectedTTL: "70"},
		{rowTTL: "0", columnOptions: "DEFAULT TTL 30", expectedTTL: "30"},
		{rowTTL: "50", columnOptions: "DEFAULT TTL 0"},
	} {
		db, _ := openInMemory(t)
		requireNoError(t, db.Exec(background, "CREATE TABLE u (k int PRIMARY KEY, name text, code text "+test.columnOptions+") "+test.tableOptions))
		requireNoError(t, db.Exec(background, "INSERT INTO u (k, name) VALUES (1, 'old') USING TTL "+test.rowTTL))
		err := db.Exec(background, "UPDATE u USING KEEP TTL SET name = 'new', code = 'c' WHERE k = 1")
		if test.expectedTTL == "" {
			expectErrorIs(t, err, ErrNotApplied)
			expectRows(t, db, "SELECT name, code FROM u", "'old' null")
		} else {
			requireNoError(t, err)
			expectRows(t, db, "SELECT name, TTL(code) FROM u", "'new' "+test.expectedTTL)
		}
	}
}

func TestRowMarkerExpiresWithLongestColumnDefaultTTL(t *testing.T) {
	db, clock := openInMemory(t)
	requireNoError(t, db.RunScript(background, strings.NewReader(`
		CREATE TABLE u (k int PRIMARY KEY, name text, code text DEFAULT TTL 10, tags set<int> DEFAULT TTL 20);
		INSERT INTO u (k, code) VALUES (1, 'c');
		INSERT INTO u (k, name, code, tags) VALUES (2, null, 'c', {1});
		INSERT INTO u JSON '{"k": 3, "code": "c"}';
		INSERT INTO u (k, name, code) VALUES (4, 'ann', 'c');
		INSERT INTO u (k) VALUES (5);
		INSERT INTO u (k, code) VALUES (6, 'c') USING TTL 0;`)))
	expectRows(t, db, "SELECT k, TTL(*) FROM u WHERE k IN (1, 2, 3, 4, 5, 6)", "1 10; 2 20; 3 10; 4 null; 5 null; 6 null")
	clock.Advance(20 * time.Second)
	expectRows(t, db, "SELECT k FROM u WHERE k IN (1, 2, 3, 4, 5, 6)", "4; 5; 6")
}

func TestExpiryInSecondsIsRejected(t *testing.T) {
	db, _ := openInMemory(t)
	const insert = "INSERT INTO t (k, c) VALUES (1, 1) USING EXPIRY "
	expectErrorKind(t, db.Exec(background, insert+"1893456060"), Invalid, "milliseconds")
	expectErrorKind(t, db.Exec(background, insert+"?", testStart.Unix()+60), Invalid, "before 2001")
	expectErrorKind(t, db.Exec(background, insert+"'2000-12-31T23:59:59Z'"), Invalid, "before 2001")
	requireNoError(t, db.Exec(background, insert+"'2001-01-01T00:00:00Z'"))
}
