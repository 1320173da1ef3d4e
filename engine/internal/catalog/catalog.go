// Package catalog maintains a store's schema in three forms: JSON entries on
// disk, storage's table schemas, and the current [Snapshot].
//
// Schema changes are serialized. Package ddl computes the next schema; the catalog
// commits the entries and table schemas of only the objects that changed, in one
// batch, and then publishes the snapshot. Readers take no lock.
package catalog

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	iradix "github.com/hashicorp/go-immutable-radix/v2"

	"github.com/ebbdb/ebb/engine/internal/ddl"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/internal/system"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Catalog is the schema of an open store. It is safe for concurrent use.
type Catalog struct {
	store    *storage.Store
	openedAt time.Time
	registry system.Registry
	current  atomic.Pointer[Snapshot]

	// ddlLock is a mutex whose acquisition can be canceled by a context. It guards progress and droppedLogs.
	ddlLock  chan struct{}
	progress progressEntry
	// droppedLogs is [ddl.Env.DroppedLogs].
	droppedLogs map[ast.Name]int64

	subscribersMu sync.Mutex
	subscribers   []*func(schema.Change)
}

// Open loads the store's schema, defines its tables in storage, and aborts an interrupted index build.
func Open(store *storage.Store) (*Catalog, error) {
	entries, err := store.ReadCatalog()
	if err != nil {
		return nil, err
	}
	c := &Catalog{store: store, openedAt: store.Now(), ddlLock: make(chan struct{}, 1), droppedLogs: map[ast.Name]int64{}}
	loaded, err := c.decodeSchema(entries)
	if err != nil {
		return nil, err
	}
	update := storage.SchemaUpdate{Define: map[uint32]rowdata.TableSchema{}}
	for table := range loaded.UserTables() {
		update.Define[table.ID] = newTableSchema(table)
	}
	if len(update.Define) > 0 {
		if err := store.UpdateSchema(context.Background(), update); err != nil {
			return nil, err
		}
	}
	c.publishSnapshot(loaded, iradix.New[*storage.Table](), update)
	if err := c.abortIndexBuild(); err != nil {
		return nil, err
	}
	return c, nil
}

// Snapshot returns the current schema.
func (c *Catalog) Snapshot() *Snapshot { return c.current.Load() }

// publishSnapshot makes next the current schema. update must have been applied
// to storage, and handles holds the table handles from before update.
func (c *Catalog) publishSnapshot(next *schema.Schema, handles *iradix.Tree[*storage.Table], update storage.SchemaUpdate) {
	txn := handles.Txn()
	for id := range update.Define {
		txn.Insert(encodeHandleKey(id), c.store.Table(id))
	}
	for _, id := range update.Drop {
		txn.Delete(encodeHandleKey(id))
	}
	snapshot := &Snapshot{Schema: next, Store: c.store, handles: txn.Commit(), registry: &c.registry}
	snapshot.state = system.State{Schema: next, SchemaVersion: uuid.New(), OpenedAt: c.openedAt, GetStorageTable: snapshot.GetStorageTable}
	c.current.Store(snapshot)
}

// Apply runs a CREATE, ALTER, DROP or TRUNCATE for a session that uses keyspace.
// On return the change is visible and durable, and a new index is fully built.
// The result is the zero Change if the schema is unchanged.
func (c *Catalog) Apply(ctx context.Context, stmt ast.Statement, keyspace string) (schema.Change, error) {
	if truncate, ok := stmt.(*ast.Truncate); ok {
		return schema.Change{}, c.truncateTable(ctx, truncate.Table, keyspace)
	}
	if err := c.lockDDL(ctx); err != nil {
		return schema.Change{}, err
	}
	defer c.unlockDDL()
	old := c.Snapshot()
	result, err := ddl.Apply(old.Schema, stmt, ddl.Env{
		Keyspace:    keyspace,
		Timestamp:   c.store.Now().UnixMicro(),
		NewID:       c.allocateID,
		NewUUID:     func() [16]byte { return uuid.New() },
		DroppedLogs: c.droppedLogs,
	})
	if err != nil || len(result.Changes) == 0 {
		return schema.Change{}, err
	}
	change := result.Changes[0]
	if _, ok := stmt.(*ast.CreateIndex); ok {
		table := result.Schema.FindTable(change.Keyspace, change.Name)
		if err := c.buildIndex(ctx, table, c.progress.LastID); err != nil {
			return schema.Change{}, err
		}
		// Cancellation after the build would leave an index that storage maintains but the schema lacks.
		ctx = context.WithoutCancel(ctx)
	}
	update := newSchemaUpdate(old.Schema, result)
	publishDroppedLogs := c.trackDroppedLogs(old, result, &update)
	if err := c.commitUpdate(ctx, update); err != nil {
		return schema.Change{}, err
	}
	publishDroppedLogs()
	c.publishSnapshot(result.Schema, old.handles, update)
	if err := c.store.Sync(); err != nil {
		return schema.Change{}, err
	}
	c.notifySubscribers(result.Changes)
	return change, nil
}

// allocateID returns an unused id for a table or index. The caller holds ddlLock.
func (c *Catalog) allocateID() uint32 {
	c.progress.LastID++
	return c.progress.LastID
}

// WaitForChange blocks until the schema change in progress, if any, has been published.
func (c *Catalog) WaitForChange(ctx context.Context) error {
	err := c.lockDDL(ctx)
	if err == nil {
		c.unlockDDL()
	}
	return err
}

func (c *Catalog) lockDDL(ctx context.Context) error {
	select {
	case c.ddlLock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Catalog) unlockDDL() { <-c.ddlLock }

func (c *Catalog) truncateTable(ctx context.Context, name ast.Name, keyspace string) error {
	snapshot := c.Snapshot()
	table, err := snapshot.Table(cmp.Or(name.Keyspace, keyspace), name.Name)
	if err != nil {
		return err
	}
	if err := table.CheckWritable(); err != nil {
		return err
	}
	if err := snapshot.GetStorageTable(table).Truncate(ctx); err != nil {
		return err
	}
	return c.store.Sync()
}
