package commit

import (
	"slices"

	"github.com/ebbdb/ebb/storage/internal/expiryindex"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// An increment is written blindly, as a merge operand that [record.SumCounter] adds up. That is
// right in any order only if no delete shadows some of the increments. So a delete in a counter
// table reads its row first, and opens a tombstone window: until its grace period has passed,
// the table's increments count as out of order, and read first too.
//
// An increment of an expiring counter always reads first, since the stored count may have expired,
// and the sum replaces the row's record as an ordinary value. So no merge adds across an expiration.

// prepareCounterWrites adjusts incoming, which in a counter table holds only
// tombstones, and live counts that TOUCH has given a new expiration time.
func (u *RowUpdate) prepareCounterWrites() {
	for i := range u.incoming {
		cell := &u.incoming[i]
		stored := rowdata.FindCell(u.Stored.Cells, cell)
		switch {
		case cell.IsTombstone():
			if stored != nil && cell.Column != rowdata.RowTombstoneColumn {
				cell.Timestamp = max(cell.Timestamp, stored.Timestamp)
			}
			u.writer.Tombstones.RecordDeletion(u.incoming[i : i+1])
		case stored != nil && stored.HasValue():
			// As ordinary values, the touched count supersedes the stored one and is not added to it.
			cell.Kind, stored.Kind = rowdata.KindValue, rowdata.KindValue
		}
	}
}

// addIncrements applies the increments to Next. deletionTimestamp is that of the transaction's range deletes.
func (u *RowUpdate) addIncrements(deletionTimestamp int64) {
	for i := range u.increments {
		increment := &u.increments[i]
		inRow := record.NewVersionFinder(u.Next, deletionTimestamp)
		_, deletedUpTo := inRow.Find(increment)
		outsideRow := record.NewVersionFinder(u.tombstones, deletedUpTo)
		tombstone, deletedUpTo := outsideRow.Find(increment)
		if increment.Timestamp <= deletedUpTo || !u.writer.Schema.Layout.IsRetained(increment) {
			continue
		}
		if index, found := rowdata.SearchCells(u.Next, increment); found {
			u.Next[index] = record.SumCounter(u.Next[index], *increment)
		} else if tombstone == nil || tombstone.Timestamp <= deletedUpTo {
			u.Next = slices.Insert(u.Next, index, *increment)
		}
	}
}

// addExpiringIncrements applies the increments of expiring counters to Next, in the order of their
// mutations. Their timestamps are the store's, so only a delete of the same transaction can shadow them.
func (u *RowUpdate) addExpiringIncrements(deletionTimestamp int64) {
	u.newCountDueAt = expiryindex.NotDue
	for i := range u.expiringIncrements {
		increment := &u.expiringIncrements[i]
		finder := record.NewVersionFinder(u.Next, deletionTimestamp)
		stored, deletedUpTo := finder.Find(increment)
		if stored != nil && stored.IsTombstone() {
			deletedUpTo = max(deletedUpTo, stored.Timestamp)
		}
		if increment.Timestamp <= deletedUpTo || !u.writer.Schema.Layout.IsRetained(increment) {
			continue
		}
		isLive := stored != nil && stored.HasValue() && !stored.IsExpired(u.tx.mutations.incrementTime)
		if !isLive || stored.ExpiresAt == rowdata.NoExpiration {
			u.newCountDueAt = min(u.newCountDueAt, expiryindex.GetDueTime(increment))
		}
		switch {
		case isLive:
			*stored = record.SumCounter(*stored, *increment)
		case stored != nil:
			*stored = *increment
		default:
			index, _ := rowdata.SearchCells(u.Next, increment)
			u.Next = slices.Insert(u.Next, index, *increment)
		}
	}
}
