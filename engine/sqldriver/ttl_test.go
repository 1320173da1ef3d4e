package sqldriver_test

import (
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/sqldriver"
)

const createTable = `CREATE TABLE t (k int PRIMARY KEY, v text DEFAULT TTL 60)`

func TestTTLRoundTrip(t *testing.T) {
	store, err := engine.Open("", engine.Options{InMemory: true, Keyspace: "app", Clock: engine.NewManualClock(time.Now())})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if err := errors.Join(store.Exec(t.Context(), createKeyspace), store.Exec(t.Context(), createTable)); err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(sqldriver.NewConnector(store))
	defer db.Close()
	for _, expected := range []sqldriver.TTL{{Duration: 5 * time.Minute, Valid: true}, {}} {
		if _, err := db.Exec(`UPDATE t USING TTL ? SET v = 'x' WHERE k = 1`, expected); err != nil {
			t.Fatal(err)
		}
		actual := sqldriver.TTL{Duration: time.Hour, Valid: true}
		if err := db.QueryRow(`SELECT TTL(v) FROM t`).Scan(&actual); err != nil || actual != expected {
			t.Errorf("scanned %v with error %v, expected %v", actual, err, expected)
		}
	}
	for _, selector := range []string{"v", "WRITETIME(v)", "-k"} {
		if db.QueryRow(`SELECT `+selector+` FROM t`).Scan(new(sqldriver.TTL)) == nil {
			t.Errorf("%s was scanned as a TTL", selector)
		}
	}
}

func TestUnsetArgumentsRejected(t *testing.T) {
	type timeout time.Duration
	db := openDB(t, ":memory:?keyspace=app", createKeyspace, createTable)
	zeroTimes := []any{time.Time{}, new(new(time.Time)), sql.NullTime{Valid: true}, sql.Null[time.Time]{Valid: true}}
	for option, arguments := range map[string][]any{
		"TTL": {
			time.Duration(0), 300 * time.Nanosecond, (*time.Duration)(nil), timeout(300 * time.Millisecond),
			sql.Null[time.Duration]{Valid: true}, sqldriver.TTL{Valid: true}, (*sqldriver.TTL)(nil),
		},
		"EXPIRY":    zeroTimes,
		"TIMESTAMP": zeroTimes,
	} {
		for _, argument := range arguments {
			_, err := db.Exec(`UPDATE t USING `+option+` ? SET v = 'x' WHERE k = 1`, argument)
			if cqlErr, ok := errors.AsType[*engine.Error](err); !ok || cqlErr.Kind != engine.Invalid {
				t.Errorf("USING %s with %#v returned %v, expected an Invalid error", option, argument, err)
			}
		}
	}
}
