package engine

import (
	"context"
	"time"

	"github.com/ebbdb/ebb/engine/internal/exec"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/storage"
)

// DB is an open store. It is safe for concurrent use.
type DB struct {
	executor *exec.Executor
	session  Session
}

// Open opens the store in dir, or creates one if dir is missing or empty. It
// does not change a directory that holds anything else.
func Open(dir string, options Options) (*DB, error) { return open(dir, options, storage.Options{}) }

// open is Open with the storage options that [Options] does not offer.
func open(dir string, options Options, base storage.Options) (*DB, error) {
	storageOptions, err := options.toStorage(dir, base)
	if err != nil {
		return nil, err
	}
	executor, err := exec.Open(dir, storageOptions, UnsetValue{})
	if err != nil {
		return nil, publicError(err)
	}
	return &DB{executor: executor, session: Session{executor.NewSharedSession(options.Keyspace)}}, nil
}

// Close makes every write durable and releases the directory. Calls in progress
// and open rows fail with [ErrClosed]. Closing again does nothing.
func (db *DB) Close() error { return publicError(db.executor.Close()) }

// Now returns the store's time, by which cells expire. It never decreases.
func (db *DB) Now() time.Time { return db.executor.Store.Now() }

// Sync returns once every write so far is as durable as [Options.Sync] asks.
// Only requests with [Request.DeferSync] need it.
func (db *DB) Sync() error {
	if err := db.executor.CheckOpen(context.Background()); err != nil {
		return err
	}
	return publicError(db.executor.Sync())
}

// Unset, as an argument, leaves a bind marker without a value. The column keeps what
// it has, where nil would delete it, and an unset TTL takes the default.
var Unset UnsetValue

// UnsetValue is the type of [Unset].
type UnsetValue struct{}

// WithMemoryReservation returns a context under which statements report the memory
// of their computed values and current row, so that a program can bound the total
// of those that run at once. A statement calls reserve, on the caller's goroutine, each
// time it needs size more bytes; all are free again once its result is closed. If
// reserve returns an error, the statement fails and has written nothing. reserve must
// not block or run statements, because the statement may hold locks.
func WithMemoryReservation(ctx context.Context, reserve func(size int) error) context.Context {
	return plan.WithReserveFunc(ctx, reserve)
}

// Exec runs a statement and discards its rows. A write is durable when it returns.
// One with a condition that failed returns [ErrNotApplied].
func (db *DB) Exec(ctx context.Context, cql string, args ...any) error {
	return db.session.Exec(ctx, cql, args...)
}

// Query runs a statement and streams its rows, from one snapshot.
func (db *DB) Query(ctx context.Context, cql string, args ...any) (*Rows, error) {
	return db.session.Query(ctx, cql, args...)
}

// QueryRow runs a statement and keeps its first row. Any error is returned by [Row.Scan].
func (db *DB) QueryRow(ctx context.Context, cql string, args ...any) *Row {
	row := db.session.queryRow(ctx, nil, cql, args)
	return &row
}

// Prepare compiles a statement, to run it many times.
func (db *DB) Prepare(ctx context.Context, cql string) (*Stmt, error) {
	return db.session.Prepare(ctx, cql)
}
