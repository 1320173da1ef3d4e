package types

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/parser/ast"
)

// Kind is the outermost constructor of a [Type].
type Kind uint8

// The kinds. Those before KindList are scalars. varchar is KindText.
const (
	KindAscii Kind = iota + 1
	KindBigint
	KindBlob
	KindBoolean
	KindCounter
	KindDate
	KindDecimal
	KindDouble
	KindDuration
	KindFloat
	KindInet
	KindInt
	KindSmallint
	KindText
	KindTime
	KindTimestamp
	KindTimeUUID
	KindTinyint
	KindUUID
	KindVarint
	KindList
	KindSet
	KindMap
	KindTuple
	KindUDT
	KindVector
)

var kindNames = [...]string{
	KindAscii: "ascii", KindBigint: "bigint", KindBlob: "blob", KindBoolean: "boolean",
	KindCounter: "counter", KindDate: "date", KindDecimal: "decimal", KindDouble: "double",
	KindDuration: "duration", KindFloat: "float", KindInet: "inet", KindInt: "int",
	KindSmallint: "smallint", KindText: "text", KindTime: "time", KindTimestamp: "timestamp",
	KindTimeUUID: "timeuuid", KindTinyint: "tinyint", KindUUID: "uuid", KindVarint: "varint",
	KindList: "list", KindSet: "set", KindMap: "map", KindTuple: "tuple",
	KindUDT: "user-defined type", KindVector: "vector",
}

func (k Kind) String() string { return kindNames[k] }

// Type is a CQL type. It is immutable once built.
type Type struct {
	Kind Kind
	// Frozen marks a collection or UDT that is stored as one cell. Tuples and vectors
	// are always stored as one cell, regardless of this field.
	Frozen bool
	// Elems holds the element type of a list, set or vector, the key and value
	// types of a map, or the field types of a tuple or UDT.
	Elems []*Type
	// Keyspace, Name and FieldNames are set only for a UDT.
	Keyspace, Name string
	FieldNames     []string
	// Dimension is the length of a vector.
	Dimension int

	fieldIndexes map[string]int // the index of each of FieldNames
}

// The scalar types. Duration is the name of the Go value, so its type is DurationType.
var (
	Ascii        = &Type{Kind: KindAscii}
	Bigint       = &Type{Kind: KindBigint}
	Blob         = &Type{Kind: KindBlob}
	Boolean      = &Type{Kind: KindBoolean}
	Counter      = &Type{Kind: KindCounter}
	Date         = &Type{Kind: KindDate}
	Decimal      = &Type{Kind: KindDecimal}
	Double       = &Type{Kind: KindDouble}
	DurationType = &Type{Kind: KindDuration}
	Float        = &Type{Kind: KindFloat}
	Inet         = &Type{Kind: KindInet}
	Int          = &Type{Kind: KindInt}
	Smallint     = &Type{Kind: KindSmallint}
	Text         = &Type{Kind: KindText}
	Time         = &Type{Kind: KindTime}
	Timestamp    = &Type{Kind: KindTimestamp}
	TimeUUID     = &Type{Kind: KindTimeUUID}
	Tinyint      = &Type{Kind: KindTinyint}
	UUID         = &Type{Kind: KindUUID}
	Varint       = &Type{Kind: KindVarint}
)

// Scalars lists every scalar type.
var Scalars = []*Type{
	Ascii, Bigint, Blob, Boolean, Counter, Date, Decimal, Double, DurationType, Float,
	Inet, Int, Smallint, Text, Time, Timestamp, TimeUUID, Tinyint, UUID, Varint,
}

// Scalar returns the scalar type with the given lower-case name, or nil.
func Scalar(name string) *Type {
	if name == "varchar" {
		return Text
	}
	for _, t := range Scalars {
		if t.Kind.String() == name {
			return t
		}
	}
	return nil
}

// ListOf returns a non-frozen list type. No constructor checks CQL's nesting rules.
func ListOf(elem *Type) *Type { return &Type{Kind: KindList, Elems: []*Type{elem}} }

// SetOf returns a non-frozen set type.
func SetOf(elem *Type) *Type { return &Type{Kind: KindSet, Elems: []*Type{elem}} }

// MapOf returns a non-frozen map type.
func MapOf(key, value *Type) *Type { return &Type{Kind: KindMap, Elems: []*Type{key, value}} }

// TupleOf returns a tuple type, freezing its fields.
func TupleOf(fields ...*Type) *Type {
	return &Type{Kind: KindTuple, Frozen: true, Elems: freezeAll(fields)}
}

// VectorOf returns a vector type.
func VectorOf(elem *Type, dimension int) *Type {
	return &Type{Kind: KindVector, Elems: []*Type{elem}, Dimension: dimension}
}

// UDTOf returns a non-frozen user-defined type.
func UDTOf(keyspace, name string, fieldNames []string, fields []*Type) *Type {
	fieldIndexes := make(map[string]int, len(fieldNames))
	for i, field := range fieldNames {
		fieldIndexes[field] = i
	}
	return &Type{Kind: KindUDT, Keyspace: keyspace, Name: name, FieldNames: fieldNames, Elems: fields, fieldIndexes: fieldIndexes}
}

