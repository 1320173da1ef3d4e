package stores

import (
	"encoding/binary"
)

// A record is a subset of a row's cells in column order, as the key-value stores encode it.
// Each cell is a column index (1 byte), an expiration time (4 bytes, Unix seconds) and a value.
type record []byte

const cellSize = 1 + 4 + ValueSize

func (r record) appendCell(column int, expiresAt int64, value []byte) record {
	r = append(r, byte(column))
	r = binary.BigEndian.AppendUint32(r, uint32(expiresAt))
	return append(r, value...)
}

func (r record) appendRow(row *Row, now int64) record {
	for i, value := range row {
		r = r.appendCell(i, now+ColumnTTL(i), value)
	}
	return r
}

// expiresAt returns the expiration time of the first cell.
func (r record) expiresAt() int64 { return int64(binary.BigEndian.Uint32(r[1:])) }

// findCell returns a column's value and remaining TTL, or nil and 0 if the cell is absent or expired.
func (r record) findCell(column int, now int64) ([]byte, int64) {
	for ; len(r) > 0; r = r[cellSize:] {
		if int(r[0]) == column && r.expiresAt() > now {
			return r[cellSize-ValueSize : cellSize], r.expiresAt() - now
		}
	}
	return nil, 0
}

// copyLiveCells copies the live cells into row, and reports whether there are any.
func (r record) copyLiveCells(row *Row, now int64) (live bool) {
	row.clear()
	for ; len(r) > 0; r = r[cellSize:] {
		if r.expiresAt() > now {
			row[r[0]] = append(row[r[0]], r[cellSize-ValueSize:cellSize]...)
			live = true
		}
	}
	return live
}

// setTTL sets the expiration time of the live cells to now+ttl, in place.
func (r record) setTTL(now, ttl int64) {
	for ; len(r) > 0; r = r[cellSize:] {
		if r.expiresAt() > now {
			binary.BigEndian.PutUint32(r[1:], uint32(now+ttl))
		}
	}
}

// maxExpiresAt returns the latest expiration time of any cell.
func (r record) maxExpiresAt() (expiresAt int64) {
	for ; len(r) > 0; r = r[cellSize:] {
		expiresAt = max(expiresAt, r.expiresAt())
	}
	return expiresAt
}

// cellMerger merges several records of one row, keeping the newest cell of each column.
type cellMerger struct {
	cells   [ColumnCount][cellSize]byte
	present [ColumnCount]bool
}

// addRecord merges r, which is newer than every record added so far if newer is set, and older otherwise.
func (m *cellMerger) addRecord(r record, newer bool) {
	for ; len(r) > 0; r = r[cellSize:] {
		if newer || !m.present[r[0]] {
			m.cells[r[0]] = [cellSize]byte(r)
			m.present[r[0]] = true
		}
	}
}

func (m *cellMerger) appendTo(dst record) record {
	for i := range m.cells {
		if m.present[i] {
			dst = append(dst, m.cells[i][:]...)
		}
	}
	return dst
}
