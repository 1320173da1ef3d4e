package storage

import (
	"fmt"
	"testing"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// TestDocumentedExample holds the bytes that docs/format.md shows.
func TestDocumentedExample(t *testing.T) {
	f := newFixture(t, newPlainSchema(0))
	marker := rowdata.Cell{Column: rowdata.RowMarkerColumn, Timestamp: 7, ExpiresAt: startSecond + 60, TTL: 60}
	v := marker
	v.Column, v.Value = 4, []byte("hi")
	f.write(1, append(rowdata.AppendPartition(nil, -8839064797231613815, []byte("a")).Rows(), 0x1f), marker, v)
	var actual string
	requireNoError(t, f.db.ForEach(keys.SpaceRange(1, keys.RowSpace), func(key, record []byte) (bool, error) {
		actual += fmt.Sprintf("%x %x", key, record)
		return true, nil
	}))
	if expected := "000000017205555565f6597889610001011f 007c01000000000000000780e6fe89073c000c02026869"; actual != expected {
		t.Fatalf("got  %s\nwant %s", actual, expected)
	}
}

func BenchmarkDecodeRecord(b *testing.B) {
	cells := make([]rowdata.Cell, 9)
	for i := range cells {
		ttl := int32(86400 * (30 + i))
		cells[i] = rowdata.Cell{Column: rowdata.RowMarkerColumn + uint32(i), Timestamp: 7, ExpiresAt: startSecond + int64(ttl), TTL: ttl, Value: randomBytes(i, 24)}
	}
	encoded := record.AppendRow(nil, nil, cells)
	for b.Loop() {
		_, cells, _ = record.Decode(cells[:0], encoded)
	}
}
