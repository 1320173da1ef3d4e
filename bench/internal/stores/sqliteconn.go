package stores

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"path/filepath"

	"github.com/mattn/go-sqlite3"
)

// sqliteConn uses the driver directly, to avoid the overhead of database/sql.
type sqliteConn struct {
	*sqlite3.SQLiteConn
	prepared map[*string]*sqlite3.SQLiteStmt
	args     []driver.NamedValue
	result   [ColumnCount + 2]driver.Value
}

func connectSQLite(dir, setup string) (*sqliteConn, error) {
	conn, err := new(sqlite3.SQLiteDriver).Open(filepath.Join(dir, "bench.db") + "?_mutex=no")
	if err != nil {
		return nil, err
	}
	c := &sqliteConn{SQLiteConn: conn.(*sqlite3.SQLiteConn), prepared: map[*string]*sqlite3.SQLiteStmt{}}
	if _, err := c.Exec(setup, nil); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *sqliteConn) close() (err error) {
	for _, stmt := range c.prepared {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, c.Close())
}

func (c *sqliteConn) prepareAndBind(sql *string, args []driver.Value) (*sqlite3.SQLiteStmt, error) {
	c.args = c.args[:0]
	for i, arg := range args {
		c.args = append(c.args, driver.NamedValue{Ordinal: i + 1, Value: arg})
	}
	if stmt, ok := c.prepared[sql]; ok {
		return stmt, nil
	}
	stmt, err := c.Prepare(*sql)
	if err != nil {
		return nil, err
	}
	c.prepared[sql] = stmt.(*sqlite3.SQLiteStmt)
	return c.prepared[sql], nil
}

func (c *sqliteConn) exec(sql *string, args ...driver.Value) (changed bool, err error) {
	stmt, err := c.prepareAndBind(sql, args)
	if err != nil {
		return false, err
	}
	result, err := stmt.ExecContext(context.Background(), c.args)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

func (c *sqliteConn) query(sql *string, columnCount int, visit func([]driver.Value) bool, args ...driver.Value) error {
	stmt, err := c.prepareAndBind(sql, args)
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(context.Background(), c.args)
	if err != nil {
		return err
	}
	values := c.result[:columnCount]
	for {
		err := rows.Next(values)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return errors.Join(err, rows.Close())
		}
		if !visit(values) {
			break
		}
	}
	return rows.Close()
}

// querySingleValue returns the first column of a query's first row, or the zero value if there is no row.
func querySingleValue[T int64 | []byte](c *sqliteConn, sql *string, args ...driver.Value) (value T, err error) {
	err = c.query(sql, 1, func(values []driver.Value) bool {
		value, _ = values[0].(T)
		return false
	}, args...)
	return value, err
}
