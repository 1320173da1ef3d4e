package types

import (
	"bytes"
	"encoding/hex"
	"math"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/ebbdb/ebb/parser/ast"
)

func mustParse(t *testing.T, typ *Type, text string) []byte {
	t.Helper()
	v, err := typ.ParseText(nil, text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestParseTextAcceptsFormats(t *testing.T) {
	for _, c := range []struct {
		typ                 *Type
		text, display, json string
	}{
		{Timestamp, "2024-2-9 1:2:3", "2024-02-09 01:02:03.000000+0000", `"2024-02-09 01:02:03.000Z"`},
		{Timestamp, "2023-02-30", "2023-02-28 00:00:00.000000+0000", `"2023-02-28 00:00:00.000Z"`},
		{Timestamp, "2024-02-09T24:00 +01", "2024-02-09 23:00:00.000000+0000", `"2024-02-09 23:00:00.000Z"`},
		{Timestamp, "2024-07-09 10:00:00.1239 PST", "2024-07-09 17:00:00.123000+0000", `"2024-07-09 17:00:00.123Z"`},
		{Timestamp, "2024-02-09 GMT+01:00", "2024-02-08 23:00:00.000000+0000", `"2024-02-08 23:00:00.000Z"`},
		{Timestamp, "253402300800000", "253402300800000", `"+10000-01-01 00:00:00.000Z"`},
		{Date, "0", "-2147483648", `"-5877641-06-23"`},
		{Time, " 1:2:3.5 ", "01:02:03.500000000", `"01:02:03.500000000"`},
		{DurationType, "-14MO6w90m1µs", "-1y2mo42d1h30m1us", `"-1y2mo42d1h30m1us"`},
		{DurationType, "P0001-02-03T04:05:06", "1y2mo3d4h5m6s", `"1y2mo3d4h5m6s"`},
		{Inet, "010.2.3", "10.2.0.3", `"10.2.0.3"`},
		{Inet, "[::1]", "::1", `"0:0:0:0:0:0:0:1"`},
		{Inet, "::ffff:192.0.2.7", "192.0.2.7", `"192.0.2.7"`},
		{Float, "2", "2", "2.0"},
		{Float, "0.0001", "0.0001", "1.0E-4"},
		{Float, "100000", "1e+05", "100000.0"},
		{Float, "1e50", "Infinity", "null"},
		{Double, "12345678.5", "12345678.5", "1.23456785E7"},
		{Double, "4.9e-324", "5e-324", "4.9E-324"},
		{Double, "-NaN", "NaN", "null"},
		{Decimal, "-0.0", "0.0", "0.0"},
		{Decimal, "0.000001", "0.000001", "0.000001"},
		{Decimal, "0.00000012", "1.2E-7", "1.2E-7"},
		{Decimal, "15e2000000000", "1.5E+2000000001", "1.5E+2000000001"},
		{Text, "a\\\t\x1b\u009bé'", `a\\\t\x1b\x9bé'`, `"a\\\t\u001B` + "\u009bé'\""},
		{Int, "", "", `""`},
	} {
		v := mustParse(t, c.typ, c.text)
		if display, json := c.typ.AppendDisplay(nil, v, nil), c.typ.AppendJSON(nil, v); string(display) != c.display || string(json) != c.json {
			t.Errorf("%s %q: got %s and %s, expected %s and %s", c.typ, c.text, display, json, c.display, c.json)
		}
	}
}

func TestParseTextRejectsInvalidText(t *testing.T) {
	for typ, texts := range map[*Type][]string{
		Timestamp:    {"now", "2024-2-9", "2024-02-32", "2024-02-09 24:00:01", "2024-02-09 10", "2024-02-09 10:00.5", "2024-02-09 10:00+19", "2024-02-09 10:00UTC", "2024-02-09 ", "2024-02-09 Local", "+5", "999999999-01-01 00:00"},
		Date:         {"", "2023-02-29", "2024-2-9", "12024-02-09", "-5", "4294967296"},
		Time:         {"", "24:00:00", "08:05", "01:02:03.", "01:02:03.1234567891", "-5"},
		DurationType: {"", "-", "5", "5m1h", "1h1h", "2147483648d", "P1W1D", "2562048h"},
		Inet:         {"localhost", "256.1.1.1", "1.2.3.4.5", "1.2.3.", "2001:db8::1::2"},
		Tinyint:      {"", "128", "1.0"},
		Double:       {"inf", "1_0", "-", " "},
		Decimal:      {"NaN", ".", "1e", "1e-2147483648", strings.Repeat("9", 1<<24)},
		Varint:       {"1e3", "-", strings.Repeat("9", MaxDigits+5)},
		Ascii:        {"é"},
		Text:         {"\xff"},
		Blob:         {"0xabc", "cafe"},
		TimeUUID:     {"5b6962dd-3f90-4c93-8f61-eabfa4a803e2"},
	} {
		for _, text := range texts {
			if v, err := typ.ParseText(nil, text); err == nil || len(err.Error()) > 250 {
				t.Errorf("%s %s: got %x, %v; expected a short error", typ, quoteExcerpt(text), v, err)
			}
		}
	}
	if _, err := Int.AppendLiteral(nil, ast.String, "5"); err == nil {
		t.Error("a string literal was accepted as an int")
	}
	if _, err := Double.AppendLiteral(nil, ast.Float, "1e400"); err == nil {
		t.Error("a literal that overflows a double was accepted")
	}
	mustParse(t, Varint, strings.Repeat("9", MaxDigits))
}

func TestCompareOrdersScalars(t *testing.T) {
	for typ, texts := range map[*Type][]string{
		Double:  {"", "-Infinity", "-1", "-0", "0", "1e-300", "Infinity", "NaN"},
		Decimal: {"", "-1e2000000000", "-10.5", "-10.25", "0.00", "1e-2000000000", "1.09", "1.10", "999.5", "1e3"},
		Varint:  {"", "-99999999999999999999999", "-129", "-128", "0", "127", "128", "9223372036854775808"},
		UUID: {
			"ffffffff-0000-1000-0000-000000000000", "00000000-0001-1000-0000-000000000000",
			"00000000-0001-1000-8000-000000000000", "00000000-0000-4000-0000-000000000000",
		},
		TimeUUID: {"00000000-0001-1000-8000-000000000000", "00000000-0001-1000-0080-000000000000", "00000000-0001-1000-0000-000000000000"},
	} {
		for i := 1; i < len(texts); i++ {
			if typ.Compare(mustParse(t, typ, texts[i-1]), mustParse(t, typ, texts[i])) >= 0 {
				t.Errorf("%s: %q does not sort before %q", typ, texts[i-1], texts[i])
			}
		}
	}
}

func TestToken(t *testing.T) {
	one := Int.AppendInt(nil, 1)
	two := Int.AppendInt(nil, 2)
	composite := AppendPartitionKey(nil, [][]byte{one, two})
	for key, expected := range map[string]int64{
		"": math.MinInt64, string(one): -4069959284402364209, "\xff\xff\xff\xff": 7297452126230313552,
		"é": 5461403030378599040, string(composite): 4881097376275569167,
		"crème brûlée à la façon de Zoé": 3611429341774330593,
	} {
		if actual := Token([]byte(key)); actual != expected {
			t.Errorf("Token(%q) = %d, expected %d", key, actual, expected)
		}
	}
	if parts, err := SplitPartitionKey(nil, composite, 2); err != nil || !bytes.Equal(parts[1], two) {
		t.Errorf("SplitPartitionKey gave %x, %v", parts, err)
	}
}

func TestNormalizeComposites(t *testing.T) {
	for _, c := range []struct {
		typ          *Type
		in, expected string // expected is empty for an error
	}{
		{SetOf(Tinyint), "00000003 0000000102 0000000101 0000000102", "{1, 2}"},
		{MapOf(Tinyint, Tinyint), "00000002 0000000101 0000000107 0000000101 0000000108", "{1: 8}"},
		{TupleOf(SetOf(Tinyint), Int), "0000000e 00000002 0000000102 0000000101", "({1, 2}, null)"},
		{pointType, "00000000 0000000127", `{x: blob_as_int(0x), "Label": ''''}`},
		{VectorOf(Smallint, 2), "020001 020002", "[1, 2]"},
		{ListOf(Int), "7fffffff", ""},
		{ListOf(Blob), "00000001 7fffffff", ""},
		{ListOf(Int), "00000001 ffffffff", ""},
		{ListOf(Int), "00000000 00", ""},
		{TupleOf(Blob), "00000000 00000000", ""},
		{VectorOf(Float, 2), "00000000", ""},
	} {
		in, _ := hex.DecodeString(strings.ReplaceAll(c.in, " ", ""))
		v, err := c.typ.Normalize(in)
		if actual := string(c.typ.AppendText(nil, v)); actual != c.expected || (err != nil) != (c.expected == "") {
			t.Errorf("%s %s: got %s, %v; expected %s", c.typ, c.in, actual, err, c.expected)
		}
	}
}

func TestFromJSON(t *testing.T) {
	for _, c := range []struct {
		typ            *Type
		json, expected string // expected is empty for an error
	}{
		{Decimal, `1.250`, "1.25"},
		{Decimal, `"1.250"`, "1.250"},
		{SetOf(Inet), `["9.0.0.0", "10.0.0.0", "9.0.0.0"]`, "{'10.0.0.0', '9.0.0.0'}"},
		{MapOf(ListOf(Int).Freeze(), pointType), `{"[1]": {"\"Label\"": "it's"}}`, "{[1]: {x: null, Label: 'it''s'}}"},
		{Int, `1.0`, ""},
		{Timestamp, `5`, ""},
		{Text, `5`, ""},
		{Text, `"a" x`, ""},
		{pointType, `{"Label": ""}`, ""},
		{ListOf(Int), `[null]`, ""},
		{ListOf(Int), strings.Repeat("[", 1<<20), ""},
		{TupleOf(Int, Int), `[1]`, ""},
	} {
		v, err := c.typ.FromJSON(nil, c.json)
		if actual := string(c.typ.AppendDisplay(nil, v, nil)); (err != nil) != (c.expected == "") || err == nil && actual != c.expected {
			t.Errorf("%s %s: got %s, %v; expected %s", c.typ, quoteExcerpt(c.json), actual, err, c.expected)
		}
	}
}

func TestDisplayInZone(t *testing.T) {
	actual := ListOf(Timestamp).AppendDisplay(nil, ListOf(Timestamp).Pack(nil, [][]byte{make([]byte, 8), nil}), time.FixedZone("", -12600))
	if expected := "['1969-12-31 20:30:00.000000-0330', null]"; string(actual) != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
}

func TestTimeUUIDsIncreaseWithFixedClock(t *testing.T) {
	var g TimeUUIDGenerator
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	last := MinTimeUUID(now.UnixMilli())
	end := MaxTimeUUID(now.UnixMilli())
	for range 1000 {
		u := g.Next(now)
		if TimeUUID.Compare(last[:], u[:]) >= 0 || TimeUUID.Compare(u[:], end[:]) >= 0 || UUIDMillis(u[:]) != now.UnixMilli() {
			t.Fatalf("%x follows %x", u, last)
		}
		last = u
	}
}

func TestTypeRelations(t *testing.T) {
	nested := MapOf(Text, ListOf(TupleOf(pointType, VectorOf(DurationType, 2))))
	if actual, expected := nested.Freeze().String(), "frozen<map<text, frozen<list<frozen<tuple<frozen<point>, vector<duration, 2>>>>>>>"; actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
	extended := UDTOf("ks", "point", []string{"x", "Label", "z"}, []*Type{Int, Text, Int})
	for property, isTrue := range map[string]bool{
		"finds a nested duration":      nested.ContainsDuration(),
		"finds a nested UDT":           nested.ReferencesUDT("ks", "point") && !nested.ReferencesUDT("other", "point"),
		"replaces a UDT":               ListOf(pointType).ReplaceUDT(extended).Equal(ListOf(extended.Freeze())),
		"frozen makes another type":    !nested.Equal(nested.Freeze()) && nested.EqualIgnoringFrozen(nested.Freeze()),
		"text replaces ascii":          Text.CanReplace(Ascii) && !Ascii.CanReplace(Text),
		"replacing keeps the length":   Varint.ValueCompatible(Int) && !Varint.CanReplace(Int),
		"a set keeps its order":        ListOf(Timestamp).CanReplace(ListOf(Bigint)) && !SetOf(Timestamp).CanReplace(SetOf(Bigint)),
		"elements keep their length":   !ListOf(Varint).CanReplace(ListOf(Int)),
		"a dropped UDT is a tuple":     TupleOf(Int, Text).CanReplace(pointType) && !pointType.CanReplace(pointType),
		"a blob replaces only scalars": Blob.CanReplace(Text) && !Blob.CanReplace(ListOf(Int).Freeze()),
	} {
		if !isTrue {
			t.Error("property does not hold:", property)
		}
	}
}

func TestCommonPathsDoNotAllocate(t *testing.T) {
	value := make([]byte, 0, 128)
	buf := make([]byte, 0, 128)
	for typ, text := range map[*Type]string{
		Int: "-42", Text: "café", Double: "1.5e3", Decimal: "12.50", Date: "2024-02-29", Inet: "192.0.2.7",
		UUID: "5b6962dd-3f90-4c93-8f61-eabfa4a803e2", Timestamp: "2024-02-29 13:45:10.123+0100",
	} {
		if n := testing.AllocsPerRun(10, func() {
			v, _ := typ.ParseText(value, text)
			typ.AppendKey(buf, v, false)
			typ.AppendText(buf, v)
		}); n > 0 {
			t.Errorf("%s: %v allocations", typ, n)
		}
	}
}

func TestTimestampErrorNamesOnlyInvalidZone(t *testing.T) {
	for text, namesZone := range map[string]bool{
		"2024-02-09 10:00 IST": true, "2024-02-09 Europe/Parsi": true,
		"2024-02-32 10:00 IST": false, "2024-02-09 10": false, "next week": false,
	} {
		if _, err := Timestamp.ParseText(nil, text); err == nil || strings.Contains(err.Error(), "its zone") != namesZone {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
