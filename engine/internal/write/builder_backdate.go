package write

import (
	"github.com/ebbdb/ebb/storage/rowdata"
)

// tombstoneScope identifies what a tombstone shadows: a row, a column of a row, or one element of a column.
type tombstoneScope struct {
	key string
	// column is rowdata.RowTombstoneColumn for a whole row.
	column uint32
	// path is empty for a whole row or column.
	path string
}

// backdateTombstones gives a lightweight transaction the timestamps that it has in Cassandra. Cassandra
// first reconciles the cells within each row, where a tombstone wins a tie, and then writes every
// tombstone one microsecond before the live cells. So a row, column or element tombstone shadows what the
// same write puts there, and a range or partition tombstone does not.
func (b *mutationBuilder) backdateTombstones(isBatch bool) {
	// scopes is allocated on first use, because most writes have no tombstone that can tie with a cell.
	var scopes map[tombstoneScope]bool
	addScope := func(scope tombstoneScope) {
		if scopes == nil {
			scopes = map[tombstoneScope]bool{}
		}
		scopes[scope] = true
	}
	for i := range b.mutations {
		m := &b.mutations[i]
		m.timestamp--
		if m.kind == mutationDeleteRow && isBatch {
			addScope(tombstoneScope{key: string(m.key), column: rowdata.RowTombstoneColumn})
		}
		for j := range m.cells {
			cell := &m.cells[j]
			if !cell.IsTombstone() || cell.Timestamp != b.storeTimestamp {
				continue
			}
			cell.Timestamp--
			// Within one statement, only an element can be both written and deleted.
			if isBatch || cell.Path != nil && len(m.cells) > 1 {
				addScope(tombstoneScope{key: string(m.key), column: cell.Column, path: string(cell.Path)})
			}
		}
	}
	if scopes != nil {
		b.backdateShadowedCells(scopes)
	}
}

// backdateShadowedCells gives each live cell in one of scopes the timestamp of its tombstone, which then shadows it.
func (b *mutationBuilder) backdateShadowedCells(scopes map[tombstoneScope]bool) {
	for i := range b.mutations {
		m := &b.mutations[i]
		key := string(m.key)
		for j := range m.cells {
			cell := &m.cells[j]
			if cell.Timestamp != b.storeTimestamp {
				continue
			}
			if scopes[tombstoneScope{key: key, column: rowdata.RowTombstoneColumn}] ||
				scopes[tombstoneScope{key: key, column: cell.Column}] ||
				scopes[tombstoneScope{key: key, column: cell.Column, path: string(cell.Path)}] {
				cell.Timestamp--
			}
		}
	}
}
