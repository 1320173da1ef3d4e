package types

import (
	"time"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Cassandra's overload resolution treats an integer literal as assignable to a
// duration, although none parses as one.
var durationSpec = spec{codec: durationCodec{}, literals: durationLiteral | integerLiteral, empty: emptyRejected, quotedModes: modeJSON}

// Duration is a value of the CQL type duration. No component carries into another, because
// months and days vary in length. No two components have opposite signs.
type Duration struct {
	Months, Days int32
	Nanoseconds  int64
}

// Indexes into the result of Duration.components.
const (
	componentMonths = iota
	componentDays
	componentNanos
)

func (d Duration) components() [3]int64 {
	return [3]int64{int64(d.Months), int64(d.Days), d.Nanoseconds}
}

// Negative reports whether any component is negative.
func (d Duration) Negative() bool { return d.Months < 0 || d.Days < 0 || d.Nanoseconds < 0 }

func (d Duration) checkSigns() error {
	if d.Negative() && (d.Months > 0 || d.Days > 0 || d.Nanoseconds > 0) {
		return cqlerr.Invalidf("the months, days and nanoseconds of a duration cannot differ in sign, as %d, %d and %d do", d.Months, d.Days, d.Nanoseconds)
	}
	return nil
}

// Append appends d in wire format: three zigzag vints.
func (d Duration) Append(dst []byte) []byte {
	for _, n := range d.components() {
		dst = appendVint(dst, uint64(n<<1^n>>63))
	}
	return dst
}

// DecodeDuration reads a duration in wire format.
func DecodeDuration(v []byte) (Duration, error) {
	var components [3]int64
	for i := range components {
		zigzag, rest, ok := readVint(v)
		if !ok {
			return Duration{}, newDurationEncodingError()
		}
		components[i] = int64(zigzag>>1) ^ -int64(zigzag&1)
		v = rest
	}
	d := Duration{int32(components[componentMonths]), int32(components[componentDays]), components[componentNanos]}
	if len(v) > 0 || d.components() != components {
		return Duration{}, newDurationEncodingError()
	}
	return d, d.checkSigns()
}

func newDurationEncodingError() error {
	return cqlerr.Invalidf("a value of type duration must be three vints: 32-bit months, 32-bit days and nanoseconds")
}

// durationCodec compares bytes, which is meaningful only for equality.
type durationCodec struct{ byteOrder }

func (durationCodec) normalize(_ *Type, v []byte) ([]byte, error) {
	_, err := DecodeDuration(v)
	return v, err
}

// format appends nothing for a zero duration in the display and JSON modes, like cqlsh and toJson.
func (durationCodec) format(_ *Type, dst, v []byte, s formatOptions) []byte {
	d, _ := DecodeDuration(v)
	if s.hasMode(modePlain | modeCQL) {
		return append(dst, d.String()...)
	}
	return d.appendTerms(dst)
}

func (durationCodec) parse(_ *Type, dst []byte, text string) ([]byte, error) {
	d, err := ParseDuration(text)
	return d.Append(dst), err
}

func (durationCodec) fromJSON(_ *Type, dst []byte, j JSON) ([]byte, error) {
	if j.Kind == JSONString && j.Text == "" {
		return Duration{}.Append(dst), nil
	}
	return nil, errMismatch
}

func (durationCodec) fromGo(t *Type, dst []byte, x any) ([]byte, error) {
	switch x := x.(type) {
	case Duration:
		return x.Append(dst), x.checkSigns()
	case time.Duration:
		return Duration{Nanoseconds: int64(x)}.Append(dst), nil
	}
	return t.fromGoString(dst, x)
}

// scan into a time.Duration counts each day as 24 hours, and rejects months.
func (durationCodec) scan(_ *Type, v []byte, dest any) error {
	d, _ := DecodeDuration(v)
	out, ok := dest.(*time.Duration)
	if !ok {
		return assignDest(dest, d)
	}
	const day = 24 * time.Hour
	days := time.Duration(d.Days) * day
	total := days + time.Duration(d.Nanoseconds)
	if d.Months != 0 || days/day != time.Duration(d.Days) || (total < 0) != d.Negative() {
		return cqlerr.Invalidf("the duration %s does not fit a time.Duration; scan it into a types.Duration", d)
	}
	*out = total
	return nil
}

func (durationCodec) toGo(_ *Type, v []byte) any {
	d, _ := DecodeDuration(v)
	return d
}
