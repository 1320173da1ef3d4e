package types

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"reflect"
	"time"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/engine/internal/govalue"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// ErrNull is wrapped by the error from scanning null into a Go type that cannot represent null.
var ErrNull = errors.New("the value is null")

// errMismatch is returned by a codec for an unsupported Go type or JSON kind. It
// never leaves the package.
var errMismatch = errors.New("unsupported conversion")

// AppendGo appends the value of x. It returns nil for null, which is nil, a nil
// pointer, slice or map, or an sql.Null that is not valid.
//
//	CQL                     Go
//	integers, varint        any integer that is in range, *big.Int
//	float, double           any float or integer
//	decimal                 *inf.Dec, any number
//	text, ascii, blob       string, []byte
//	boolean                 bool
//	timestamp               time.Time, an integer of milliseconds
//	date                    time.Time
//	time                    time.Duration, an integer of nanoseconds
//	duration                Duration, time.Duration
//	uuid, timeuuid          uuid.UUID, [16]byte, []byte
//	inet                    netip.Addr, net.IP
//	list, vector            slice, array
//	set                     slice, array, map[T]struct{}
//	map                     map
//	tuple                   slice, array, struct (fields in order)
//	UDT                     struct (see [StructField]), map with string keys
//
// Scalars other than fixed-size numbers and booleans also accept a string in the
// syntax of [Type.ParseText]. Pointers to these types, types defined from them
// and any [driver.Valuer] are accepted too.
func (t *Type) AppendGo(dst []byte, x any) ([]byte, error) {
	out, err := t.spec().fromGo(t, dst, x)
	if err == nil || !errors.Is(err, errMismatch) {
		return normalizeResult(out, err)
	}
	return t.appendReflected(dst, x)
}

// fromGoString parses x as text if it is a string. It rejects the empty string, which
// is more likely a bug than an intended zero-length value.
func (t *Type) fromGoString(dst []byte, x any) ([]byte, error) {
	text, ok := x.(string)
	switch {
	case !ok:
		return nil, errMismatch
	case text == "":
		return nil, t.newTextError(text, "bind nil for null")
	}
	return t.ParseText(dst, text)
}

func (t *Type) appendReflected(dst []byte, x any) ([]byte, error) {
	unwrapped, err := govalue.Unwrap(x)
	if unwrapped.Value == nil {
		return nil, err
	}
	x = unwrapped.Value
	out, err := t.spec().fromGo(t, dst, x)
	if !errors.Is(err, errMismatch) {
		return normalizeResult(out, err)
	}
	rv := reflect.ValueOf(x)
	if !t.IsScalar() {
		out, err = t.packGo(dst, rv)
	} else if baseType := t.findBaseType(rv.Type()); baseType != nil {
		out, err = t.spec().fromGo(t, dst, rv.Convert(baseType).Interface())
	}
	if errors.Is(err, errMismatch) {
		err = cqlerr.Invalidf("a Go %T is not a value of type %s", x, t)
	}
	return normalizeResult(out, err)
}

// Scan stores v in the variable that dest points to. It accepts the Go types of [Type.AppendGo],
// any [sql.Scanner], *string for the text of any value, and *any. The stored value never aliases v.
//
// An any receives the type's default Go type, or nil for null: int8, int16, int32, int64, *big.Int,
// float32, float64, *inf.Dec, string, []byte, bool, time.Time in UTC, time.Duration for a time,
// [Duration], uuid.UUID or netip.Addr. Lists, sets, tuples and vectors are []any. UDTs and maps
// with text keys are map[string]any. Other maps are map[any]any, in which a key that Go cannot
// compare by value is replaced by its text.
//
// Null can be scanned into a pointer, slice, map, interface or Scanner, and is otherwise an error
// that wraps [ErrNull]. A zero-length value counts as null unless it is text or a blob.
func (t *Type) Scan(v []byte, dest any) error {
	rv := reflect.ValueOf(dest)
	switch {
	case rv.Kind() != reflect.Pointer || rv.IsNil():
		return cqlerr.Invalidf("cannot scan into a Go %T: it must be a non-nil pointer", dest)
	case v == nil || t.isMeaninglessEmpty(v):
		return scanNull(dest, rv.Elem())
	}
	err := t.spec().scan(t, v, dest)
	if err != nil && errors.Is(err, errMismatch) {
		if err = t.scanReflected(v, dest, rv.Elem()); errors.Is(err, errMismatch) {
			return cqlerr.Invalidf("cannot scan a value of type %s into a Go %s", t, rv.Type().Elem())
		}
	}
	return err
}

