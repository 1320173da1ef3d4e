package catalog

import (
	"context"

	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Check verifies the store's integrity, and that every live value is valid for
// its column's type. It blocks schema changes while it runs.
func (c *Catalog) Check(ctx context.Context) error {
	if err := c.lockDDL(ctx); err != nil {
		return err
	}
	defer c.unlockDDL()
	tables := map[uint32]*schema.Table{}
	for table := range c.Snapshot().UserTables() {
		tables[table.ID] = table
	}
	var row rowcodec.Row
	return c.store.Check(ctx, func(tableID uint32, stored *rowdata.Row) error {
		table := tables[tableID]
		_, isStatic, _ := stored.Key.Split()
		if isStatic {
			row.Reset(table, nil, stored)
		} else {
			row.Reset(table, stored, nil)
		}
		for _, column := range table.Columns {
			value, err := row.Value(column)
			if err == nil && value != nil {
				_, err = column.Type.Normalize(value)
			}
			if err != nil {
				return cqlerr.New(cqlerr.Damaged, "the store is corrupt: a value of %s.%s does not decode: %v",
					table, schema.Quote(column.Name), err.Error())
			}
		}
		return nil
	})
}
