package storage

import (
	"testing"

	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

func TestCheckComparesCoveringEntryWithRow(t *testing.T) {
	f := newFixture(t, withIndex(newPlainSchema(0), colA))
	f.write(1, scatteredKey(1), rowdata.Cell{Column: colA, Value: []byte("term")}, rowdata.Cell{Column: colB, Value: []byte("old")})
	f.check()
	staleRecord := record.AppendRow(nil, nil, []rowdata.Cell{{Column: colA, Value: []byte("term")}, {Column: colB, Value: []byte("new")}})
	requireNoError(t, f.db.Set(append(f.Table(1).state.RowPrefix, scatteredKey(1)...), staleRecord))
	expectError(t, "a stale copy", f.Check(t.Context(), ignoreRow), rowdata.ErrCorruption)
}
