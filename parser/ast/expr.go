package ast

// Expr is a term or a selector. A term holds no [Column], [Field], [Element],
// [Slice], [CountRows] or [CellInfo].
type Expr interface {
	// String returns the expression as CQL.
	String() string
	expr()
}

// LiteralKind is the lexical form of a constant.
type LiteralKind uint8

// The kinds of [Literal].
const (
	String   LiteralKind = iota // 'text' or $$text$$
	Integer                     // -12
	Float                       // 1.5, 1e3, 1., and NaN, -NaN, Infinity and -Infinity in exactly those spellings
	Boolean                     // true or false, in lower case
	Duration                    // 1h30m, -P1D, P0001-02-03T04:05:06
	UUID                        // 5b6962dd-3f90-4c93-8f61-eabfa4a803e2
	Hex                         // 0xcafe, with its prefix
)

func (k LiteralKind) String() string {
	return [...]string{"string", "integer", "float", "boolean", "duration", "uuid", "blob"}[k]
}

// Literal is a constant. A minus sign directly before a number is part of it.
type Literal struct {
	Kind LiteralKind
	// Text is the constant as written, or the decoded contents of a string.
	Text string
	// Offset is the index of the constant's first byte in the statement.
	Offset int
}

// Null is NULL.
type Null struct{}

// Marker is a bind marker, ? or :name. Index numbers a statement's bind markers from 0 in
// source order; a name that is used twice gets two indexes, as in Cassandra.
type Marker struct {
	Index int
	Name  string
}

// List is [a, b]: a list or a vector.
type List struct{ Elems []Expr }

// Set is {a, b}. It is also {}, which may be an empty map.
type Set struct{ Elems []Expr }

// Map is {k: v}, with at least one entry. In a selector, {name: v} is a Map whose
// keys are [Column]s, since only the receiving type tells whether they name fields.
type Map struct{ Entries []Entry }

// Entry is one key and value of a [Map].
type Entry struct{ Key, Value Expr }

// UserValue is the term {field: v}: a value of a user-defined type. A field may repeat.
type UserValue struct{ Fields []FieldValue }

// FieldValue is one field of a [UserValue].
type FieldValue struct {
	Name  string
	Value Expr
}

// Tuple is (a, b). With one element it may be a parenthesized expression, as in (a + b) * c:
// the receiving type decides.
type Tuple struct{ Elems []Expr }

// Call is a function call, token(...) and count(column) included.
type Call struct {
	Function Name
	Args     []Expr
}

// Hint is a type hint: (type) value.
type Hint struct {
	Type  *Type
	Value Expr
}

// Cast is CAST(value AS type). The type is a [NativeType].
type Cast struct {
	Value Expr
	Type  *Type
}

// Binary is an arithmetic operation. Op is one of + - * / %.
type Binary struct {
	Op          byte
	Left, Right Expr
}

// Negate is -value.
type Negate struct{ Value Expr }

// Column is a column's name in a selector.
type Column struct{ Name string }

// Field is the selector value.name.
type Field struct {
	Value Expr
	Name  string
}

// Element is the selector value[key]. Key is a term.
type Element struct{ Value, Key Expr }

// Slice is the selector value[from..to]. The bounds are terms, and one may be nil.
type Slice struct{ Value, From, To Expr }

// CountRows is COUNT(*). COUNT(1) is a [Call].
type CountRows struct{}

// CellProperty is what a [CellInfo] reads.
type CellProperty uint8

// The properties of a cell.
const (
	TTL CellProperty = iota
	WriteTime
	MaxWriteTime
	Expiry
)

func (p CellProperty) String() string {
	return [...]string{"ttl", "writetime", "maxwritetime", "expiry"}[p]
}

// CellInfo is TTL(x), WRITETIME(x), MAXWRITETIME(x) or EXPIRY(x).
type CellInfo struct {
	Property CellProperty
	// Of is a [Column] under any number of [Field], [Element] and [Slice]
	// selections. It is nil for TTL(*) and EXPIRY(*).
	Of Expr
}

func (*Literal) expr()   {}
func (*Null) expr()      {}
func (*Marker) expr()    {}
func (*List) expr()      {}
func (*Set) expr()       {}
func (*Map) expr()       {}
func (*UserValue) expr() {}
func (*Tuple) expr()     {}
func (*Call) expr()      {}
func (*Hint) expr()      {}
func (*Cast) expr()      {}
func (*Binary) expr()    {}
func (*Negate) expr()    {}
func (*Column) expr()    {}
func (*Field) expr()     {}
func (*Element) expr()   {}
func (*Slice) expr()     {}
func (*CountRows) expr() {}
func (*CellInfo) expr()  {}

// TypeKind is the form of a [Type].
type TypeKind uint8

// The forms of a type.
const (
	NativeType TypeKind = iota // Name.Name is its keyword in lower case, such as "int" or "varchar"
	UserType                   // Name
	ListType                   // Args[0]
	SetType                    // Args[0]
	MapType                    // Args[0] and Args[1]
	TupleType                  // Args
	VectorType                 // Args[0] and Dimension, which may be zero or negative
	FrozenType                 // frozen<Args[0]>
	CustomType                 // a quoted Java class name, in Name.Name
)

// Type is a type as written.
type Type struct {
	Kind      TypeKind
	Name      Name
	Args      []*Type
	Dimension int
}