func scanNull(dest any, target reflect.Value) error {
	scanner, isScanner := dest.(sql.Scanner)
	// The Scan method of uuid.UUID ignores null, and would keep the previous value.
	if _, isUUID := dest.(*uuid.UUID); isScanner && !isUUID {
		return callScanner(scanner, nil)
	}
	if !govalue.IsNullable(target.Kind()) {
		return cqlerr.Invalidf("%w, which a Go %s cannot hold; scan into a pointer or an sql.Null", ErrNull, target.Type())
	}
	target.SetZero()
	return nil
}

func (t *Type) scanReflected(v []byte, dest any, target reflect.Value) error {
	if d, ok := dest.(*any); ok {
		*d = t.toDefaultGo(v)
		return nil
	}
	if govalue.IsSQLNull(target.Type()) {
		err := t.Scan(v, target.Field(0).Addr().Interface())
		target.Field(1).SetBool(err == nil)
		return err
	}
	if scanner, ok := dest.(sql.Scanner); ok {
		return callScanner(scanner, t.DriverValue(v))
	}
	switch {
	case target.Kind() == reflect.Pointer:
		pointer := reflect.New(target.Type().Elem())
		err := t.Scan(v, pointer.Interface())
		if err == nil {
			target.Set(pointer)
		}
		return err
	case target.Kind() == reflect.String && t.Kind != KindBlob:
		target.SetString(string(t.AppendText(nil, v)))
		return nil
	case !t.IsScalar():
		return t.unpackGo(v, target)
	}
	baseType := t.findBaseType(target.Type())
	if baseType == nil {
		return errMismatch
	}
	pointer := reflect.New(baseType)
	err := t.spec().scan(t, v, pointer.Interface())
	if err == nil {
		target.Set(pointer.Elem().Convert(target.Type()))
	}
	return err
}

func callScanner(scanner sql.Scanner, value any) error {
	if err := scanner.Scan(value); err != nil {
		return cqlerr.Invalidf("the Scan method of %T failed: %w", scanner, err)
	}
	return nil
}

// toDefaultGo returns what [Type.Scan] stores in an any.
func (t *Type) toDefaultGo(v []byte) any {
	if v == nil || t.isMeaninglessEmpty(v) {
		return nil
	}
	return t.spec().toGo(t, v)
}

// DriverValue returns v as one of the types of [driver.Value]. A value that has
// no such type is returned as text.
func (t *Type) DriverValue(v []byte) driver.Value {
	if v == nil || t.isMeaninglessEmpty(v) {
		return nil
	}
	switch t.Kind {
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter:
		return Int64(v)
	case KindFloat, KindDouble:
		return Float64(v)
	case KindBoolean, KindBlob, KindTimestamp, KindDate:
		return t.toDefaultGo(v)
	}
	return string(t.AppendText(nil, v))
}

// assignDest stores value in dest if dest is a *T, and otherwise returns errMismatch.
func assignDest[T any](dest any, value T) error {
	d, ok := dest.(*T)
	if !ok {
		return errMismatch
	}
	*d = value
	return nil
}

// baseTypes are the types to which a defined type can be converted without changing its representation.
var baseTypes = []reflect.Type{
	reflect.TypeFor[string](), reflect.TypeFor[bool](), reflect.TypeFor[float32](), reflect.TypeFor[float64](),
	reflect.TypeFor[int](), reflect.TypeFor[int8](), reflect.TypeFor[int16](), reflect.TypeFor[int32](), reflect.TypeFor[int64](),
	reflect.TypeFor[uint8](), reflect.TypeFor[uint16](), reflect.TypeFor[uint32](), reflect.TypeFor[uint64](), reflect.TypeFor[uint](),
	reflect.TypeFor[[]byte](), reflect.TypeFor[[16]byte](), reflect.TypeFor[time.Time](), reflect.TypeFor[Duration](),
}

// findBaseType returns the base type that rt is defined from, or nil. A
// time.Duration counts as an integer only for a bigint: for other types, as in a TTL
// or a timestamp, nanoseconds would be the wrong unit.
func (t *Type) findBaseType(rt reflect.Type) reflect.Type {
	if rt == reflect.TypeFor[time.Duration]() && t.Kind != KindBigint {
		return nil
	}
	for _, baseType := range baseTypes {
		if baseType.Kind() == rt.Kind() && rt.ConvertibleTo(baseType) {
			return baseType
		}
	}
	return nil
}
