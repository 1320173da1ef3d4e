package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
)

// value is a CQL literal and its serialized form, for use with a bind marker.
type value struct {
	text  string
	bytes []byte
}

var (
	null  = value{text: "null"}
	unset = value{text: "unset"}
)

// literals has only a few values of each type, so that statements often use the same one.
// No two compare equal: whether Cassandra keeps 1.0 or 1.00 as a key depends on when it flushes.
// No float is large: Java 17 prints many of those, such as 3e10, with a redundant digit.
var literals = map[string][]string{
	"ascii":     {"'a'", "'B'", "''", "'ab'", "'a b'"},
	"bigint":    {"0", "1", "-1", "7", "9223372036854775807", "-9223372036854775808"},
	"blob":      {"0x00", "0xff", "0x", "0x0000", "0x00ff", "0xffff", "0x01"},
	"boolean":   {"true", "false"},
	"date":      {"'1970-01-01'", "'2024-02-29'", "'1969-12-31'", "'2024-03-01'"},
	"decimal":   {"0", "1.25", "-2.5", "101", "0.001", "12345678901234567890.5"},
	"double":    {"0.0", "1.5", "-2.25", "1e5", "0.1", "Infinity", "NaN"},
	"duration":  {"1h", "2d", "-3mo", "1y2mo3d4h", "90m"},
	"float":     {"0.0", "1.5", "-2.25", "1024.5", "0.1", "-Infinity"},
	"inet":      {"'10.0.0.1'", "'192.0.2.7'", "'2001:db8::1'", "'0.0.0.0'"},
	"int":       {"0", "1", "2", "3", "-1", "256", "2147483647"},
	"smallint":  {"0", "1", "-1", "300", "-32768"},
	"text":      {"'a'", "'b'", "'A'", "''", "'ab'", "'é'", "'it''s'", "'日本'"},
	"time":      {"'00:00:00'", "'12:30:00.5'", "'12:45:00'", "'23:59:59.999999999'"},
	"timestamp": {"'1970-01-01 00:00:00+0000'", "'2024-02-29 13:45:10.123+0000'", "'2024-02-29 13:05:00+0000'", "'1960-06-01 00:00:00+0000'"},
	"timeuuid": {"00000000-0000-1000-8000-000000000000", "ffffffff-0000-11ee-8080-808080808080",
		"00000001-0001-11ee-8080-808080808080", "00000001-0001-11ee-8000-7f7f7f7f7f7f"},
	"tinyint": {"0", "1", "-1", "127", "-128"},
	"uuid": {"00000000-0000-4000-8000-000000000000", "ffffffff-0000-4000-8000-000000000000",
		"ffffffff-0000-11ee-8080-808080808080", "00000001-0001-11ee-8000-7f7f7f7f7f7f"},
	"varint": {"0", "1", "-1", "128", "-129", "123456789012345678901234567890"},
}

// parseScalar returns the value of a literal of type t.
func parseScalar(t *types.Type, text string) value {
	unquoted := strings.ReplaceAll(strings.Trim(text, "'"), "''", "'")
	return value{text, mustEncode(t.ParseText([]byte{}, unquoted))}
}

func (g *generator) genValue(t *types.Type) value {
	if t.Kind == types.KindCounter {
		return parseScalar(types.Bigint, chooseOne(g, "0", "1", "2", "-3", "10"))
	}
	if t.IsScalar() {
		return parseScalar(t, chooseOne(g, literals[t.String()]...))
	}
	count := len(t.Elems)
	switch {
	case t.IsCollection():
		count *= chooseOne(g, 0, 1, 1, 2, 2, 3)
	case t.Kind == types.KindVector:
		count = t.Dimension
	}
	var texts []string
	var elements [][]byte
	for i := range count {
		v := g.genValue(t.Elems[i%len(t.Elems)])
		if (t.Kind == types.KindTuple || t.Kind == types.KindUDT) && g.withProbability(20) {
			v = null
		}
		if t.Kind == types.KindMap && i%2 == 0 && hasKey(elements, v.bytes) {
			// It is undefined which of two entries with the same key Cassandra keeps.
			break
		}
		elements = append(elements, v.bytes)
		switch {
		case t.Kind == types.KindUDT:
			texts = append(texts, t.FieldNames[i]+": "+v.text)
		case t.Kind == types.KindMap && i%2 == 1:
			texts[i/2] += ": " + v.text
		default:
			texts = append(texts, v.text)
		}
	}
	format := "{%s}"
	switch t.Kind {
	case types.KindList, types.KindVector:
		format = "[%s]"
	case types.KindTuple:
		format = "(%s)"
	}
	// Normalize sorts sets and maps, which Cassandra does not do inside a bound tuple or UDT.
	return value{fmt.Sprintf(format, joinCommas(texts)), mustEncode(t.Normalize(t.Pack(nil, elements)))}
}

// hasKey reports whether entries, which alternates map keys and values, contains key.
func hasKey(entries [][]byte, key []byte) bool {
	for entry := range slices.Chunk(entries, 2) {
		if bytes.Equal(entry[0], key) {
			return true
		}
	}
	return false
}

func mustEncode(encoded []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return encoded
}
