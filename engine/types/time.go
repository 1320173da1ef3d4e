package types

import (
	"strconv"
	"strings"
	"time"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

var timeSpec = spec{
	codec: timeCodec{signedCodec: signedCodec{8}}, literals: stringLiteral | integerLiteral,
	empty: emptyRejected, quotedModes: modeCQL | modeJSON,
}

// timeCodec encodes a time of day as nanoseconds since midnight.
type timeCodec struct {
	signedCodec
	textOnlyJSON
}

func checkTimeOfDay(nanos int64) error {
	if nanos < 0 || nanos >= int64(24*time.Hour) {
		return cqlerr.Invalidf("a time must be from 0 to 86399999999999 nanoseconds after midnight, not %d", nanos)
	}
	return nil
}

func (timeCodec) normalize(t *Type, v []byte) ([]byte, error) {
	if _, err := t.checkSize(v, 8); err != nil {
		return nil, err
	}
	return v, checkTimeOfDay(Int64(v))
}

func (timeCodec) format(_ *Type, dst, v []byte, _ formatOptions) []byte {
	seconds := int(Int64(v) / 1e9)
	return appendPadded(appendTimeOfDay(dst, seconds/3600, seconds/60%60, seconds%60), Int64(v)%1e9, 9)
}

func (timeCodec) parse(t *Type, dst []byte, text string) ([]byte, error) {
	if isInteger(text) {
		if nanos, err := strconv.ParseInt(text, 10, 64); err == nil {
			return t.AppendInt(dst, nanos), checkTimeOfDay(nanos)
		}
	}
	r := dateTimeReader{rest: strings.TrimSpace(text)}
	hour := r.readNumber(1, maxFieldDigits)
	r.expect(':')
	minute := r.readNumber(1, maxFieldDigits)
	r.expect(':')
	second, nanos := r.readNumber(1, maxFieldDigits), 0
	if r.accept('.') {
		nanos = r.readFraction(1)
	}
	if !r.isDone() || hour > 23 || minute > 59 || second > 59 {
		return nil, t.newTextError(text, "write a time of day as 'hh:mm:ss', with up to nine fractional digits")
	}
	return t.AppendInt(dst, int64(hour*3600+minute*60+second)*1e9+int64(nanos)), nil
}

func (timeCodec) fromGo(t *Type, dst []byte, x any) ([]byte, error) {
	if d, ok := x.(time.Duration); ok {
		return t.AppendInt(dst, int64(d)), checkTimeOfDay(int64(d))
	}
	if nanos, ok := toInt64(x); ok {
		return t.AppendInt(dst, nanos), checkTimeOfDay(nanos)
	}
	return t.fromGoString(dst, x)
}

func (timeCodec) scan(_ *Type, v []byte, dest any) error {
	if d, ok := dest.(*int64); ok {
		*d = Int64(v)
		return nil
	}
	return assignDest(dest, time.Duration(Int64(v)))
}

func (timeCodec) toGo(_ *Type, v []byte) any { return time.Duration(Int64(v)) }
