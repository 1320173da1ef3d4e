package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ebbdb/ebb/storage/internal/verify"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Check reads the whole store, and returns an error that wraps ErrCorruption if a checksum
// fails, a record does not decode, or an index differs from its rows. visitRow gets every live
// row. Writes may continue meanwhile, but not schema updates or index builds.
func (s *Store) Check(ctx context.Context, visitRow func(tableID uint32, row *rowdata.Row) error) error {
	if err := s.db.Acquire(); err != nil {
		return err
	}
	defer s.db.Release()
	if err := s.db.VerifySSTables(ctx); err != nil {
		return err
	}
	var firstErr error
	for _, t := range s.tables.List() {
		err := s.checkTable(ctx, &Table{store: s, state: t}, func(row *rowdata.Row) error { return visitRow(t.ID, row) })
		if err != nil && !errors.Is(err, rowdata.ErrTableDropped) {
			firstErr = cmp.Or(firstErr, fmt.Errorf("table %d: %w", t.ID, err))
		}
	}
	return firstErr
}

func (s *Store) checkTable(ctx context.Context, t *Table, visitRow func(*rowdata.Row) error) error {
	now := s.clock.Now()
	cursor, err := s.NewCursor(ctx, now, t)
	if err != nil {
		return err
	}
	defer cursor.Close()
	secondCursor, err := cursor.Fork()
	if err != nil {
		return err
	}
	defer secondCursor.Close()
	schema, err := cursor.pooled.GetSchema(t.state)
	if err != nil {
		return err
	}
	check := verify.Table{
		DB: s.db, ID: t.state.ID, Schema: schema, Now: now, VisitRow: visitRow,
		Iterator: cursor.pooled.GetIterator(), SecondIterator: secondCursor.pooled.GetIterator(),
	}
	return check.Run(ctx)
}
