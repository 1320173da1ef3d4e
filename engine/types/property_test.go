package types

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"
)

var (
	pointType = UDTOf("ks", "point", []string{"x", "Label"}, []*Type{Int, Text}).Freeze()
	testTypes = append([]*Type{
		ListOf(Int), SetOf(Text), SetOf(Decimal), MapOf(Varint, Blob), TupleOf(Boolean, Text, Double), pointType,
		VectorOf(Float, 2), VectorOf(Text, 2), VectorOf(VectorOf(Smallint, 2), 2),
		MapOf(SetOf(TimeUUID).Freeze(), ListOf(TupleOf(Inet, pointType)).Freeze()),
	}, Scalars...)
)

// randomBoundaryBytes is biased towards the byte values at which encodings
// change, so that values often share a prefix or are equal.
func randomBoundaryBytes(r *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = []byte{0, 0, 1, 2, 0x7f, 0x80, 0xf0, 0xff}[r.IntN(8)]
		if r.IntN(5) == 0 {
			b[i] = byte(r.Uint32())
		}
	}
	return b
}

// randomValue returns a valid non-null value. It returns a meaningless
// zero-length value only if allowEmpty is set.
func randomValue(r *rand.Rand, t *Type, allowEmpty bool) []byte {
	if allowEmpty && t.spec().empty == emptyMeaningless && r.IntN(20) == 0 {
		return []byte{}
	}
	n := int64(r.Uint64()) >> r.IntN(64)
	switch t.Kind {
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter, KindTimestamp:
		return t.AppendInt(nil, n)
	case KindTime:
		return t.AppendInt(nil, n&math.MaxInt64%int64(24*time.Hour))
	case KindDate:
		v, _ := AppendDays(nil, int64(int32(n)))
		return v
	case KindVarint:
		return trimVarint(randomBoundaryBytes(r, 1+r.IntN(12)))
	case KindDecimal:
		scale := []int64{0, 1, 2, 3, -1, 9, 40, math.MinInt32, math.MaxInt32}[r.IntN(9)]
		if r.IntN(2) == 0 {
			return Varint.AppendInt(Int.AppendInt(nil, scale), []int64{0, 1, 10, 100, -1, -10, 101, -101}[r.IntN(8)])
		}
		return append(Int.AppendInt(nil, scale), randomValue(r, Varint, false)...)
	case KindFloat, KindDouble:
		return t.AppendFloat(nil, Float64(randomBoundaryBytes(r, t.FixedSize())))
	case KindBoolean:
		return AppendBool(nil, n&1 == 0)
	case KindAscii, KindText:
		v := []byte{}
		for range r.IntN(4) {
			v = append(v, "\x00\x01\x02a'\"\\\n"[r.IntN(8)])
		}
		return v
	case KindBlob:
		return randomBoundaryBytes(r, r.IntN(4))
	case KindInet:
		return appendAddress(nil, decodeAddress(randomBoundaryBytes(r, 4+12*r.IntN(2))))
	case KindUUID, KindTimeUUID:
		v := randomBoundaryBytes(r, 16)
		if r.IntN(2) == 0 {
			clear(v[:8])
		}
		if t.Kind == KindTimeUUID || r.IntN(2) == 0 {
			v[6] = v[6]&0xf | 0x10
		}
		return v
	case KindDuration:
		sign := int32(r.IntN(3) - 1)
		return Duration{sign * r.Int32N(30), sign * r.Int32(), int64(sign) * (n & math.MaxInt64)}.Append(nil)
	}
	elems := make([][]byte, r.IntN(4)*t.stride())
	if t.hasFields() {
		elems = make([][]byte, len(t.Elems))
	} else if t.Kind == KindVector {
		elems = make([][]byte, t.Dimension)
	}
	for i := range elems {
		if !t.hasFields() || r.IntN(3) > 0 {
			elems[i] = randomValue(r, t.elemType(i), allowEmpty && t.Kind != KindVector)
		}
	}
	v, err := t.Build(nil, elems)
	if err != nil {
		panic(err)
	}
	return v
}

func TestKeyOrderMatchesValueOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, typ := range testTypes {
		for range 3000 {
			a := randomValue(r, typ, true)
			b := randomValue(r, typ, true)
			desc := r.IntN(2) == 0
			keyA := typ.AppendKey(nil, a, desc)
			keyB := typ.AppendKey(nil, b, desc)
			expected := typ.Compare(a, b)
			if desc {
				expected = -expected
			}
			if bytes.Compare(keyA, keyB) != expected || expected != 0 && bytes.HasPrefix(keyA, keyB) {
				t.Fatalf("%s: %x and %x compare as %d, but have keys %x and %x", typ, a, b, expected, keyA, keyB)
			}
			out, rest, err := typ.DecodeKey([]byte("<"), append(keyA, '>'), desc)
			if err != nil || string(rest) != ">" || typ.Compare(out[1:], a) != 0 || typ.IsKeyLossless() && !bytes.Equal(out[1:], a) {
				t.Fatalf("%s: the key of %x decodes to %x, %x, %v", typ, a, out, rest, err)
			}
			if _, _, err := typ.DecodeKey(nil, keyB[:r.IntN(len(keyB))], desc); err == nil {
				t.Fatalf("%s: a prefix of the key %x decodes", typ, keyB)
			}
		}
	}
}

func TestRandomValueRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, typ := range testTypes {
		for range 500 {
			v := randomValue(r, typ, false)
			check := func(conversion string, actual []byte, err error) {
				if err != nil || actual == nil || !bytes.Equal(actual, v) {
					t.Fatalf("%s: %s gives %x, %v for %x (%s)", typ, conversion, actual, err, v, typ.AppendCQL(nil, v))
				}
			}
			actual, err := typ.Normalize(v)
			check("Normalize", actual, err)
			if typ.IsScalar() {
				actual, err = typ.ParseText(nil, string(typ.AppendText(nil, v)))
				check("text", actual, err)
			}
			// JSON has no NaN, rounds decimals, and drops a timestamp's era.
			if !typ.Contains(KindFloat) && !typ.Contains(KindDouble) && !typ.Contains(KindDecimal) && typ != Timestamp {
				actual, err = typ.FromJSON(nil, string(typ.AppendJSON(nil, v)))
				check("JSON", actual, err)
			}
			x := typ.toDefaultGo(v)
			if typ.Kind != KindMap && (typ != Timestamp || isInPythonRange(decodeTimestamp(v))) {
				dest := reflect.New(reflect.TypeOf(x))
				check("Scan", v, typ.Scan(v, dest.Interface()))
				actual, err = typ.AppendGo(nil, dest.Interface())
				check("Go", actual, err)
			}
		}
	}
}

// FuzzValue checks that no input panics, and that whatever is accepted is valid.
func FuzzValue(f *testing.F) {
	r := rand.New(rand.NewPCG(5, 6))
	for i, typ := range testTypes {
		v := randomValue(r, typ, false)
		for _, seed := range [][]byte{v, typ.AppendText(nil, v), typ.AppendJSON(nil, v), typ.AppendKey(nil, v, false)} {
			f.Add(uint8(i), seed)
		}
	}
	f.Fuzz(func(t *testing.T, typeIndex uint8, data []byte) {
		typ := testTypes[int(typeIndex)%len(testTypes)]
		_, _, _ = typ.DecodeKey(nil, data, false)
		bound, _ := typ.Normalize(data)
		parsed, _ := typ.ParseText(nil, string(data))
		fromJSON, _ := typ.FromJSON(nil, string(data))
		for _, v := range [][]byte{bound, parsed, fromJSON} {
			if v == nil {
				continue
			}
			if normalized, err := typ.Normalize(v); err != nil || !bytes.Equal(normalized, v) {
				t.Fatalf("%s: accepted %x, which normalizes to %x, %v", typ, v, normalized, err)
			}
			if out, _, err := typ.DecodeKey(nil, typ.AppendKey(nil, v, true), true); err != nil || typ.Compare(out, v) != 0 {
				t.Fatalf("%s: the key of %x decodes to %x, %v", typ, v, out, err)
			}
			if _, err := ParseJSON(string(typ.AppendJSON(nil, v))); err != nil {
				t.Fatal(err)
			}
			if display := typ.AppendDisplay(nil, v, nil); bytes.ContainsAny(display, "\x00\n\x1b\u009b") {
				t.Fatalf("%s: %x is displayed as %q", typ, v, display)
			}
			typ.AppendCQL(nil, v)
			typ.toDefaultGo(v)
		}
	})
}
