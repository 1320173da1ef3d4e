package dump

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// FromStore dumps one snapshot of an open store. Writes may continue meanwhile.
func FromStore(ctx context.Context, c *catalog.Catalog, w io.Writer, options Options) error {
	src := &storeSource{catalog: c}
	defer func() { src.cursor.Close() }()
	return newDumper(w, options).run(ctx, src)
}

type storeSource struct {
	catalog  *catalog.Catalog
	snapshot *catalog.Snapshot
	cursor   storage.Cursor
}

// loadSchema takes the snapshot, again if the loadSchema changed as it was being taken.
func (s *storeSource) loadSchema(ctx context.Context, _ selection) (_ *schema.Schema, err error) {
	for s.snapshot != s.catalog.Snapshot() {
		s.cursor.Close()
		s.snapshot = s.catalog.Snapshot()
		var tables []*storage.Table
		for table := range s.snapshot.UserTables() {
			tables = append(tables, s.snapshot.GetStorageTable(table))
		}
		s.cursor, err = s.snapshot.Store.NewCursor(ctx, s.now().Unix(), tables...)
		if err != nil && !errors.Is(err, rowdata.ErrTableDropped) {
			return nil, err
		}
		// Storage takes a change before the catalog publishes it.
		if err := s.catalog.WaitForChange(ctx); err != nil {
			return nil, err
		}
	}
	return s.snapshot.Schema, err
}

func (s *storeSource) findLogPosition(_ context.Context, table *schema.Table) (int64, error) {
	return s.cursor.FindLogPosition(s.snapshot.GetStorageTable(table))
}

func (s *storeSource) now() time.Time { return s.snapshot.Store.Now() }

func (s *storeSource) scanRows(_ context.Context, table *schema.Table, visit func(*row) error) error {
	s.cursor.Seek(s.snapshot.GetStorageTable(table), rowdata.Span{}, false, nil)
	var decoder rowcodec.Row
	var r row
	for {
		stored, err := s.cursor.Next()
		if stored == nil {
			return err
		}
		if err := decodeRow(&r, &decoder, table, stored); err != nil {
			return err
		}
		if err := visit(&r); err != nil {
			return err
		}
	}
}

func decodeRow(r *row, decoder *rowcodec.Row, table *schema.Table, stored *rowdata.Row) error {
	r.reset()
	key, columns := table.PrimaryKey(), table.Regular
	if _, static, _ := stored.Key.Split(); static {
		key, columns = table.PartitionKey, table.Statics
		decoder.Reset(table, nil, stored)
	} else {
		decoder.Reset(table, stored, nil)
	}
	for _, column := range key {
		value, err := decoder.Value(column)
		if err != nil {
			return err
		}
		r.key = append(r.key, value)
	}
	if len(stored.Cells) > 0 && stored.Cells[0].Column == rowdata.RowMarkerColumn {
		r.hasMarker, r.marker = true, liveness{stored.Cells[0].Timestamp, stored.Cells[0].ExpiresAt}
	}
	for _, column := range columns {
		cells := decoder.Cells(column)
		for i := range cells {
			c, err := decodeCell(decoder, column, &cells[i])
			if err != nil {
				return err
			}
			r.cells = append(r.cells, c)
		}
	}
	return nil
}

func decodeCell(decoder *rowcodec.Row, column *schema.Column, stored *rowdata.Cell) (c cell, err error) {
	c = cell{column: column, value: stored.Value, liveness: liveness{stored.Timestamp, stored.ExpiresAt}}
	switch t := column.Type; {
	case t.Kind == types.KindCounter:
		c.timestamp = 0
	case !t.IsMultiCell() || t.Kind == types.KindList:
	case t.Kind == types.KindUDT:
		if c.field = rowcodec.DecodeFieldIndex(stored.Path); c.field < 0 || c.field >= len(t.Elems) {
			err = cqlerr.New(cqlerr.Damaged, "a field of column %s does not decode; run ebb check", schema.Quote(column.Name))
		}
	default:
		c.value = rowcodec.GetElementValue(t, stored)
		c.key, err = decoder.ElementKey(column, stored)
	}
	return c, err
}

// ListTargets returns the keyspaces and tables that options.Names lists. It is empty
// for a dump of everything, and for malformed names, which [FromStore] reports.
func ListTargets(options Options) []ast.Name {
	targets, _ := parseSelection(options.Names)
	return targets
}
