package rowdata

import (
	"bytes"
	"cmp"
	"math"
	"slices"
)

const (
	// RowTombstoneColumn holds the tombstone of a whole row.
	RowTombstoneColumn uint32 = 0
	// RowMarkerColumn holds the row marker, a cell with an empty value.
	RowMarkerColumn uint32 = 1
	// FirstColumn is the lowest id of a caller's column.
	FirstColumn uint32 = 2
)

const (
	// NoTimestamp is lower than every write timestamp.
	NoTimestamp = math.MinInt64
	// NoExpiration is the ExpiresAt of a cell that has no TTL.
	NoExpiration = 0
)

// CellKind says what a cell holds. Its values are those of the disk format.
type CellKind uint8

const (
	// KindValue is an ordinary value.
	KindValue CellKind = iota
	// KindTombstone is a delete. Without a path, in a multi-cell column, it shadows
	// every element whose timestamp is not above its own.
	KindTombstone
	// KindErased is an expired cell whose value has been removed. It still shadows older versions.
	KindErased
	// KindIncrement is a counter's value that is added to its older versions.
	KindIncrement
)

// Cell is one version of a column's value, or of one element of it.
type Cell struct {
	// Path orders and identifies an element of a multi-cell column, and is empty
	// otherwise. No path of a column may be a prefix of another.
	Path []byte
	// Value is never nil in a cell that is read.
	Value []byte
	// Timestamp orders the versions. It is above NoTimestamp.
	Timestamp int64
	// ExpiresAt is the Unix second from which the cell is expired, or NoExpiration.
	// For a tombstone the store sets it to the time of the delete.
	ExpiresAt int64
	Column    uint32
	// TTL is the number of seconds from the write or TOUCH to ExpiresAt.
	TTL int32
	// TouchCount counts the changes of ExpiresAt that kept Timestamp.
	TouchCount uint32
	Kind       CellKind
}

// Supersedes reports whether c replaces other, another version of the same cell.
// It is the only rule for which version wins, and it does not depend on the clock.
func (c *Cell) Supersedes(other *Cell) bool {
	switch {
	case c.Timestamp != other.Timestamp:
		return c.Timestamp > other.Timestamp
	case c.IsTombstone() != other.IsTombstone():
		return c.IsTombstone()
	case c.TouchCount != other.TouchCount:
		return c.TouchCount > other.TouchCount
	case c.ExpiresAt != other.ExpiresAt:
		// NoExpiration is lowest, so a cell with a TTL supersedes one without.
		return c.ExpiresAt > other.ExpiresAt
	case (c.Kind == KindErased) != (other.Kind == KindErased):
		// Both expire at the same second, and the erased one is already in the expiry log.
		return c.Kind == KindErased
	case c.TTL != other.TTL:
		return c.TTL < other.TTL
	}
	return bytes.Compare(c.Value, other.Value) > 0
}

// IsTombstone reports whether the cell is a delete.
func (c *Cell) IsTombstone() bool { return c.Kind == KindTombstone }

// HasValue reports whether the cell holds a value, which may have expired.
func (c *Cell) HasValue() bool { return c.Kind == KindValue || c.Kind == KindIncrement }

// IsElement reports whether the cell is one element of a multi-cell column.
func (c *Cell) IsElement() bool { return len(c.Path) > 0 }

// IsExpired reports whether the cell has expired by the Unix second now.
func (c *Cell) IsExpired(now int64) bool { return c.ExpiresAt != NoExpiration && c.ExpiresAt <= now }

// CompareCells orders the cells of a row by column, and then by path.
func CompareCells(a, b *Cell) int {
	if a.Column != b.Column {
		return cmp.Compare(a.Column, b.Column)
	}
	return bytes.Compare(a.Path, b.Path)
}

// SearchCells finds the column and path of target in sorted cells, as [slices.BinarySearch] does.
func SearchCells(cells []Cell, target *Cell) (index int, found bool) {
	return slices.BinarySearchFunc(cells, *target, func(a, b Cell) int { return CompareCells(&a, &b) })
}

// FindCell returns the version of target among sorted cells, or nil.
func FindCell(cells []Cell, target *Cell) *Cell {
	if index, found := SearchCells(cells, target); found {
		return &cells[index]
	}
	return nil
}

// FindColumnCells returns the subslice of sorted cells that belongs to the column with the given id.
func FindColumnCells(cells []Cell, column uint32) []Cell {
	start, _ := SearchCells(cells, &Cell{Column: column})
	count, _ := SearchCells(cells[start:], &Cell{Column: column + 1})
	return cells[start : start+count]
}

// LatestExpiration returns the second at which the last of cells expires. It is
// NoExpiration if one of them has no TTL, or if cells is empty.
func LatestExpiration(cells []Cell) int64 {
	var latest int64
	for i := range cells {
		if cells[i].ExpiresAt == NoExpiration {
			return NoExpiration
		}
		latest = max(latest, cells[i].ExpiresAt)
	}
	return latest
}
