package types

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

var dateSpec = spec{codec: dateCodec{}, literals: stringLiteral | integerLiteral, empty: emptyRejected, quotedModes: modeCQL | modeJSON}

const secondsPerDay = 24 * 60 * 60

// Days decodes a date as days since 1970-01-01.
func Days(v []byte) int64 { return int64(binary.BigEndian.Uint32(v)) + math.MinInt32 }

// AppendDays appends the date that is the given number of days after 1970-01-01.
func AppendDays(dst []byte, days int64) ([]byte, error) {
	if days != int64(int32(days)) {
		return nil, cqlerr.Invalidf("%d days from 1970 is out of range for type date", days)
	}
	return binary.BigEndian.AppendUint32(dst, uint32(days-math.MinInt32)), nil
}

func appendCivilDate(dst []byte, year int, month time.Month, day int) ([]byte, error) {
	return AppendDays(dst, time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix()/secondsPerDay)
}

func decodeDate(v []byte) time.Time { return time.Unix(Days(v)*secondsPerDay, 0).UTC() }

// dateCodec encodes a date as an unsigned count of days, with 1970-01-01 at 2^31.
type dateCodec struct{ textOnlyJSON }

func (dateCodec) normalize(t *Type, v []byte) ([]byte, error) { return t.checkSize(v, 4) }

func (dateCodec) compare(_ *Type, a, b []byte) int { return bytes.Compare(a, b) }

func (dateCodec) appendKey(_ *Type, dst, v []byte) []byte { return appendIntKey(dst, Days(v)) }

func (dateCodec) decodeKey(_ *Type, dst, key []byte, mask byte) (out, rest []byte, ok bool) {
	days, rest, ok := decodeIntKey(key, mask)
	out, err := AppendDays(dst, days)
	return out, rest, ok && err == nil
}

func (dateCodec) format(_ *Type, dst, v []byte, s formatOptions) []byte {
	date := decodeDate(v)
	if s.hasMode(modeDisplay) && !isInPythonRange(date) {
		return strconv.AppendInt(dst, Days(v), 10)
	}
	year, month, day := date.Date()
	return appendDate(dst, year, month, day, 4)
}

func (dateCodec) parse(t *Type, dst []byte, text string) ([]byte, error) {
	if isInteger(text) {
		n, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, t.newTextError(text, "a count of days is from 0 to 4294967295, with 1970-01-01 at 2147483648")
		}
		return binary.BigEndian.AppendUint32(dst, uint32(n)), nil
	}
	r := dateTimeReader{rest: text}
	year, month, day, isISO := r.readDate()
	if !r.isDone() || !isISO || day > countDaysInMonth(year, month) {
		return nil, t.newTextError(text, "write a valid date as 'yyyy-mm-dd'")
	}
	return appendCivilDate(dst, year, month, day)
}

// fromGo uses the date of a time.Time in its own time zone.
func (dateCodec) fromGo(t *Type, dst []byte, x any) ([]byte, error) {
	if date, ok := x.(time.Time); ok {
		year, month, day := date.Date()
		return appendCivilDate(dst, year, month, day)
	}
	return t.fromGoString(dst, x)
}

func (dateCodec) scan(_ *Type, v []byte, dest any) error { return assignDest(dest, decodeDate(v)) }

func (dateCodec) toGo(_ *Type, v []byte) any { return decodeDate(v) }
