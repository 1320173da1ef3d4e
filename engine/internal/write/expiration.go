package write

import (
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// expirationOption is the evaluated TTL or EXPIRY option of a USING clause.
type expirationOption struct {
	kind expirationKind
	// seconds is a TTL for expireAfterTTL, and a Unix time for expireAtTime.
	seconds int64
}

type expirationKind uint8

const (
	expireByDefault expirationKind = iota // the default TTL of the column, or else of the table
	expireAfterTTL                        // USING TTL
	expireAtTime                          // USING EXPIRY
)

// addTTL returns the expiration time of a cell that is written at now. A ttl of 0 is no TTL.
func addTTL(now, ttl int64) int64 {
	if ttl == 0 {
		return rowdata.NoExpiration
	}
	return now + ttl
}

// getExpiration returns the expiration time of a cell that is written at now, before
// the caps of the table and the column are applied. column is nil for the row marker.
func (s *boundStatement) getExpiration(column *schema.Column, now int64) int64 {
	switch {
	case s.expiration.kind == expireAfterTTL:
		return addTTL(now, s.expiration.seconds)
	case s.expiration.kind == expireAtTime:
		// A time in the past becomes now, so that the cell shadows older writes for all of gc_grace_seconds.
		return max(s.expiration.seconds, now)
	case column != nil && column.HasDefaultTTL:
		return addTTL(now, int64(column.DefaultTTL))
	}
	return addTTL(now, int64(s.table.DefaultTTL))
}

// getRowMarkerExpiration is getExpiration for the row marker of an INSERT. If every regular cell that the
// INSERT writes takes a TTL from its column's default or cap, the row marker expires with the last of them.
func (s *boundStatement) getRowMarkerExpiration(now int64) int64 {
	if s.expiration.kind != expireByDefault {
		return s.getExpiration(nil, now)
	}
	var maxTTL int32
	for i := range s.updates {
		update := &s.updates[i]
		if update.value == nil || update.column.Kind != schema.Regular {
			continue
		}
		ttl := getOwnTTL(s.table, update.column)
		if ttl == 0 {
			return s.getExpiration(nil, now)
		}
		maxTTL = max(maxTTL, ttl)
	}
	if maxTTL == 0 {
		return s.getExpiration(nil, now)
	}
	return now + int64(maxTTL)
}

// getOwnTTL returns the TTL that a column's DEFAULT TTL or MAX TTL gives to a write without USING, or 0 if neither gives one.
func getOwnTTL(table *schema.Table, column *schema.Column) int32 {
	ownTTL, uncappedTTL := int32(0), table.DefaultTTL
	if column.HasDefaultTTL {
		ownTTL, uncappedTTL = column.DefaultTTL, column.DefaultTTL
	}
	if uncappedTTL == 0 || column.MaxTTL != 0 && column.MaxTTL < uncappedTTL {
		return column.MaxTTL
	}
	return ownTTL
}

// expiresBefore reports whether the expiration time a is earlier than b. No expiration is later than any time.
func expiresBefore(a, b int64) bool {
	return a != rowdata.NoExpiration && (b == rowdata.NoExpiration || a < b)
}

// setExpiration sets cell.ExpiresAt and cell.TTL from expiresAt, limited by the caps
// of the table and of the cell's column, which is nil for the row marker.
func (s *boundStatement) setExpiration(cell *rowdata.Cell, column *schema.Column, expiresAt, now int64) {
	limit := addTTL(now, int64(s.table.GetMaxTTL(column)))
	if expiresBefore(limit, expiresAt) {
		expiresAt = limit
	}
	cell.ExpiresAt = expiresAt
	cell.TTL = 0
	if expiresAt != rowdata.NoExpiration {
		cell.TTL = int32(max(expiresAt-now, 1))
	}
}
