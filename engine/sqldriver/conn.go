package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/ebbdb/ebb/engine"
)

// ErrNoTransactions is returned by Begin and BeginTx.
var ErrNoTransactions = errors.New("CQL has no transactions: use BEGIN BATCH ... APPLY BATCH for atomic writes, and IF for conditional ones")

type conn struct {
	db     *engine.DB
	ownsDB bool
}

func (c *conn) Close() error {
	if c.ownsDB {
		return c.db.Close()
	}
	return nil
}

func (*conn) Begin() (driver.Tx, error) { return nil, ErrNoTransactions }

func (*conn) BeginTx(context.Context, driver.TxOptions) (driver.Tx, error) {
	return nil, ErrNoTransactions
}

// CheckNamedValue accepts every argument, because the engine converts each to its bind marker's type.
func (*conn) CheckNamedValue(*driver.NamedValue) error { return nil }

func (c *conn) Ping(ctx context.Context) error {
	return c.db.Exec(ctx, "SELECT key FROM system.local")
}

// ExecContext reports no affected row count, because a CQL write does not compute one.
func (c *conn) ExecContext(ctx context.Context, cql string, args []driver.NamedValue) (driver.Result, error) {
	return driver.ResultNoRows, c.db.Exec(ctx, cql, toArguments(args)...)
}

func (c *conn) QueryContext(ctx context.Context, cql string, args []driver.NamedValue) (driver.Rows, error) {
	return newRows(c.db.Query(ctx, cql, toArguments(args)...))
}

func (c *conn) Prepare(cql string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), cql)
}

func (c *conn) PrepareContext(ctx context.Context, cql string) (driver.Stmt, error) {
	prepared, err := c.db.Prepare(ctx, cql)
	if err != nil {
		return nil, err
	}
	return stmt{prepared}, nil
}

type stmt struct{ prepared *engine.Stmt }

func (stmt) Close() error { return nil }

// NumInput returns -1 so that the engine checks the argument count: one named
// argument may bind several markers.
func (stmt) NumInput() int { return -1 }

func (s stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return driver.ResultNoRows, s.prepared.Exec(ctx, toArguments(args)...)
}

func (s stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return newRows(s.prepared.Query(ctx, toArguments(args)...))
}

func (s stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), toNamedValues(args))
}

func (s stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), toNamedValues(args))
}

func toNamedValues(values []driver.Value) []driver.NamedValue {
	args := make([]driver.NamedValue, len(values))
	for i, value := range values {
		args[i].Value = value
	}
	return args
}

func toArguments(values []driver.NamedValue) []any {
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = value.Value
		if value.Name != "" {
			args[i] = sql.Named(value.Name, value.Value)
		}
	}
	return args
}
