// Package govalue interprets the Go arguments and scan destinations of a statement.
//
// [Unwrap] removes pointers, sql.Null and driver.Valuer from an argument, and
// [Unit.Convert] then applies the unit of its bind marker. Package types encodes
// the result.
package govalue

import (
	"database/sql/driver"
	"reflect"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// maxWrapperDepth bounds the nesting of wrappers, which can form a cycle.
const maxWrapperDepth = 32

// Unwrapped is an argument without its pointers, sql.Null and driver.Valuer.
type Unwrapped struct {
	// Value is nil for null.
	Value any
	// nilPointer is set if the null came from a nil pointer.
	nilPointer bool
	// valuer is the innermost driver.Valuer that was called, or nil.
	valuer driver.Valuer
}

// Unwrap returns the value inside arg. Null is nil, a nil pointer, slice or map,
// or an sql.Null that is not valid.
func Unwrap(arg any) (Unwrapped, error) {
	var lastValuer driver.Valuer
	current := arg
	for range maxWrapperDepth {
		reflected := reflect.ValueOf(current)
		valuer, isValuer := current.(driver.Valuer)
		switch {
		case current == nil, IsNullable(reflected.Kind()) && reflected.IsNil():
			return Unwrapped{nilPointer: reflected.Kind() == reflect.Pointer}, nil
		case IsSQLNull(reflected.Type()):
			if !reflected.Field(1).Bool() {
				return Unwrapped{}, nil
			}
			current = reflected.Field(0).Interface()
		case reflected.Kind() == reflect.Pointer && !hasPointerReceiverValuer(reflected.Type()):
			current = reflected.Elem().Interface()
		case isValuer && reflected.Type() != reflect.TypeOf(lastValuer):
			value, err := valuer.Value()
			if err != nil {
				return Unwrapped{}, cqlerr.Invalidf("the Value method of %T failed: %w", valuer, err)
			}
			current, lastValuer = value, valuer
		default:
			return Unwrapped{Value: current, valuer: lastValuer}, nil
		}
	}
	return Unwrapped{}, cqlerr.Invalidf("a Go %T has more than %d levels of pointers and wrappers", arg, maxWrapperDepth)
}

// hasPointerReceiverValuer reports whether dereferencing pointerType would lose its Value method.
func hasPointerReceiverValuer(pointerType reflect.Type) bool {
	valuerType := reflect.TypeFor[driver.Valuer]()
	return pointerType.Implements(valuerType) && !pointerType.Elem().Implements(valuerType)
}

// IsNullable reports whether a Go value of the given kind can be nil.
func IsNullable(kind reflect.Kind) bool {
	return kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface
}

// IsSQLNull reports whether goType is sql.Null[T], sql.NullString or the like. Their
// own methods know only database/sql's few types, so their fields are used instead.
func IsSQLNull(goType reflect.Type) bool {
	return goType.Kind() == reflect.Struct && goType.PkgPath() == "database/sql" &&
		goType.NumField() == 2 && goType.Field(1).Name == "Valid"
}
