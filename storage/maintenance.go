package storage

import (
	"cmp"
	"context"
	"errors"

	"github.com/ebbdb/ebb/storage/internal/erasure"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Flush moves recent writes from the memtable into SSTables. It changes no read.
func (s *Store) Flush(ctx context.Context) error {
	if err := s.acquireForWrite(); err != nil {
		return err
	}
	defer s.db.Release()
	return s.flush(ctx)
}

func (s *Store) flush(ctx context.Context) error { return cmp.Or(s.db.Flush(ctx), s.db.Recover()) }

// Compact collects everything that is due in the tables, or with none in the whole store. When it
// returns nil, no file holds a value that had expired or been deleted, except in a row's key or in an expiry log.
func (s *Store) Compact(ctx context.Context, tables ...*Table) error {
	if err := s.acquireForWrite(); err != nil {
		return err
	}
	defer s.db.Release()
	var states []*table.Table
	var ranges []keys.Range
	for _, t := range tables {
		states, ranges = append(states, t.state), append(ranges, keys.TableRange(t.state.ID))
	}
	isWholeStore := len(tables) == 0
	if isWholeStore {
		states, ranges = s.tables.List(), []keys.Range{keys.UserTablesRange()}
		if err := s.collector.FreeDroppedTables(ctx); err != nil {
			return err
		}
	}
	garbageBytes, rounds := make([]int64, len(states)), make([]erasure.Round, len(states))
	for i, t := range states {
		pass := s.collector.NewPass(ctx, t)
		err := pass.CollectAll()
		if err == nil {
			rounds[i], err = pass.BeginErasure()
		}
		if err != nil && (!isWholeStore || !errors.Is(err, rowdata.ErrTableDropped)) {
			return err
		}
		garbageBytes[i] = t.GarbageBytes.Load()
	}
	if err := s.db.RewriteForErasure(ctx, ranges); err != nil {
		return err
	}
	for i, t := range states {
		if err := s.collector.SubtractGarbage(ctx, t, garbageBytes[i]); err != nil && !errors.Is(err, rowdata.ErrTableDropped) {
			return err
		}
	}
	if err := s.db.EraseObsoleteFiles(ctx, s.cursors.WatchOpenCursors()); err != nil {
		return err
	}
	for i, t := range states {
		if err := t.Erasure.FinishRound(rounds[i]); err != nil {
			return err
		}
	}
	return nil
}

// Backup copies one snapshot of the store into the directory at path, which must be missing or empty,
// and outside the store's. Writes continue meanwhile. The copy shares no file with the store, has
// passed every checksum, and opens as a store only once it is complete.
func (s *Store) Backup(ctx context.Context, path string) error {
	if err := s.db.Acquire(); err != nil {
		return err
	}
	defer s.db.Release()
	// A cursor makes Compact aware of the files that the copy holds. The copy finishes any pending range delete itself.
	cursor, err := s.openCursor(ctx, 0, nil)
	if err != nil {
		return err
	}
	defer cursor.Close()
	// A store in memory keeps no record of its clock.
	return s.db.Backup(ctx, path, cursor.pooled.GetIterator(), s.clock.GetEntry())
}

// ResetClock deletes what has expired by the store's time, and then sets that time to the wall clock's.
// Cells that were written under the clock that was ahead keep their remaining TTL, and lose to later
// writes. Nothing else may use the store meanwhile.
func (s *Store) ResetClock(ctx context.Context) error {
	if err := s.acquireForWrite(); err != nil {
		return err
	}
	defer s.db.Release()
	s.collector.Stop()
	defer s.collector.Start()
	return s.collector.ResetClock(ctx)
}
