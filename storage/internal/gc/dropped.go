package gc

import (
	"cmp"
	"context"
	"slices"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/table"
)

// MarkDropped adds to batch the deletion of a table, and the record that stays until its SSTables are freed.
func MarkDropped(batch *kv.Batch, tableID uint32) {
	batch.DeleteLargeRange(keys.TableRange(tableID))
	batch.Set(keys.StateKeyWithID(keys.StoreTable, keys.DroppedTableState, tableID), nil)
}

// ScheduleDropErasure has the values of a table erased by its deadline. It is called before the commit that drops the table, in case of
// a crash, and after it, in case a round has begun meanwhile. schema is the table's last, or nil if that was unusable.
func (c *Collector) ScheduleDropErasure(t *table.Table, schema *table.Schema) error {
	roundTime := c.manager.Clock.Now()
	if schema != nil {
		roundTime = c.getRoundTime(min(roundTime, t.Erasure.GetPendingSince()), schema)
	}
	return c.droppedTables.MarkPending(roundTime)
}

// FreeDroppedTables frees the SSTables of dropped tables. It takes little time and space, however large they are.
func (c *Collector) FreeDroppedTables(ctx context.Context) error {
	c.droppedMu.Lock()
	defer c.droppedMu.Unlock()
	var ids []uint32
	err := c.db.ForEach(keys.PrefixRange(keys.StateKey(keys.StoreTable, keys.DroppedTableState)), func(key, _ []byte) (bool, error) {
		id, err := keys.DecodeStateID(key)
		ids = append(ids, id)
		return true, err
	})
	if err != nil {
		return err
	}
	var firstErr error
	for _, group := range c.groupAdjacent(ids) {
		firstErr = cmp.Or(firstErr, c.freeGroup(ctx, group))
	}
	return firstErr
}

// groupAdjacent divides sorted table ids into groups that have no existing table between them.
// Each group is excised at once, which succeeds even if its tables share a corrupt block.
func (c *Collector) groupAdjacent(ids []uint32) (groups [][]uint32) {
	if len(ids) == 0 {
		return nil
	}
	existing := c.tables.List()
	groups = [][]uint32{{ids[0]}}
	for i := 1; i < len(ids); i++ {
		if slices.ContainsFunc(existing, func(t *table.Table) bool { return ids[i-1] < t.ID && t.ID < ids[i] }) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], ids[i])
	}
	return groups
}

func (c *Collector) freeGroup(ctx context.Context, ids []uint32) error {
	groupRange := keys.Range{Start: keys.TableRange(ids[0]).Start, End: keys.TableRange(ids[len(ids)-1]).End}
	if err := c.db.Excise(ctx, groupRange); err != nil {
		return err
	}
	return c.db.WriteMetadata(func(batch *kv.Batch) {
		for _, id := range ids {
			batch.Delete(keys.StateKeyWithID(keys.StoreTable, keys.DroppedTableState, id))
		}
	})
}

// freeExcisedData also rewrites the files that dropped and truncated tables shared with
// others, except those for which it would read more than maxReadBytes.
func (c *Collector) freeExcisedData(ctx context.Context, maxReadBytes int64) error {
	return cmp.Or(c.FreeDroppedTables(ctx), c.db.RewriteVirtualSSTables(ctx, table.MinGarbageBytes, maxReadBytes))
}
