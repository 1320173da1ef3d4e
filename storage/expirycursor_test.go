package storage

import (
	"testing"

	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/locks"
)

func TestExpiryIndexListsRowsWhereverTheirBucketIs(t *testing.T) {
	const rowCount, ttl = 10, 60
	f := newFixture(t, newPlainSchema(0))
	f.writeRows(1, rowCount, f.newRowFunc(scatteredKey, ttl))
	listRows := func(lastSecond int64) (distinctCount int, isComplete bool) {
		cursor, index, err := f.NewCursorWithExpiryIndex(t.Context(), f.now(), f.Table(1))
		requireNoError(t, err)
		defer cursor.Close()
		rowKeys, isComplete, err := index.ListRows(lastSecond)
		requireNoError(t, err)
		distinct := map[string]bool{}
		for _, key := range rowKeys {
			distinct[string(key)] = true
		}
		return len(distinct), isComplete
	}
	expectRows := func(location string) {
		dueCount, isComplete := listRows(f.now() + ttl)
		earlyCount, _ := listRows(f.now() + ttl - 1)
		if !isComplete || dueCount != rowCount || earlyCount != 0 {
			t.Errorf("%s: got %d rows (complete: %v) and %d a second earlier, expected %d and 0", location, dueCount, isComplete, earlyCount, rowCount)
		}
	}

	expectRows("in an open bucket")
	state := f.Table(1).state
	requireNoError(t, f.manager.WriteMetadata(t.Context(), state, locks.WholeTable, func(tx *commit.Txn) error {
		tx.GetWriter(state).ExpiryIndex.CloseBuckets()
		expectRows("in a batch that is not committed")
		return nil
	}))
	expectRows("in the database")

	f.DisableGC()
	if _, isComplete := listRows(f.now() + ttl); isComplete {
		t.Error("the index is complete although garbage collection is disabled")
	}
}
