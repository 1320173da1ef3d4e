package govalue

import (
	"database/sql"
	"reflect"
	"time"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// minTTL is the least time.Duration that is a TTL. A shorter one is an unset
// field, or a count of seconds that was converted without its unit.
const minTTL = time.Millisecond

func convertTTL(arg Unwrapped) (any, error) {
	if arg.nilPointer {
		return nil, cqlerr.Invalidf("a TTL cannot be a nil pointer: bind the integer 0 for no TTL, or engine.Unset for the default")
	}
	if duration, ok := arg.Value.(time.Duration); ok {
		return DurationToTTL(duration)
	}
	if arg.Value != nil && isNamedInt64(reflect.TypeOf(arg.Value)) {
		return nil, newAmbiguousUnitError(reflect.TypeOf(arg.Value))
	}
	// The usual Value method of a duration type returns its nanoseconds.
	if number, ok := arg.Value.(int64); ok && holdsNamedInt64(reflect.ValueOf(arg.valuer), number) {
		return nil, newAmbiguousUnitError(reflect.TypeOf(arg.valuer))
	}
	return arg.Value, nil
}

// DurationToTTL returns duration in seconds. It rounds up, because a TTL of 0 means no expiry.
func DurationToTTL(duration time.Duration) (int64, error) {
	switch {
	case duration < 0:
		return 0, cqlerr.Invalidf("a TTL cannot be negative, and this one is %v", duration)
	case duration < minTTL:
		return 0, cqlerr.Invalidf("a time.Duration must be at least %v as a TTL, and this one is %v: "+
			"multiply seconds by time.Second, or bind the integer 0 for no TTL", minTTL, duration)
	}
	seconds := int64(duration / time.Second)
	if duration%time.Second != 0 {
		seconds++
	}
	return seconds, nil
}

// CheckTTLDestination rejects a scan destination that could take the seconds of a
// TTL() for nanoseconds: a named int64, also inside pointers, sql.Null and slices.
// An sql.Scanner converts the seconds itself.
func CheckTTLDestination(destination reflect.Type) error {
	for range maxWrapperDepth {
		switch kind := destination.Kind(); {
		case IsSQLNull(destination):
			destination = destination.Field(0).Type
		case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array:
			destination = destination.Elem()
		case isNamedInt64(destination) && !reflect.PointerTo(destination).Implements(reflect.TypeFor[sql.Scanner]()):
			return cqlerr.Invalidf("a TTL in seconds cannot be scanned into a Go %s, which may count nanoseconds: "+
				"scan into an int64, or scan a plain TTL() into a time.Duration", destination)
		default:
			return nil
		}
	}
	return nil
}

// isNamedInt64 reports whether goType is time.Duration or may be defined from it.
// Reflection cannot distinguish `type T time.Duration` from `type T int64`.
func isNamedInt64(goType reflect.Type) bool {
	return goType.Kind() == reflect.Int64 && goType != reflect.TypeFor[int64]()
}

// holdsNamedInt64 reports whether value, or a field of it, is a named int64 equal to number.
func holdsNamedInt64(value reflect.Value, number int64) bool {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Int64:
		return isNamedInt64(value.Type()) && value.Int() == number
	case reflect.Struct:
		for i := range value.NumField() {
			field := value.Field(i)
			// A pointer to a struct is not followed, since it can form a cycle.
			if field.Kind() == reflect.Pointer && field.Type().Elem().Kind() == reflect.Struct {
				continue
			}
			if holdsNamedInt64(field, number) {
				return true
			}
		}
	}
	return false
}

func newAmbiguousUnitError(goType reflect.Type) error {
	return cqlerr.Invalidf("a Go %s may count seconds or nanoseconds, so it cannot be a TTL: "+
		"convert it to time.Duration, or to int64 for seconds", goType)
}
