package engine

import (
	"context"

	"github.com/ebbdb/ebb/engine/internal/exec"
	"github.com/ebbdb/ebb/engine/internal/plan"
)

// Session runs statements with a keyspace of its own, which USE changes. It holds
// no resources, and is safe for concurrent use.
type Session struct{ inner *exec.Session }

// Session returns a new session, which starts in [Options.Keyspace].
func (db *DB) Session() *Session { return &Session{db.session.inner.Fork()} }

// Keyspace returns the keyspace of unqualified names, or "" if there is none.
func (s *Session) Keyspace() string { return s.inner.Keyspace() }

// Exec is like [DB.Exec].
func (s *Session) Exec(ctx context.Context, cql string, args ...any) error {
	return s.exec(ctx, nil, cql, args)
}

// Query is like [DB.Query].
func (s *Session) Query(ctx context.Context, cql string, args ...any) (*Rows, error) {
	return s.query(ctx, nil, cql, args)
}

// QueryRow is like [DB.QueryRow].
func (s *Session) QueryRow(ctx context.Context, cql string, args ...any) *Row {
	row := s.queryRow(ctx, nil, cql, args)
	return &row
}

// Prepare is like [DB.Prepare]. The statement keeps the session's current keyspace.
func (s *Session) Prepare(ctx context.Context, cql string) (*Stmt, error) {
	statement, _, err := s.inner.Executor.Prepare(ctx, cql, s.Keyspace())
	if err != nil {
		return nil, publicError(err)
	}
	return &Stmt{session: s, statement: statement}, nil
}

// defaultOptions is never changed.
var defaultOptions exec.Options

// execute runs statement, or if that is nil, cql.
func (s *Session) execute(ctx context.Context, statement *exec.Statement, cql string, args []any, result *exec.Result) error {
	x, err := s.inner.StartWithArgs(ctx, exec.Source{Statement: statement, Text: cql, Keyspace: s.Keyspace()}, &defaultOptions, args)
	if err == nil {
		err = exec.Execute(x, result)
	}
	return publicError(err)
}

// executePlan runs a plan of package command.
func (s *Session) executePlan(ctx context.Context, p plan.Plan, result *exec.Result) error {
	x, err := s.inner.StartPlan(ctx, p)
	if err == nil {
		err = exec.Execute(x, result)
	}
	return publicError(err)
}

func (s *Session) exec(ctx context.Context, statement *exec.Statement, cql string, args []any) error {
	var result exec.Result
	if err := s.execute(ctx, statement, cql, args, &result); err != nil {
		return err
	}
	return publicError(result.Discard())
}

func (s *Session) query(ctx context.Context, statement *exec.Statement, cql string, args []any) (*Rows, error) {
	rows := new(Rows)
	if err := s.execute(ctx, statement, cql, args, &rows.result); err != nil {
		return nil, err
	}
	return rows, nil
}

// queryRow returns a value so that its callers are inlined, and the Row stays on the stack.
func (s *Session) queryRow(ctx context.Context, statement *exec.Statement, cql string, args []any) Row {
	var result exec.Result
	if err := s.execute(ctx, statement, cql, args, &result); err != nil {
		return Row{err: err}
	}
	return newRow(&result)
}
