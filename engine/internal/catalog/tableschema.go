package catalog

import (
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/internal/system"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// newTableSchema converts a CQL table to the schema that storage uses.
func newTableSchema(table *schema.Table) rowdata.TableSchema {
	tableSchema := rowdata.TableSchema{
		IsCounter: table.IsCounter, GCGraceSeconds: int64(table.GCGraceSeconds), PurgeWithinSeconds: int64(table.PurgeWithinSeconds),
		ExpiryLog: system.NewLogSchema(table),
	}
	for _, column := range table.Columns[len(table.PrimaryKey()):] {
		tableSchema.Columns = append(tableSchema.Columns, column.ID)
		if column.Type.IsMultiCell() {
			tableSchema.MultiCell = append(tableSchema.MultiCell, column.ID)
		}
	}
	for _, dropped := range table.Dropped {
		if dropped.Retained != nil {
			addRetainedCells(&tableSchema, table, dropped)
		}
	}
	for _, index := range table.Indexes {
		tableSchema.Indexes = append(tableSchema.Indexes, rowcodec.NewIndexSchema(table, index))
	}
	return tableSchema
}

// addRetainedCells makes storage retain the cells of a dropped column that are newer
// than its drop timestamp. They are hidden until the column is added again.
func addRetainedCells(tableSchema *rowdata.TableSchema, table *schema.Table, dropped schema.DroppedColumn) {
	columnID := dropped.Retained.ColumnID
	if tableSchema.DropTimestamps == nil {
		tableSchema.DropTimestamps = map[uint32]int64{}
	}
	tableSchema.DropTimestamps[columnID] = dropped.Retained.DropTimestamp
	if table.ColumnByID(columnID) != nil {
		return
	}
	tableSchema.Columns = append(tableSchema.Columns, columnID)
	tableSchema.Hidden = append(tableSchema.Hidden, columnID)
	if dropped.Type.IsMultiCell() {
		tableSchema.MultiCell = append(tableSchema.MultiCell, columnID)
	}
}
