package govalue

import (
	"reflect"
	"time"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Unit is what the value of a bind marker measures.
type Unit uint8

const (
	// NoUnit is a marker whose CQL type alone decides the conversion.
	NoUnit Unit = iota
	// TTL is USING TTL, or the operand of TTL() in WHERE, in seconds.
	TTL
	// WriteTimestamp is USING TIMESTAMP, in microseconds since 1970.
	WriteTimestamp
	// ExpirationTime is USING EXPIRY, a CQL timestamp.
	ExpirationTime
)

// Convert returns arg in the unit, for the marker's CQL type to encode. It rejects
// an argument that was probably never set, or whose own unit is unknown.
func (u Unit) Convert(arg any) (any, error) {
	if u == NoUnit {
		return arg, nil
	}
	unwrapped, err := Unwrap(arg)
	if err != nil {
		return nil, err
	}
	if u == TTL {
		return convertTTL(unwrapped)
	}
	instant, isTime := asTime(unwrapped.Value)
	switch {
	case !isTime:
		return unwrapped.Value, nil
	case instant.IsZero():
		// Taken as the year 1, it would delete the value or lose the write.
		return nil, cqlerr.Invalidf("the time.Time is zero, which means that it was never set")
	case u == ExpirationTime:
		return instant, nil
	}
	microseconds := instant.UnixMicro()
	if time.UnixMicro(microseconds).Unix() != instant.Unix() {
		return nil, cqlerr.Invalidf("the year %d is beyond the range of a write timestamp", instant.Year())
	}
	return microseconds, nil
}

// asTime returns value if it is a time.Time or of a type defined from it.
func asTime(value any) (instant time.Time, ok bool) {
	if instant, ok = value.(time.Time); ok {
		return instant, true
	}
	reflected, timeType := reflect.ValueOf(value), reflect.TypeFor[time.Time]()
	if value == nil || !reflected.CanConvert(timeType) {
		return time.Time{}, false
	}
	return reflect.TypeAssert[time.Time](reflected.Convert(timeType))
}
