package storage

import (
	"bytes"
	"cmp"
	"context"

	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/erasure"
	"github.com/ebbdb/ebb/storage/internal/gc"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// SchemaUpdate is a change to the catalog and to the tables that it describes.
type SchemaUpdate struct {
	// Put stores catalog entries, which are opaque to the store, and Remove deletes some.
	Put    map[string][]byte
	Remove []string
	// PutLocked, if not nil, returns more entries to store. It is called once no transaction can change the tables.
	PutLocked func() map[string][]byte
	// Define creates or redefines tables by id, which is above 0 and never reused. What a
	// new schema omits is deleted: columns, indexes, the expiry log. A new index is
	// maintained immediately, and needs [Table.BuildIndex] for older rows.
	Define map[uint32]rowdata.TableSchema
	// Drop deletes tables with all that they hold.
	Drop []uint32
}

// ReadCatalog returns every catalog entry.
func (s *Store) ReadCatalog() (map[string][]byte, error) {
	if err := s.db.Acquire(); err != nil {
		return nil, err
	}
	defer s.db.Release()
	entries := map[string][]byte{}
	err := s.db.ForEach(keys.SpaceRange(keys.StoreTable, keys.CatalogSpace), func(key, entry []byte) (bool, error) {
		entries[keys.CatalogName(key)] = bytes.Clone(entry)
		return true, nil
	})
	return entries, err
}

// Table returns the handle of a defined table, or nil.
func (s *Store) Table(id uint32) *Table {
	handle, _ := s.handles.Load(id)
	found, _ := handle.(*Table)
	return found
}

// UpdateSchema applies a change atomically, between the transactions of the tables that it names. Like
// a commit, it is durable after [Store.Sync]. Defining tables as they were before Open writes nothing.
func (s *Store) UpdateSchema(ctx context.Context, update SchemaUpdate) error {
	if err := s.acquireForWrite(); err != nil {
		return err
	}
	defer s.db.Release()
	s.schemaMu.Lock()
	defer s.schemaMu.Unlock()
	// A drop is the way out of a full disk, so it proceeds even if it must stay in memory at first.
	if len(update.Drop) == 0 && len(update.Put) > 0 && s.isLoaded {
		if err := s.db.Recover(); err != nil {
			return err
		}
	}
	schemas, err := s.compileSchemas(ctx, update)
	if err != nil {
		return err
	}
	if err := s.commitSchemas(ctx, update, schemas); err != nil {
		return err
	}
	needsFreeing := len(update.Drop) > 0 && s.db.IsLowOnSpace()
	for _, id := range update.Drop {
		needsFreeing = needsFreeing || s.db.CheckTable(id) != nil
	}
	if needsFreeing {
		s.collector.RunLogged("freeing dropped tables", func() error { return s.collector.FreeDroppedTables(context.WithoutCancel(ctx)) })
	}
	s.manager.Signals.NotifyCollectors()
	s.manager.Signals.Compaction.Notify()
	s.manager.Signals.Erasure.Notify()
	s.isolateTables()
	return nil
}

// maxIsolatedPurgeSeconds is the longest PurgeWithinSeconds with which a table gets SSTables of its own.
const maxIsolatedPurgeSeconds = 60 * 60

// isolateTables keeps the frequent compactions that erase one table from rewriting the others.
func (s *Store) isolateTables() {
	var tableIDs []uint32
	for _, t := range s.tables.List() {
		if schema, err := t.GetSchema(); err == nil && schema.PurgeWithinSeconds > 0 && schema.PurgeWithinSeconds <= maxIsolatedPurgeSeconds {
			tableIDs = append(tableIDs, t.ID)
		}
	}
	s.db.IsolateTables(tableIDs)
}

// compileSchemas returns the next schema of each table that update names, which is nil for a drop.
func (s *Store) compileSchemas(ctx context.Context, update SchemaUpdate) (map[*table.Table]*table.Schema, error) {
	schemas := map[*table.Table]*table.Schema{}
	for id, definition := range update.Define {
		t := s.tables.Get(id)
		if t == nil {
			var err error
			t, err = table.Load(id, s.manager.Dependencies)
			if err != nil {
				return nil, err
			}
		}
		schemas[t] = t.NewSchema(definition)
		if err := s.collectBeforeLogChange(ctx, t, schemas[t]); err != nil {
			return nil, err
		}
	}
	for _, id := range update.Drop {
		if t := s.tables.Get(id); t != nil {
			schemas[t] = nil
		}
	}
	return schemas, nil
}

// collectBeforeLogChange collects a table whose expiry log is about to start or to lose
// a column, so that what is logged does not depend on the garbage collector's progress.
func (s *Store) collectBeforeLogChange(ctx context.Context, t *table.Table, next *table.Schema) error {
	previous, err := t.GetSchema()
	if err != nil || !next.HasExpiryLog() || previous.HasExpiryLog() && !previous.Layout.DropsCells(&next.Layout) {
		return nil
	}
	return s.collector.NewPass(ctx, t).CollectDue()
}

func (s *Store) commitSchemas(ctx context.Context, update SchemaUpdate, schemas map[*table.Table]*table.Schema) error {
	tx, err := s.manager.NewTxn(commit.SchemaChange)
	if err != nil {
		return err
	}
	for t := range schemas {
		tx.AddLock(t, locks.WholeTable)
	}
	if err := tx.Start(ctx); err != nil {
		return err
	}
	defer tx.End()
	for _, name := range update.Remove {
		tx.Batch.Delete(keys.CatalogKey(name))
	}
	for name, entry := range update.Put {
		tx.Batch.Set(keys.CatalogKey(name), entry)
	}
	if update.PutLocked != nil {
		for name, entry := range update.PutLocked() {
			tx.Batch.Set(keys.CatalogKey(name), entry)
		}
	}
	for t, next := range schemas {
		if err := s.deleteRemovedParts(tx, t, next); err != nil {
			return err
		}
		if next != nil {
			s.initializeErasure(tx, t)
		}
		if isLoaded := tx.GetWriter(t).Schema != nil; isLoaded && next != nil && next.HasExpiryLog() {
			// The log cannot wait for the full scan that would rebuild these after a crash.
			gc.WriteOpenBuckets(tx, t)
		}
	}
	for _, id := range update.Drop {
		gc.MarkDropped(&tx.Batch, id)
	}
	// The schemas are installed first, so that no reader uses an index that its snapshot lacks.
	previous := map[*table.Table]*table.Schema{}
	for t, next := range schemas {
		previous[t] = t.SwapSchema(next)
	}
	if err := tx.CommitBatch(ctx, kv.WriteMetadata); err != nil {
		for t, schema := range previous {
			t.SwapSchema(schema)
		}
		return err
	}
	for t, next := range schemas {
		s.registerTable(t, next)
		if next == nil {
			err = cmp.Or(err, s.collector.ScheduleDropErasure(t, previous[t]))
		}
	}
	return err
}

// initializeErasure gives a table its first erasure record. One that is loaded without it was written by
// a format version that did not erase, so its files and its rows may hold values of any age.
func (s *Store) initializeErasure(tx *commit.Txn, t *table.Table) {
	if s.isLoaded || s.db.IsNew() {
		t.Erasure.Initialize(&tx.Batch, erasure.NotPending)
	} else if t.Erasure.Initialize(&tx.Batch, 0) {
		t.ScheduleFullScan(&tx.Batch)
	}
}

// deleteRemovedParts deletes what the table's current schema has and next lacks.
func (s *Store) deleteRemovedParts(tx *commit.Txn, t *table.Table, next *table.Schema) error {
	writer := tx.GetWriter(t)
	if next == nil {
		writer.DiscardPendingDeletes()
		return s.collector.ScheduleDropErasure(t, writer.Schema)
	}
	if writer.Schema == nil {
		return nil
	}
	dropsCells, droppedRanges := writer.Schema.Layout.DropsCells(&next.Layout), writer.Schema.ListDroppedRanges(next)
	if !dropsCells && len(droppedRanges) == 0 {
		return nil
	}
	if dropsCells {
		t.ScheduleFullScan(&tx.Batch)
	}
	for _, keyRange := range droppedRanges {
		if err := t.DeleteRange(s.db, &tx.Batch, keyRange); err != nil {
			return err
		}
	}
	return t.Erasure.MarkPending(tx.Now())
}

// registerTable makes a table available, or removes it if schema is nil.
func (s *Store) registerTable(t *table.Table, schema *table.Schema) {
	if schema == nil {
		s.tables.Remove(t.ID)
		s.handles.Delete(t.ID)
		t.ExpiryLog.ApplySchema(rowdata.LogSchema{})
		return
	}
	s.tables.Add(t)
	s.handles.LoadOrStore(t.ID, &Table{store: s, state: t})
	t.ExpiryLog.ApplySchema(schema.ExpiryLog)
}
