package read

import (
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/system"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// cursor reads spans of a stored or a virtual table.
type cursor struct {
	query  *query
	env    *plan.Env
	filter *rowdata.ColumnFilter
	// stored is not open for a virtual table. secondary is a second cursor on its snapshot, for index queries.
	stored, secondary storage.Cursor
	virtual           *system.Rows
	// expiryIndex is set for expiryPath.
	expiryIndex storage.ExpiryIndex
	// isPositioned is set from a seek until its rows end or are skipped.
	isPositioned bool
}

func (c *cursor) open(q *query, env *plan.Env) (err error) {
	c.query, c.env = q, env
	if q.stored == nil {
		return nil
	}
	if q.path == expiryPath {
		c.stored, c.expiryIndex, err = q.store.NewCursorWithExpiryIndex(env.Ctx, env.Now, q.stored)
		return err
	}
	c.stored, err = q.store.NewCursor(env.Ctx, env.Now, q.stored)
	if err != nil {
		return err
	}
	if index := q.where.Index(); index != nil {
		return c.stored.CheckIndex(q.stored, index.ID)
	}
	return nil
}

func (c *cursor) seek(span rowdata.Span) (err error) {
	c.isPositioned = !span.Empty()
	if !c.isPositioned {
		return nil
	}
	if c.stored.IsOpen() {
		c.stored.Seek(c.query.stored, span, c.query.isReversed, c.filter)
		return nil
	}
	c.closeVirtual()
	c.virtual, err = c.query.virtual.Scan(c.env, span, c.query.isReversed)
	return err
}

// next returns the next row of the span, or nil.
func (c *cursor) next() (row *rowdata.Row, err error) {
	if err := c.env.Err(); err != nil {
		return nil, err
	}
	switch {
	case !c.isPositioned:
	case c.virtual == nil:
		row, err = c.stored.Next()
	default:
		row, err = c.virtual.Next()
	}
	c.isPositioned = row != nil
	return row, err
}

// getSecondary returns the second cursor.
func (c *cursor) getSecondary() (secondary storage.Cursor, err error) {
	if !c.secondary.IsOpen() {
		c.secondary, err = c.stored.Fork()
	}
	return c.secondary, err
}

func (c *cursor) closeVirtual() {
	if c.virtual != nil {
		c.virtual.Close()
		c.virtual = nil
	}
}

func (c *cursor) close() {
	c.closeVirtual()
	c.secondary.Close()
	c.stored.Close()
	*c = cursor{}
}
