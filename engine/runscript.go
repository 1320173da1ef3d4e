package engine

import (
	"cmp"
	"context"
	"io"

	"github.com/ebbdb/ebb/internal/cqlscript"
	"github.com/ebbdb/ebb/internal/dumpfile"
)

// RunScript runs the statements in r in a new session, and stops at the first
// that fails with a [*ScriptError]. Earlier statements stay applied, and all are
// durable when it returns. Rows are discarded, and so is the result of a
// lightweight transaction. The cells of a dump keep their expiration times.
//
// The last statement may lack its semicolon if r is a file or is in memory. In
// a pipe or another stream, which can be truncated, only a read may.
func (db *DB) RunScript(ctx context.Context, r io.Reader) error {
	return db.Session().RunScript(ctx, r)
}

// RunScript is like [DB.RunScript], but a USE in the script changes this session.
func (s *Session) RunScript(ctx context.Context, r io.Reader) (err error) {
	if err := s.inner.Executor.CheckOpen(ctx); err != nil {
		return err
	}
	script := s.Wire().Script()
	defer func() { err = cmp.Or(script.Flush(), err) }()
	options := cqlscript.Options{IsStream: !cqlscript.IsFileOrMemory(r), RequireDumpEnd: true}
	for statement, err := range cqlscript.NewReader(script.Input(r), options).All() {
		if err != nil {
			return err
		}
		if statement.Err != nil {
			return newScriptError(statement.Statement, publicError(statement.Err))
		}
		result, err := script.RunStatement(ctx, statement.Text)
		if err == nil {
			_, err = result.inner.Drain()
		}
		if err != nil {
			return newScriptError(statement.Statement, err)
		}
	}
	return nil
}

// RunStatement is [Script.Run] for a statement that was read from a script. If it is
// from a dump for Cassandra, its cells get their original expiration time instead of
// a TTL that would count from now.
func (s *Script) RunStatement(ctx context.Context, cql string) (*Result, error) {
	return s.Run(ctx, dumpfile.RewriteTTL(cql, nil))
}
