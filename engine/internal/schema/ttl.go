package schema

import "github.com/ebbdb/ebb/engine/types"

// GetMaxTTL returns the lower of the caps of the table and of column, in seconds, or 0 if
// neither has one. column is nil for the row marker.
func (t *Table) GetMaxTTL(column *Column) int32 {
	if column == nil || column.MaxTTL == 0 || t.MaxTTL != 0 && t.MaxTTL < column.MaxTTL {
		return t.MaxTTL
	}
	return column.MaxTTL
}

// IsExpiringCounter reports whether the column is a counter whose counts can expire.
// That is one with a DEFAULT TTL, even of 0.
func (c *Column) IsExpiringCounter() bool { return c.HasDefaultTTL && c.Type.Kind == types.KindCounter }
