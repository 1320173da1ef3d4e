package catalog

import (
	"context"
	"errors"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// buildIndex makes storage maintain and backfill a new index of table, before the index is in
// the published schema. The stored progressEntry records the build until the next
// commitUpdate, so that Open can abort a build that was interrupted.
func (c *Catalog) buildIndex(ctx context.Context, table *schema.Table, indexID uint32) error {
	c.progress.Building = &indexBuildEntry{Keyspace: table.Keyspace, Table: table.Name, Index: indexID}
	err := c.commitUpdate(ctx, newDefineUpdate(table.ID, newTableSchema(table)))
	if err == nil {
		err = c.Snapshot().GetStorageTable(table).BuildIndex(ctx, indexID)
	}
	if err != nil {
		if abortErr := c.abortIndexBuild(); abortErr != nil {
			return errors.Join(err, abortErr)
		}
		return err
	}
	c.progress.Building = nil
	return nil
}

// abortIndexBuild deletes the entries of the index that was being built, if any.
func (c *Catalog) abortIndexBuild() error {
	build := c.progress.Building
	if build == nil {
		return nil
	}
	table, err := c.Snapshot().Table(build.Keyspace, build.Table)
	if err != nil {
		return newCorruptEntryError(progressEntryName, err)
	}
	// Storage deletes an index that is in one table schema and not in the next,
	// so define the table with a placeholder for the index, and then without it.
	withIndex := newTableSchema(table)
	withIndex.Indexes = append(withIndex.Indexes, rowdata.IndexSchema{
		ID: build.Index, Column: rowdata.RowMarkerColumn, AppendTerm: func([]byte, rowdata.Key, *rowdata.Cell) []byte { return nil },
	})
	if err := c.store.UpdateSchema(context.Background(), newDefineUpdate(table.ID, withIndex)); err != nil {
		return err
	}
	c.progress.Building = nil
	return c.commitUpdate(context.Background(), newDefineUpdate(table.ID, newTableSchema(table)))
}
