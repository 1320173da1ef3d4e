package system

import (
	"testing"

	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/storage/rowdata"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newLoggedTable returns a table whose partition key is a text and a map from a user-defined
// type to a list of it. Each of its column and field names ends in suffix.
func newLoggedTable(suffix string) *schema.Table {
	udt := types.UDTOf("ks", "point", []string{"x" + suffix}, []*types.Type{types.Int})
	table := &schema.Table{Options: schema.DefaultOptions(), Columns: []*schema.Column{
		{Name: "a" + suffix, Kind: schema.PartitionKey, Type: types.Text},
		{Name: "b" + suffix, Kind: schema.PartitionKey, Position: 1, Type: types.MapOf(udt, types.ListOf(udt)).Freeze()},
		{Name: "c" + suffix, Kind: schema.Clustering, Type: types.Int},
	}}
	return table.Build()
}

// buildKeys returns the static key and a row key of the partition (text, {{x: mapKey}: [{x: element}]}).
func buildKeys(t *testing.T, table *schema.Table, text string, mapKey, element int64) []rowdata.Key {
	mapType := table.PartitionKey[1].Type
	encodePoint := func(x int64) []byte { return mapType.Elems[0].Pack(nil, [][]byte{types.Int.AppendInt(nil, x)}) }
	value := mapType.Pack(nil, [][]byte{encodePoint(mapKey), mapType.Elems[1].Pack(nil, [][]byte{encodePoint(element)})})
	var builder rowcodec.KeyBuilder
	requireNoError(t, builder.SetPartition(table, [][]byte{[]byte(text), value}))
	rowKey, _, err := builder.RowKey([][]byte{types.Int.AppendInt(nil, 7)})
	requireNoError(t, err)
	return []rowdata.Key{builder.StaticKey(), rowKey}
}

// encodePayloads returns the payload of a row marker in the current format, and in that of versions 1 and 2.
func encodePayloads(t *testing.T, table *schema.Table, key rowdata.Key) (current, earlier []byte) {
	current = NewLogSchema(table).AppendPayload(nil, key, nil, &rowdata.Cell{Column: rowdata.RowMarkerColumn, Timestamp: 1, ExpiresAt: 2})
	fields, err := payloadType.Unpack(nil, current)
	requireNoError(t, err)
	return current, types.TupleOf(payloadType.Elems[:partitionField]...).Pack(nil, fields[:partitionField])
}

func TestPartitionMatcherAfterRename(t *testing.T) {
	original, renamed := newLoggedTable(""), newLoggedTable(`_"renamed"`)
	const text = "a\x00\", \"b\": "
	purged := buildKeys(t, original, text, 1, 2)
	matches := NewLogSchema(renamed).NewPartitionMatcher([]rowdata.Key{purged[1].Partition(), buildKeys(t, original, "other", 1, 2)[0].Partition()})
	for name, test := range map[string]struct {
		keys     []rowdata.Key
		expected bool
	}{
		"the same key":         {purged, true},
		"another text":         {buildKeys(t, original, "a", 1, 2), false},
		"another map key":      {buildKeys(t, original, text, 3, 2), false},
		"another list element": {buildKeys(t, original, text, 1, 3), false},
	} {
		for _, key := range test.keys {
			current, earlier := encodePayloads(t, original, key)
			if matches(current) != test.expected || matches(earlier) != test.expected {
				t.Errorf("%s: got %v for the current format and %v for the earlier one, expected %v", name, matches(current), matches(earlier), test.expected)
			}
		}
	}
	if matches(nil) {
		t.Error("a purged record matches")
	}
}

func TestLogRowOfEachFormat(t *testing.T) {
	table := newLoggedTable("")
	current, earlier := encodePayloads(t, table, buildKeys(t, table, "a", 1, 2)[1])
	decode := func(payload []byte) LogEntry {
		row, err := NewLogRow(rowdata.LogRecord{Seq: 5, Payload: payload})
		requireNoError(t, err)
		return DecodeLogRow(row)
	}
	if entry := decode(earlier); entry.ExpiredAt != 2 || entry.RowExpired != nil || entry.IsPurged {
		t.Errorf("a record of format version 2 decodes as %+v", entry)
	}
	NewLogSchema(table).MarkRowExpired(current)
	if entry := decode(current); entry.ExpiredAt != 2 || !types.Bool(entry.RowExpired) {
		t.Errorf("a record that ends its row decodes as %+v", entry)
	}
	if _, err := NewLogRow(rowdata.LogRecord{Seq: 5, Payload: current[:len(current)-5]}); err == nil {
		t.Error("a record without its last field decodes")
	}
}
