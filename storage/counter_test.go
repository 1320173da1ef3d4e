package storage

import (
	"context"
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// Increments are added in whatever order Pebble meets them, so each case runs with
// the store collected, flushed and reopened after every step, and with none of that.
func TestIncrementsAroundDeletes(t *testing.T) {
	key := scatteredKey(1)
	type step func(Txn, *Table)
	add := func(delta, timestamp int64) step {
		return func(tx Txn, t *Table) { tx.Increment(t, key, nil, colA, delta, timestamp) }
	}
	deleteRow := func(tx Txn, t *Table) { tx.DeleteRow(t, key, 50) }
	deleteCounter := func(tx Txn, t *Table) {
		tx.Write(t, key, nil, []rowdata.Cell{{Column: colA, Timestamp: 50, Kind: rowdata.KindTombstone}})
	}
	for name, c := range map[string]struct {
		steps    []step
		expected string
	}{
		"out of order":          {[]step{add(1, 30), add(2, 10), add(4, 20)}, "[7]"},
		"after a row's delete":  {[]step{add(1, 10), deleteRow, add(2, 60), add(4, 70)}, "[6]"},
		"before a row's delete": {[]step{deleteRow, add(1, 60), add(2, 40), add(4, 70)}, "[5]"},
		"a deleted counter":     {[]step{add(1, 90), deleteCounter, add(2, 100)}, "[]"},
	} {
		for _, isPersisted := range []bool{false, true} {
			f := newFixture(t, rowdata.TableSchema{Columns: []uint32{colA}, IsCounter: true, GCGraceSeconds: tenDays})
			for _, step := range c.steps {
				tx, err := f.beginRow(1, key)
				requireNoError(t, err)
				step(tx, f.Table(1))
				if requireNoError(t, tx.Commit(context.Background())); isPersisted {
					f.collectDue()
					requireNoError(t, f.Flush(f.t.Context()))
					f.reopen()
				}
			}
			var row rowdata.Row
			_, err := f.Table(1).Get(context.Background(), key, f.now(), nil, &row)
			requireNoError(t, err)
			var actual []int64
			for _, cell := range row.Cells {
				actual = append(actual, int64(binary.BigEndian.Uint64(cell.Value)))
			}
			if fmt.Sprint(actual) != c.expected {
				t.Errorf("%s, persisted %t: got %v, expected %s", name, isPersisted, actual, c.expected)
			}
		}
	}
}
