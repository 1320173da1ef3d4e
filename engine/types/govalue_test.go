package types

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"math"
	"math/big"
	"net"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"gopkg.in/inf.v0"
)

type (
	level         uint8
	rawID         [16]byte
	upperCaseText struct{ word string }
	coordinate    struct{ X int }
	point         struct {
		coordinate
		Name   *string `cql:"Label"`
		Hidden int     `cql:"-"`
	}
)

func (s upperCaseText) Value() (driver.Value, error) { return strings.ToUpper(s.word), nil }

func (s *upperCaseText) Scan(value any) error {
	s.word = strings.ToLower(value.(string))
	return nil
}

func TestGoValueRoundTrip(t *testing.T) {
	for _, c := range []struct {
		typ      *Type
		x        any
		expected string
	}{
		{Smallint, level(200), "200"},
		{Varint, uint64(math.MaxUint64), "18446744073709551615"},
		{Bigint, big.NewInt(-5), "-5"},
		{Decimal, inf.NewDec(1250, 3), "1.250"},
		{Decimal, "1.250", "1.250"},
		{Text, upperCaseText{"hey"}, "'HEY'"},
		{Text, new(""), "''"},
		{Text, (*string)(nil), "null"},
		{Blob, []byte(nil), "null"},
		{Blob, []byte{1}, "0x01"},
		{Int, sql.NullInt32{}, "null"},
		{ListOf(Int), sql.Null[[]int]{V: []int{2, 1}, Valid: true}, "[2, 1]"},
		{UUID, rawID{15: 1}, "00000000-0000-0000-0000-000000000001"},
		{Inet, net.IP{192, 0, 2, 7}, "'192.0.2.7'"},
		{Timestamp, time.UnixMilli(-1).UTC(), "'1969-12-31 23:59:59.999+0000'"},
		{DurationType, -90 * time.Minute, "-1h30m"},
		{SetOf(Text), map[string]struct{}{"b": {}, "a": {}}, "{'a', 'b'}"},
		{MapOf(Int, ListOf(Text).Freeze()), map[int][]string{2: {""}, 1: {}}, "{1: [], 2: ['']}"},
		{VectorOf(Float, 2), []float32{1, 2}, "[1.0, 2.0]"},
		{VectorOf(Double, 2), [2]float64{1, 2}, "[1.0, 2.0]"},
		{pointType, point{coordinate: coordinate{7}}, `{x: 7, "Label": null}`},
		{pointType, map[string]any{"x": nil, "Label": "a"}, `{x: null, "Label": 'a'}`},
		{TupleOf(Int, Text), point{Name: new("a")}, "(0, 'a')"},
	} {
		v, err := c.typ.AppendGo(nil, c.x)
		if actual := string(c.typ.AppendCQL(nil, v)); err != nil || actual != c.expected {
			t.Errorf("%s from %T: got %s, %v; expected %s", c.typ, c.x, actual, err, c.expected)
		}
		dest := reflect.New(reflect.TypeOf(c.x))
		err = c.typ.Scan(v, dest.Interface())
		clear(v) // the scanned value must not alias v
		if actual := dest.Elem().Interface(); err != nil || !reflect.DeepEqual(actual, c.x) {
			t.Errorf("%s into %T: got %v, %v; expected %v", c.typ, c.x, actual, err, c.x)
		}
	}
}

func TestAppendGoRejectsInvalidValues(t *testing.T) {
	for typ, values := range map[*Type][]any{
		Tinyint:            {128, "1", 1.0},
		Bigint:             {uint64(math.MaxUint64)},
		Timestamp:          {time.Second},
		Float:              {1e300},
		Text:               {"\xff", 5},
		UUID:               {"", []byte{1}},
		TimeUUID:           {uuid.UUID{}},
		DurationType:       {Duration{Months: 1, Days: -1}},
		ListOf(Int):        {[]*int{nil}, map[int]int{}},
		VectorOf(Float, 2): {[]float32{1}},
		pointType:          {struct{ Typo int }{}, map[string]int{"y": 1}},
	} {
		for _, x := range values {
			if v, err := typ.AppendGo(nil, x); err == nil {
				t.Errorf("%s from %#v: got %x, expected an error", typ, x, v)
			}
		}
	}
}

func TestScanRejectsInvalidDestinations(t *testing.T) {
	for _, dest := range []any{new(string), new(int), new(time.Time), new(uuid.UUID), new(point)} {
		if err := Text.Scan(nil, dest); !errors.Is(err, ErrNull) {
			t.Errorf("null into %T: got %v", dest, err)
		}
	}
	for _, dest := range []any{nil, 5, (*int)(nil), new(int8), new(uint64), new(bool), new(time.Duration)} {
		if err := Int.Scan(Int.AppendInt(nil, -300), dest); err == nil {
			t.Errorf("-300 scanned into %T", dest)
		}
	}
	blobKeys := MapOf(Blob, Blob)
	if err := blobKeys.Scan(blobKeys.Pack(nil, [][]byte{{1}, {2}}), new(map[any]any)); err == nil {
		t.Error("a []byte became the key of a map")
	}
}

func TestStructField(t *testing.T) {
	st := reflect.TypeFor[struct {
		point
		UserID int
	}]()
	for name, expected := range map[string][]int{"user_id": {1}, "x": {0, 0, 0}, "Label": {0, 1}, "name": nil, "hidden": nil} {
		if actual, ok := StructField(st, name); !reflect.DeepEqual(actual, expected) || ok != (expected != nil) {
			t.Errorf("%s: got %v, expected %v", name, actual, expected)
		}
	}
}
