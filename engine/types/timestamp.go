package types

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

var timestampSpec = spec{
	codec: timestampCodec{signedCodec{8}}, literals: stringLiteral | integerLiteral,
	fixedSize: 8, quotedModes: modeNested | modeCQL | modeJSON,
}

// timestampCodec encodes a timestamp as milliseconds since 1970.
type timestampCodec struct{ signedCodec }

func decodeTimestamp(v []byte) time.Time { return time.UnixMilli(Int64(v)).UTC() }

func (timestampCodec) format(_ *Type, dst, v []byte, s formatOptions) []byte {
	timestamp := decodeTimestamp(v)
	if !isInPythonRange(timestamp) && !s.hasMode(modeJSON) {
		return strconv.AppendInt(dst, Int64(v), 10)
	}
	if s.zone != nil {
		timestamp = timestamp.In(s.zone)
	}
	year, month, day := timestamp.Date()
	if year < 1 { // Java writes the year of the era
		year = 1 - year
	}
	yearWidth := 4
	if s.hasMode(modeDisplay) { // C's strftime does not pad it
		yearWidth = 1
	}
	hour, minute, second := timestamp.Clock()
	dst = appendTimeOfDay(append(appendDate(dst, year, month, day, yearWidth), ' '), hour, minute, second)
	dst = appendPadded(dst, int64(timestamp.Nanosecond()/1e6), 3)
	if s.hasMode(modeJSON) {
		return append(dst, 'Z')
	}
	if s.hasMode(modeDisplay) {
		dst = append(dst, "000"...)
	}
	sign := byte('+')
	_, offset := timestamp.Zone()
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = appendPadded(append(dst, sign), int64(offset/3600*100+offset/60%60), 4)
	if offset%60 != 0 {
		dst = appendPadded(dst, int64(offset%60), 2)
	}
	return dst
}

func (timestampCodec) parse(t *Type, dst []byte, text string) ([]byte, error) {
	if isInteger(text) {
		if ms, err := strconv.ParseInt(text, 10, 64); err == nil {
			return t.AppendInt(dst, ms), nil
		}
	} else if timestamp, ok := parseTimestamp(text); ok {
		return appendTimestamp(dst, timestamp)
	}
	if strings.EqualFold(text, "now") {
		return nil, t.newTextError(text, "use currentTimestamp()")
	}
	if i := strings.LastIndexByte(text, ' '); i >= 0 && strings.IndexFunc(text[i+1:], unicode.IsLetter) == 0 {
		if _, ok := parseTimestamp(text[:i] + " UTC"); ok {
			return nil, t.newTextError(text, "its zone is unknown or ambiguous; write an offset such as +0100, or a name such as Europe/Paris")
		}
	}
	return nil, t.newTextError(text, "write 'yyyy-mm-dd', then optionally ' hh:mm:ss.fff' and a zone such as +0100, or milliseconds since 1970")
}

// parseTimestamp is as lenient as Java's formatters, which Cassandra uses: 30 February is
// the last day of that month, and 24:00 is the next midnight.
func parseTimestamp(text string) (time.Time, bool) {
	r := dateTimeReader{rest: text}
	year, month, day, isISO := r.readDate()
	var hour, minute, second, nanos int
	if len(r.rest) > 1 && r.rest[1]-'0' <= 9 && (r.accept(' ') || r.accept('T')) {
		hour = r.readNumber(1, maxFieldDigits)
		r.expect(':')
		minute = r.readNumber(1, maxFieldDigits)
		if r.accept(':') {
			second = r.readNumber(1, maxFieldDigits)
			if r.accept('.') {
				nanos = r.readFraction(0)
			}
		}
		r.require(year > 0 && minute < 60 && second < 60 && (hour < 24 || hour == 24 && minute+second+nanos == 0))
	} else {
		r.require(isISO)
	}
	loc, offset := r.readZone()
	if day > 28 {
		day = min(day, countDaysInMonth(year, month))
	}
	wallTime := time.Date(year, month, day, hour, minute, second, nanos, time.UTC)
	if loc != time.UTC {
		offset = getZoneOffset(wallTime, loc)
	}
	return wallTime.Add(-time.Duration(offset) * time.Second), r.isDone()
}

func appendTimestamp(dst []byte, timestamp time.Time) ([]byte, error) {
	if seconds := timestamp.Unix(); seconds <= math.MinInt64/1000 || seconds >= math.MaxInt64/1000 {
		return nil, cqlerr.Invalidf("the year %d is out of range for type timestamp", timestamp.Year())
	}
	return Timestamp.AppendInt(dst, timestamp.UnixMilli()), nil
}

// fromJSON rejects a number that fits in 32 bits, as Cassandra does. Such a
// number is most likely a count of seconds.
func (c timestampCodec) fromJSON(t *Type, dst []byte, j JSON) ([]byte, error) {
	if j.Kind != JSONNumber {
		return nil, errMismatch
	}
	if _, err := strconv.ParseInt(j.Text, 10, 32); err == nil {
		return nil, t.newTextError(j.Text, "a JSON number counts milliseconds since 1970; write one this small as a string")
	}
	return c.parse(t, dst, j.Text)
}

func (timestampCodec) fromGo(t *Type, dst []byte, x any) ([]byte, error) {
	if timestamp, ok := x.(time.Time); ok {
		return appendTimestamp(dst, timestamp)
	}
	if ms, ok := toInt64(x); ok {
		return t.AppendInt(dst, ms), nil
	}
	return t.fromGoString(dst, x)
}

func (timestampCodec) scan(_ *Type, v []byte, dest any) error {
	if d, ok := dest.(*int64); ok {
		*d = Int64(v)
		return nil
	}
	return assignDest(dest, decodeTimestamp(v))
}

func (timestampCodec) toGo(_ *Type, v []byte) any { return decodeTimestamp(v) }
