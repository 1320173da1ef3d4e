package engine

import (
	"context"
	"io"

	"github.com/ebbdb/ebb/engine/internal/exec"
	"github.com/ebbdb/ebb/internal/cqlscript"
)

// Script runs statements in order on a session, faster than separate calls do: consecutive
// writes that read nothing share a commit, and syncs are deferred until the writes could be
// observed. It is for one goroutine.
//
// Between calls it may hold uncommitted writes, and the locks of their tables. So call
// [Script.Flush] before any output, before waiting for anything, before using the store in
// another way, and at the end.
type Script struct {
	inner  *exec.Script
	result Result
}

// Script returns a script on the session.
func (w Wire) Script() *Script { return &Script{inner: w.session.NewScript()} }

// Run executes one statement. Rows and errors are returned only when all that
// came before is durable. The result is valid until the next call.
func (s *Script) Run(ctx context.Context, cql string) (*Result, error) {
	s.result.Close()
	s.result = Result{}
	if err := s.inner.Run(ctx, cql, &s.result.inner); err != nil {
		return nil, publicError(err)
	}
	return s.result.fill(), nil
}

// Load executes a prepared write with values as in [Request], which the caller may
// reuse immediately. A row that is rejected fails alone, and flushes nothing.
func (s *Script) Load(ctx context.Context, p *Prepared, values [][]byte, unset []bool) error {
	s.result.Close()
	return publicError(s.inner.Load(ctx, p.statement, exec.RawValues{Values: values, Unset: unset}))
}

// Flush makes every statement so far visible and durable. It is cheap when they already are.
func (s *Script) Flush() error { return publicError(s.inner.Flush()) }

// Input wraps the reader that the script's statements or rows come from, to flush
// if a read blocks. It must be read by the script's goroutine.
func (s *Script) Input(r io.Reader) io.Reader {
	if cqlscript.IsFileOrMemory(r) {
		return r
	}
	return s.inner.WrapInput(r)
}
