package engine

import (
	"context"

	"github.com/ebbdb/ebb/engine/internal/exec"
	"github.com/ebbdb/ebb/parser/ast"
)

// BatchKind is the kind of a batch. The values are those of the native protocol.
type BatchKind uint8

// The kinds of batch. All are atomic, across tables and crashes.
const (
	LoggedBatch   = BatchKind(ast.LoggedBatch)
	UnloggedBatch = BatchKind(ast.UnloggedBatch)
	// CounterBatch holds only counter updates, which a LoggedBatch rejects.
	CounterBatch = BatchKind(ast.CounterBatch)
)

// Batch is a list of writes that [DB.ExecBatch] applies together or not at all,
// with one timestamp. The zero value is an empty logged batch.
type Batch struct {
	Kind    BatchKind
	entries []batchEntry
}

type batchEntry struct {
	source exec.Source
	args   []any
}

// Add appends a write. Its arguments are not read until the batch is executed.
func (b *Batch) Add(cql string, args ...any) {
	b.entries = append(b.entries, batchEntry{source: exec.Source{Text: cql}, args: args})
}

// AddStmt appends a prepared write.
func (b *Batch) AddStmt(stmt *Stmt, args ...any) {
	b.entries = append(b.entries, batchEntry{source: exec.Source{Statement: stmt.statement}, args: args})
}

// Len returns the number of writes.
func (b *Batch) Len() int { return len(b.entries) }

// Reset empties the batch for reuse.
func (b *Batch) Reset() {
	clear(b.entries)
	b.entries = b.entries[:0]
}

// ExecBatch applies a batch. If it has conditions and one fails, nothing is
// written and the error is [ErrNotApplied].
func (db *DB) ExecBatch(ctx context.Context, batch *Batch) error {
	return db.session.ExecBatch(ctx, batch)
}

// QueryBatch applies a batch. If it has conditions, the rows are its result:
// [applied], and the current rows if that is false.
func (db *DB) QueryBatch(ctx context.Context, batch *Batch) (*Rows, error) {
	return db.session.QueryBatch(ctx, batch)
}

// ExecBatch is like [DB.ExecBatch].
func (s *Session) ExecBatch(ctx context.Context, batch *Batch) error {
	rows, err := s.QueryBatch(ctx, batch)
	if err != nil {
		return err
	}
	return publicError(rows.result.Discard())
}

// QueryBatch is like [DB.QueryBatch].
func (s *Session) QueryBatch(ctx context.Context, batch *Batch) (*Rows, error) {
	keyspace, options := s.Keyspace(), exec.Options{Time: s.inner.Executor.Store.Now()}
	x, err := s.inner.StartBatch(ctx, ast.BatchKind(batch.Kind), len(batch.entries), &options, func(index int) (*exec.Execution, error) {
		entry := batch.entries[index]
		entry.source.Keyspace = keyspace
		return s.inner.StartWithArgs(ctx, entry.source, &options, entry.args)
	})
	if err != nil {
		return nil, publicError(err)
	}
	rows := new(Rows)
	if err := exec.Execute(x, &rows.result); err != nil {
		return nil, publicError(err)
	}
	return rows, nil
}
