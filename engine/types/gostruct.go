package types

import (
	"reflect"
	"strings"
	"sync"
)

// StructField finds the field of struct type st that maps to the column or UDT field name, and
// returns its index for FieldByIndex. That is the exported field with the tag `cql:"name"`, or else
// an untagged one whose name differs only in case and underscores. Fields of embedded structs are
// included, and the tag `cql:"-"` excludes a field.
func StructField(st reflect.Type, name string) (index []int, ok bool) {
	for _, field := range getStructFields(st) {
		if field.name == name && field.tagged {
			return field.index, true
		}
		if index == nil && field.matches(name) {
			index = field.index
		}
	}
	return index, index != nil
}

type structField struct {
	name   string
	tagged bool
	index  []int
}

func (f structField) matches(name string) bool {
	if f.tagged {
		return f.name == name
	}
	return strings.EqualFold(strings.ReplaceAll(f.name, "_", ""), strings.ReplaceAll(name, "_", ""))
}

// findIndex returns the index of the name that f maps to, or -1. An exact match has priority.
func (f structField) findIndex(names []string) int {
	found := -1
	for i, name := range names {
		if name == f.name || found < 0 && f.matches(name) {
			found = i
		}
	}
	return found
}

// structCache maps a reflect.Type to its []structField.
var structCache sync.Map

func getStructFields(st reflect.Type) []structField {
	if fields, ok := structCache.Load(st); ok {
		return fields.([]structField)
	}
	var fields []structField
	for _, f := range reflect.VisibleFields(st) {
		tag := f.Tag.Get("cql")
		if !f.IsExported() || tag == "-" || isFlattened(f) || !isReachable(st, f.Index) {
			continue
		}
		field := structField{name: f.Name, index: f.Index}
		if tag != "" {
			field.name, field.tagged = tag, true
		}
		fields = append(fields, field)
	}
	structCache.Store(st, fields)
	return fields
}

// isFlattened reports whether f is an embedded struct whose fields are promoted to its parent.
func isFlattened(f reflect.StructField) bool {
	return f.Anonymous && f.Type.Kind() == reflect.Struct && f.Tag.Get("cql") == ""
}

// isReachable reports whether the path to a field crosses only flattened
// structs, and therefore no pointer that may be nil.
func isReachable(st reflect.Type, index []int) bool {
	for depth := 1; depth < len(index); depth++ {
		if !isFlattened(st.FieldByIndex(index[:depth])) {
			return false
		}
	}
	return true
}
