package commit

import (
	"math"
	"slices"

	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// supersedeNewerCells changes incoming so that it takes effect over what the row holds with later
// timestamps. It raises only the cells that would lose, and each only as far as it must, so a later
// write loses to nothing that it would not have lost to anyway. The store's own timestamps do not move.
// deletionTimestamp is that of the transaction's range deletes over the row, or NoTimestamp.
func (u *RowUpdate) supersedeNewerCells(deletionTimestamp int64) error {
	// The transaction's own deletes keep their effect on its own cells.
	tracker := record.NewShadowTracker(deletionTimestamp)
	u.incoming = slices.DeleteFunc(u.incoming, func(cell rowdata.Cell) bool { return tracker.Visit(&cell) })

	// A value that is newer than the delete of its row or column gets a tombstone of its own.
	extraTombstones, own := u.spareCells[:0], record.NewVersionFinder(u.incoming, deletionTimestamp)
	for i := range u.Stored.Cells {
		cell := &u.Stored.Cells[i]
		version, deletedUpTo := own.Find(cell)
		if cell.HasValue() && version == nil && deletedUpTo != rowdata.NoTimestamp && cell.Timestamp > deletedUpTo {
			extraTombstones = append(extraTombstones, u.tx.newTombstone(cell, cell.Timestamp))
		}
	}

	if err := u.raiseTimestamps(); err != nil {
		return err
	}
	if len(extraTombstones) > 0 {
		u.incoming = record.SortCells(append(u.incoming, extraTombstones...))
	}
	return nil
}

// raiseTimestamps makes each incoming cell win over its stored version, and over every tombstone that covers it.
func (u *RowUpdate) raiseTimestamps() error {
	finders := [...]record.VersionFinder{
		record.NewVersionFinder(u.Stored.Cells, rowdata.NoTimestamp),
		record.NewVersionFinder(u.tombstones, rowdata.NoTimestamp),
	}
	for i := range u.incoming {
		cell := &u.incoming[i]
		maxTimestamp := u.writer.Schema.Layout.DropTimestamp(cell.Column)
		for j := range finders {
			version, deletedUpTo := finders[j].Find(cell)
			maxTimestamp = max(maxTimestamp, deletedUpTo)
			if version != nil {
				maxTimestamp = max(maxTimestamp, version.Timestamp)
			}
		}
		switch {
		case cell.Timestamp > maxTimestamp || cell.TouchCount > 0: // a touched cell keeps its timestamp
		case cell.IsTombstone():
			cell.Timestamp = maxTimestamp // a tombstone wins a tie
		case maxTimestamp == math.MaxInt64:
			return rowdata.ErrMaxTimestamp
		default:
			cell.Timestamp = maxTimestamp + 1
		}
	}
	return nil
}
