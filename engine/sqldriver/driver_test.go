package sqldriver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/sqldriver"
)

const createKeyspace = `CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	db, err := sql.Open("ebb", ":memory:?keyspace=app")
	exitOnError(err)
	defer db.Close()
	for _, cql := range []string{createKeyspace, `CREATE TABLE users (id int PRIMARY KEY, name text, tags set<text>)`} {
		_, err = db.Exec(cql)
		exitOnError(err)
	}
	_, err = db.Exec(`INSERT INTO users (id, name, tags) VALUES (?, ?, ?) USING TTL ?`, 1, "Ada", []string{"b", "a"}, time.Hour)
	exitOnError(err)
	var name, tags string
	exitOnError(db.QueryRow(`SELECT name, tags FROM users WHERE id = ?`, 1).Scan(&name, &tags))
	fmt.Println(name, tags)
	// Output: Ada ["a", "b"]
}

func openDB(t *testing.T, dsn string, setup ...string) *sql.DB {
	t.Helper()
	db, err := sql.Open("ebb", dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	for _, cql := range setup {
		if _, err := db.Exec(cql); err != nil {
			t.Fatal(err)
		}
	}
	return db
}

func TestValuesRoundTrip(t *testing.T) {
	db := openDB(t, ":memory:?keyspace=app", createKeyspace,
		`CREATE TABLE t (id uuid PRIMARY KEY, n smallint, f float, at timestamp, b blob, missing text)`)
	id, timestamp := uuid.New(), time.UnixMilli(1700000000123)
	insert, err := db.Prepare(`INSERT INTO t (id, n, f, at, b) VALUES (:id, :n, :f, :at, :b)`)
	if err != nil {
		t.Fatal(err)
	}
	defer insert.Close()
	if _, err := insert.Exec(sql.Named("n", 7), sql.Named("id", id), sql.Named("f", float32(0.1)), sql.Named("at", timestamp), sql.Named("b", []byte{1})); err != nil {
		t.Fatal(err)
	}
	var (
		actualID   uuid.UUID
		n          int
		f          float32
		actualTime time.Time
		b          []byte
		nullText   sql.NullString
	)
	if err := db.QueryRow(`SELECT id, n, f, at, b, missing FROM t`).Scan(&actualID, &n, &f, &actualTime, &b, &nullText); err != nil {
		t.Fatal(err)
	}
	if actualID != id || n != 7 || f != 0.1 || !actualTime.Equal(timestamp) || string(b) != "\x01" || nullText.Valid {
		t.Errorf("read back %v %v %v %v %v %v", actualID, n, f, actualTime, b, nullText)
	}
	if _, err := db.Exec(`INSERT INTO t (id) VALUES (?) IF NOT EXISTS`, id); !errors.Is(err, engine.ErrNotApplied) {
		t.Errorf("INSERT IF NOT EXISTS of an existing row returned %v, expected ErrNotApplied", err)
	}
}

func TestPoolSharesAndClosesStore(t *testing.T) {
	dsn := filepath.Join(t.TempDir(), "data") + "?keyspace=app&sync=periodic"
	db := openDB(t, dsn, createKeyspace, `CREATE TABLE t (k int PRIMARY KEY)`)
	firstConn, err := db.Conn(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := db.Exec(`INSERT INTO t (k) VALUES (1)`); err != nil {
		t.Fatalf("second connection: %v", err)
	}
	if err := errors.Join(firstConn.Close(), db.Close()); err != nil {
		t.Fatal(err)
	}
	var k int
	if err := openDB(t, dsn).QueryRow(`SELECT k FROM t`).Scan(&k); err != nil || k != 1 {
		t.Errorf("after reopening: %d, %v", k, err)
	}
}

func TestDriverRejectsUnsupportedUse(t *testing.T) {
	db := openDB(t, ":memory:", createKeyspace)
	if _, err := db.Begin(); !errors.Is(err, sqldriver.ErrNoTransactions) {
		t.Errorf("Begin: %v", err)
	}
	if _, err := db.Exec(`USE app`); err == nil {
		t.Error("USE was accepted on a pool")
	}
	for _, dsn := range []string{"", "?keyspace=a", ":memory:?keyspce=a", ":memory:?sync=never", ":memory:?cache_size=big", ":memory:?sync=always&sync=periodic"} {
		if _, err := sql.Open("ebb", dsn); err == nil {
			t.Errorf("%q was accepted", dsn)
		}
	}
	if err := openDB(t, filepath.Join(t.TempDir(), "none")+"?must_exist=true").Ping(); err == nil {
		t.Error("must_exist created a store")
	}
}

func TestConnectorLeavesStoreOpen(t *testing.T) {
	store, err := engine.Open("", engine.Options{InMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	db := sql.OpenDB(sqldriver.NewConnector(store))
	if err := errors.Join(db.Ping(), db.Close(), store.Exec(t.Context(), createKeyspace)); err != nil {
		t.Error(err)
	}
}
