package record

import "github.com/ebbdb/ebb/storage/rowdata"

// ShadowTracker follows a row's cells in order, and reports which ones a tombstone of
// the row or of a whole column shadows. It is the only implementation of that rule.
type ShadowTracker struct {
	// rowTimestamp and columnTimestamp are those up to which the row and the current column are deleted.
	rowTimestamp, columnTimestamp int64
	column                        uint32
}

// NewShadowTracker starts a row that a range tombstone deletes up to deletionTimestamp,
// which is [rowdata.NoTimestamp] if there is none.
func NewShadowTracker(deletionTimestamp int64) ShadowTracker {
	return ShadowTracker{rowTimestamp: deletionTimestamp, columnTimestamp: deletionTimestamp}
}

// Visit moves to the next cell of the row, and reports whether it is shadowed.
func (s *ShadowTracker) Visit(cell *rowdata.Cell) (shadowed bool) {
	if cell.Column != s.column {
		s.column, s.columnTimestamp = cell.Column, s.rowTimestamp
	}
	if cell.Timestamp <= s.columnTimestamp {
		return true
	}
	if cell.IsTombstone() && !cell.IsElement() {
		s.columnTimestamp = cell.Timestamp
		if cell.Column == rowdata.RowTombstoneColumn {
			s.rowTimestamp = cell.Timestamp
		}
	}
	return false
}

// VersionFinder looks up cells, in increasing order, among another sorted list of the same row.
type VersionFinder struct {
	remaining []rowdata.Cell
	tracker   ShadowTracker
}

// NewVersionFinder searches the sorted cells. deletionTimestamp is as for [NewShadowTracker].
func NewVersionFinder(cells []rowdata.Cell, deletionTimestamp int64) VersionFinder {
	return VersionFinder{remaining: cells, tracker: NewShadowTracker(deletionTimestamp)}
}

// Find returns the list's version of target, or nil, and the timestamp up to which
// the list's tombstones of the row and of the whole column shadow target.
func (f *VersionFinder) Find(target *rowdata.Cell) (version *rowdata.Cell, deletionTimestamp int64) {
	for len(f.remaining) > 0 && rowdata.CompareCells(&f.remaining[0], target) < 0 {
		f.tracker.Visit(&f.remaining[0])
		f.remaining = f.remaining[1:]
	}
	if len(f.remaining) > 0 && rowdata.CompareCells(&f.remaining[0], target) == 0 {
		version = &f.remaining[0]
	}
	if target.Column == f.tracker.column {
		return version, f.tracker.columnTimestamp
	}
	return version, f.tracker.rowTimestamp
}

// Liveness decides which cells a reader sees.
type Liveness struct {
	Layout *Layout
	// Now is the Unix second of the read.
	Now int64
	// LatestExpiration is the latest ExpiresAt of a cell that was found expired. The store's
	// time must be durable up to it before the reader learns that the cell is gone.
	LatestExpiration int64
	// MaxTimestamp, if not nil, is raised to the timestamp of every cell of a filtered row, live or not.
	MaxTimestamp *int64
}

// IsLive reports whether a reader sees a cell that no tombstone shadows.
func (l *Liveness) IsLive(cell *rowdata.Cell) bool {
	if !cell.HasValue() || !l.Layout.IsVisible(cell) {
		return false
	}
	if cell.IsExpired(l.Now) {
		l.LatestExpiration = max(l.LatestExpiration, cell.ExpiresAt)
		return false
	}
	return true
}

// FilterRow removes the cells of row that are not live, and reports whether any is left.
func (l *Liveness) FilterRow(row *StoredRow) bool {
	cells, liveCount := row.Cells, 0
	if l.MaxTimestamp != nil {
		for i := range cells {
			*l.MaxTimestamp = max(*l.MaxTimestamp, cells[i].Timestamp)
		}
	}
	// Until the first cell that is not live, nothing can shadow another.
	for liveCount < len(cells) {
		cell := &cells[liveCount]
		if !cell.HasValue() || cell.IsExpired(l.Now) || !l.Layout.IsVisible(cell) {
			break
		}
		liveCount++
	}
	tracker := NewShadowTracker(rowdata.NoTimestamp)
	for i := liveCount; i < len(cells); i++ {
		if !tracker.Visit(&cells[i]) && l.IsLive(&cells[i]) {
			cells[liveCount] = cells[i]
			liveCount++
		}
	}
	row.Cells = cells[:liveCount]
	return liveCount > 0
}

// HasLiveCell reports whether any of a row's sorted cells is live.
func (l *Liveness) HasLiveCell(cells []rowdata.Cell) bool {
	tracker := NewShadowTracker(rowdata.NoTimestamp)
	for i := range cells {
		if !tracker.Visit(&cells[i]) && l.IsLive(&cells[i]) {
			return true
		}
	}
	return false
}
