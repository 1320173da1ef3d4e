package engine

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/storage"
)

// failingLogWriter fails the test when anything is logged, such as an error of background work.
type failingLogWriter struct{ testing.TB }

func (t failingLogWriter) Write(line []byte) (int, error) {
	t.Errorf("logged: %s", line)
	return len(line), nil
}

// testDB is a durable store on a given filesystem, with a manual clock.
type testDB struct {
	*DB
	t       testing.TB
	fs      vfs.FS
	clock   *ManualClock
	options Options
}

// newTestDB opens a store and runs the script schema. The store is checked and closed when the test ends.
func newTestDB(t testing.TB, fs vfs.FS, options Options, schema string) *testDB {
	t.Helper()
	db := &testDB{t: t, fs: fs, clock: NewManualClock(testStart), options: options}
	db.open()
	t.Cleanup(func() {
		if err := db.Check(background); err != nil && !errors.Is(err, ErrClosed) {
			t.Error(err)
		}
		requireNoError(t, db.Close())
	})
	requireNoError(t, db.RunScript(background, strings.NewReader(schema)))
	return db
}

func (db *testDB) open() {
	db.t.Helper()
	db.options.Clock = db.clock
	db.options.Logger = slog.New(slog.NewTextHandler(failingLogWriter{db.t}, &slog.HandlerOptions{Level: slog.LevelError}))
	opened, err := open("store", db.options, storage.Options{FS: db.fs})
	requireNoError(db.t, err)
	db.DB = opened
}

func (db *testDB) reopen() {
	db.t.Helper()
	requireNoError(db.t, db.Close())
	db.open()
}

func (db *testDB) exec(cql string, args ...any) {
	db.t.Helper()
	if err := db.Exec(background, cql, args...); err != nil {
		db.t.Fatalf("%s: %v", cql, err)
	}
}