// Freeze returns t with itself and all nested types frozen.
func (t *Type) Freeze() *Type {
	if !t.IsMultiCell() {
		return t
	}
	frozen := *t
	frozen.Frozen = true
	frozen.Elems = freezeAll(t.Elems)
	return &frozen
}

func freezeAll(types []*Type) []*Type {
	frozen := make([]*Type, len(types))
	for i, t := range types {
		frozen[i] = t.Freeze()
	}
	return frozen
}

// Unfreeze returns the multi-cell variant of a collection or UDT, and any other
// type unchanged. Nested types stay frozen.
func (t *Type) Unfreeze() *Type {
	if !t.Frozen || t.Kind == KindTuple {
		return t
	}
	unfrozen := *t
	unfrozen.Frozen = false
	return &unfrozen
}

// IsScalar reports whether t has no nested types.
func (t *Type) IsScalar() bool { return t.Kind < KindList }

// IsCollection reports whether t is a list, set or map, frozen or not.
func (t *Type) IsCollection() bool { return t.Kind >= KindList && t.Kind <= KindMap }

// IsText reports whether t is text or ascii.
func (t *Type) IsText() bool { return t.Kind == KindText || t.Kind == KindAscii }

// IsNumeric reports whether t is an integer, counter, float, double or decimal.
func (t *Type) IsNumeric() bool {
	switch t.Kind {
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter, KindVarint, KindFloat, KindDouble, KindDecimal:
		return true
	}
	return false
}

// IsMultiCell reports whether each element or field is stored as a cell of its own.
func (t *Type) IsMultiCell() bool { return !t.Frozen && (t.IsCollection() || t.Kind == KindUDT) }

// FieldIndex returns the index of a UDT's field, or -1.
func (t *Type) FieldIndex(name string) int {
	if i, ok := t.fieldIndexes[name]; ok {
		return i
	}
	return -1
}

// Contains reports whether t, or a type at any depth inside it, is of kind k.
func (t *Type) Contains(k Kind) bool {
	return t.Kind == k || slices.ContainsFunc(t.Elems, func(e *Type) bool { return e.Contains(k) })
}

// ContainsDuration reports whether t holds a duration, and so has no order.
func (t *Type) ContainsDuration() bool { return t.Contains(KindDuration) }

// ReferencesUDT reports whether t is, or holds at any depth, the named UDT.
func (t *Type) ReferencesUDT(keyspace, name string) bool {
	return t.Kind == KindUDT && t.Keyspace == keyspace && t.Name == name ||
		slices.ContainsFunc(t.Elems, func(e *Type) bool { return e.ReferencesUDT(keyspace, name) })
}

// ReplaceUDT returns t with every use of the UDT of that keyspace and name
// replaced by udt, frozen where the old one was.
func (t *Type) ReplaceUDT(udt *Type) *Type {
	if !t.ReferencesUDT(udt.Keyspace, udt.Name) {
		return t
	}
	if t.Kind == KindUDT && t.Keyspace == udt.Keyspace && t.Name == udt.Name {
		if t.Frozen {
			return udt.Freeze()
		}
		return udt.Unfreeze()
	}
	changed := *t
	changed.Elems = make([]*Type, len(t.Elems))
	for i, e := range t.Elems {
		changed.Elems[i] = e.ReplaceUDT(udt)
	}
	return &changed
}

// Equal reports whether t and u are the same type, including which parts are frozen.
func (t *Type) Equal(u *Type) bool {
	return t == u || t.equalsShallow(u) && t.IsMultiCell() == u.IsMultiCell() && slices.EqualFunc(t.Elems, u.Elems, (*Type).Equal)
}

// EqualIgnoringFrozen reports whether t and u differ at most in what is frozen.
func (t *Type) EqualIgnoringFrozen(u *Type) bool {
	return t == u || t.equalsShallow(u) && slices.EqualFunc(t.Elems, u.Elems, (*Type).EqualIgnoringFrozen)
}

func (t *Type) equalsShallow(u *Type) bool {
	return t.Kind == u.Kind && t.Dimension == u.Dimension && t.Keyspace == u.Keyspace && t.Name == u.Name &&
		slices.Equal(t.FieldNames, u.FieldNames)
}

// String returns the type as system_schema and DESCRIBE format it.
func (t *Type) String() string {
	if t.IsScalar() {
		return t.Kind.String()
	}
	name := ast.QuoteTypeName(t.Name)
	if t.Kind != KindUDT {
		var parts []string
		for _, e := range t.Elems {
			parts = append(parts, e.String())
		}
		if t.Kind == KindVector {
			parts = append(parts, strconv.Itoa(t.Dimension))
		}
		name = t.Kind.String() + "<" + strings.Join(parts, ", ") + ">"
	}
	if t.IsMultiCell() || t.Kind == KindVector {
		return name
	}
	return "frozen<" + name + ">"
}
