package engine

import (
	"context"

	"github.com/ebbdb/ebb/engine/internal/exec"
)

// Stmt is a prepared statement. It is safe for concurrent use, needs no closing,
// and compiles itself again after a schema change.
type Stmt struct {
	session   *Session
	statement *exec.Statement
}

// Exec is like [DB.Exec].
func (s *Stmt) Exec(ctx context.Context, args ...any) error {
	return s.session.exec(ctx, s.statement, "", args)
}

// Query is like [DB.Query].
func (s *Stmt) Query(ctx context.Context, args ...any) (*Rows, error) {
	return s.session.query(ctx, s.statement, "", args)
}

// QueryRow is like [DB.QueryRow].
func (s *Stmt) QueryRow(ctx context.Context, args ...any) *Row {
	row := s.session.queryRow(ctx, s.statement, "", args)
	return &row
}
