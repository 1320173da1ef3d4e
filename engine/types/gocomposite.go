package types

import (
	"reflect"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// fromGo is a fast path without reflection for float vectors, because embeddings are long.
func (compositeCodec) fromGo(t *Type, dst []byte, x any) ([]byte, error) {
	floats, ok := x.([]float32)
	if !ok || !t.isFloatVector() || len(floats) != t.Dimension {
		return nil, errMismatch
	}
	for _, f := range floats {
		dst = Float.AppendFloat(dst, float64(f))
	}
	return dst, nil
}

func (compositeCodec) scan(t *Type, v []byte, dest any) error {
	d, ok := dest.(*[]float32)
	if !ok || !t.isFloatVector() {
		return errMismatch
	}
	*d = make([]float32, len(v)/4)
	for i := range *d {
		(*d)[i] = float32(Float64(v[4*i:][:4]))
	}
	return nil
}

func (t *Type) isFloatVector() bool { return t.Kind == KindVector && t.Elems[0].Kind == KindFloat }

func (compositeCodec) toGo(t *Type, v []byte) any {
	r := t.newElementReader(v)
	switch {
	case t.Kind == KindUDT:
		fields := make(map[string]any, len(t.Elems))
		for r.next() {
			fields[t.FieldNames[r.index]] = r.elemType().toDefaultGo(r.value)
		}
		return fields
	case t.Kind == KindMap && t.Elems[0].IsText():
		return decodeGoMap(r, func(key []byte) string { return string(key) })
	case t.Kind == KindMap:
		return decodeGoMap(r, t.Elems[0].toGoMapKey)
	}
	elems := []any{}
	for r.next() {
		elems = append(elems, r.elemType().toDefaultGo(r.value))
	}
	return elems
}

func decodeGoMap[K comparable](r elementReader, keyOf func([]byte) K) map[K]any {
	entries := map[K]any{}
	for r.next() {
		key := keyOf(r.value)
		if r.next() {
			entries[key] = r.elemType().toDefaultGo(r.value)
		}
	}
	return entries
}

// toGoMapKey is toDefaultGo for a map key. It returns text for a type that Go cannot compare by value.
func (t *Type) toGoMapKey(v []byte) any {
	if !t.IsScalar() || t.Kind == KindBlob || t.Kind == KindVarint || t.Kind == KindDecimal {
		return string(t.AppendText(nil, v))
	}
	return t.toDefaultGo(v)
}

// A goMapping is how a Go type maps to a composite type.
type goMapping uint8

const (
	mappingNone     goMapping = iota
	mappingSequence           // a slice or array of the elements
	mappingEntries            // a map, or the keys of a map[T]struct{} for a set
	mappingStruct             // a struct of the fields
	mappingByName             // a map from field names
)

func (t *Type) getGoMapping(rt reflect.Type) goMapping {
	kind := rt.Kind()
	switch {
	case (kind == reflect.Slice || kind == reflect.Array) && t.Kind != KindMap && t.Kind != KindUDT:
		return mappingSequence
	case kind == reflect.Map && (t.Kind == KindMap || t.Kind == KindSet && rt.Elem().Size() == 0):
		return mappingEntries
	case kind == reflect.Map && t.Kind == KindUDT && rt.Key().Kind() == reflect.String:
		return mappingByName
	case kind == reflect.Struct && t.hasFields():
		return mappingStruct
	}
	return mappingNone
}

// packGo appends the composite value of a slice, array, map or struct.
func (t *Type) packGo(dst []byte, rv reflect.Value) ([]byte, error) {
	values, err := t.getGoElements(rv)
	if err != nil {
		return nil, err
	}
	elems := make([][]byte, len(values))
	scratch := make([]byte, 0, 16*len(values))
	for i, value := range values {
		if !value.IsValid() {
			continue
		}
		out, err := t.elemType(i).AppendGo(scratch, value.Interface())
		if err != nil {
			return nil, t.wrapElementError(i, err)
		}
		if out != nil {
			elems[i], scratch = out[len(scratch):], out
		}
	}
	return t.Build(dst, elems)
}

// getGoElements returns the Go value of each element, or the zero Value for a missing field.
func (t *Type) getGoElements(rv reflect.Value) (values []reflect.Value, err error) {
	switch t.getGoMapping(rv.Type()) {
	case mappingSequence:
		if t.Kind == KindTuple && rv.Len() != len(t.Elems) {
			return nil, t.newElementCountError(len(t.Elems), rv.Len())
		}
		values = make([]reflect.Value, rv.Len())
		for i := range values {
			values[i] = rv.Index(i)
		}
	case mappingEntries:
		for key, value := range rv.Seq2() {
			values = append(values, key)
			if t.Kind == KindMap {
				values = append(values, value)
			}
		}
	case mappingByName:
		values = make([]reflect.Value, len(t.Elems))
		for key, value := range rv.Seq2() {
			field := t.FieldIndex(key.String())
			if field < 0 {
				return nil, t.newUnknownFieldError(key.String())
			}
			values[field] = value
		}
	case mappingStruct:
		return t.matchStructFields(rv)
	default:
		return nil, errMismatch
	}
	return values, nil
}

// matchStructFields returns the struct field for each field of a tuple or UDT. The
// struct may lack fields of a UDT, so that ALTER TYPE ADD breaks no program, but
// each struct field must match a UDT field.
func (t *Type) matchStructFields(rv reflect.Value) ([]reflect.Value, error) {
	fields := getStructFields(rv.Type())
	if t.Kind == KindTuple && len(fields) != len(t.Elems) {
		return nil, t.newElementCountError(len(t.Elems), len(fields))
	}
	values := make([]reflect.Value, len(t.Elems))
	for i, field := range fields {
		if t.Kind == KindUDT {
			i = field.findIndex(t.FieldNames)
			if i < 0 {
				return nil, cqlerr.Invalidf("%w; tag that field of %s with its name, or with `cql:\"-\"`", t.newUnknownFieldError(field.name), rv.Type())
			}
		}
		values[i] = rv.FieldByIndex(field.index)
	}
	return values, nil
}

// unpackGo stores a composite value in a slice, array, map or struct. A slice or
// map is always newly allocated.
func (t *Type) unpackGo(v []byte, target reflect.Value) error {
	elems, err := t.Unpack(nil, v)
	if err != nil {
		return err
	}
	switch t.getGoMapping(target.Type()) {
	case mappingEntries, mappingByName:
		return t.unpackMap(elems, target)
	case mappingSequence:
		if target.Kind() == reflect.Slice {
			target.Set(reflect.MakeSlice(target.Type(), len(elems), len(elems)))
		} else if target.Len() != len(elems) {
			return cqlerr.Invalidf("%d elements do not fit a Go %s", len(elems), target.Type())
		}
	}
	values, err := t.getGoElements(target)
	if err != nil {
		return err
	}
	for i, value := range values {
		if !value.IsValid() {
			continue
		}
		if err := t.scanElement(elems, i, value); err != nil {
			return err
		}
	}
	return nil
}

func (t *Type) unpackMap(elems [][]byte, target reflect.Value) error {
	rt := target.Type()
	target.Set(reflect.MakeMapWithSize(rt, len(elems)/t.stride()))
	key := reflect.New(rt.Key()).Elem()
	value := reflect.New(rt.Elem()).Elem()
	for i := 0; i < len(elems); i += t.stride() {
		key.SetZero()
		value.SetZero()
		var err error
		if t.Kind == KindUDT {
			key.SetString(t.FieldNames[i])
		} else {
			err = t.scanElement(elems, i, key)
		}
		if err == nil && t.Kind != KindSet {
			err = t.scanElement(elems, i+t.stride()-1, value)
		}
		if err != nil {
			return err
		}
		if !key.Comparable() {
			return cqlerr.Invalidf("the keys of a %s cannot be keys of a Go %s", t, rt)
		}
		target.SetMapIndex(key, value)
	}
	return nil
}

func (t *Type) scanElement(elems [][]byte, i int, target reflect.Value) error {
	if err := t.elemType(i).Scan(elems[i], target.Addr().Interface()); err != nil {
		return t.wrapElementError(i, err)
	}
	return nil
}
