package ast

// Select is SELECT.
type Select struct {
	JSON, Distinct bool
	// Selectors is nil for *.
	Selectors []Selector
	Table     Name
	Where     []Relation
	// GroupBy holds selectors.
	GroupBy []Expr
	OrderBy []Ordering
	// PerPartitionLimit and Limit are each an integer [Literal], a [Marker] or nil.
	PerPartitionLimit, Limit Expr
	AllowFiltering           bool
}

// Selector is one item of a SELECT or RETURNING list.
type Selector struct {
	Expr  Expr
	Alias string
}

// Ordering is one column of ORDER BY or CLUSTERING ORDER BY.
type Ordering struct {
	Column     string
	Descending bool
}

// Operator is the comparison operator of a [Relation] or a [Condition].
type Operator uint8

// The operators. Like and IsNotNull appear only in relations.
const (
	Eq Operator = iota
	NotEq
	Less
	LessEq
	Greater
	GreaterEq
	In
	Contains
	ContainsKey
	Like
	IsNotNull
)

func (o Operator) String() string {
	return [...]string{"=", "!=", "<", "<=", ">", ">=", "IN", "CONTAINS", "CONTAINS KEY", "LIKE", "IS NOT NULL"}[o]
}

// RelationKind is the form of the left side of a [Relation].
type RelationKind uint8

// The forms of a relation.
const (
	ColumnRelation  RelationKind = iota // a = 1
	ElementRelation                     // m[key] = 1
	TupleRelation                       // (a, b) > (1, 2), and also (a) > (1)
	TokenRelation                       // token(a, b) > 1
	ExpiryRelation                      // TTL(a) < 60, EXPIRY(*) > '2030-01-01'
)

// Relation is one restriction of a WHERE clause.
type Relation struct {
	Kind RelationKind
	// Columns has one name, except in a TupleRelation or a TokenRelation. It is empty for TTL(*) and EXPIRY(*).
	Columns []string
	// Property is TTL or Expiry in an ExpiryRelation.
	Property CellProperty
	// Key is the subscript of an ElementRelation.
	Key Expr
	Op  Operator
	// Value is the right side. For IN it is the [Marker] of the whole list, or nil
	// if the list is written out in Values, which may be empty. In a TupleRelation,
	// Value and each of Values is a [Tuple] or a [Marker].
	Value  Expr
	Values []Expr
}

// Target is a column, one of its elements (Key is set) or one of its fields (Field is set).
type Target struct {
	Column string
	Key    Expr
	Field  string
}

// Condition is one comparison of an IF clause.
type Condition struct {
	Target
	Op Operator
	// Value and Values are as in a [Relation].
	Value  Expr
	Values []Expr
}

// Using is a USING clause. If an option is repeated the last one applies, as in Cassandra,
// and the bind markers of the others are not in the tree. The engine rejects more than one
// of TTL, Expiry and KeepTTL, and any of them in a statement where it has no meaning.
type Using struct {
	// TTL and Timestamp are each an integer [Literal], a [Marker] or nil. TTL may also be a duration [Literal].
	TTL, Timestamp Expr
	TTLMode        TTLMode
	// Expiry is a selector.
	Expiry  Expr
	KeepTTL bool
}

// TTLMode says in which direction a TTL of a [Using] may change a cell's expiration time.
type TTLMode uint8

// The forms of USING TTL.
const (
	ExactTTL TTLMode = iota // TTL n
	MaxTTL                  // MAX TTL n, which only shortens
	MinTTL                  // MIN TTL n, which only extends
)

// Returning is a RETURNING clause.
type Returning struct {
	// Selectors is nil for RETURNING *.
	Selectors []Selector
}

// Insert is INSERT, with either Columns and Values, whose lengths may differ, or JSON.
type Insert struct {
	Table   Name
	Columns []string
	Values  []Expr
	// JSON is a string [Literal], a [Marker] or nil.
	JSON         Expr
	DefaultUnset bool
	IfNotExists  bool
	Using        Using
}

// AssignOp is how an [Assignment] changes its target.
type AssignOp uint8

// The forms of an assignment. Only Assign applies to an element or a field.
const (
	Assign   AssignOp = iota // c = v
	Add                      // c = c + v, c += v, and c = c -1 with the value -1
	Subtract                 // c = c - v, c -= v
	Prepend                  // c = v + c
)

// Assignment is one item of a SET clause.
type Assignment struct {
	Target
	Op    AssignOp
	Value Expr
}

// Update is UPDATE.
type Update struct {
	Table     Name
	Using     Using
	Set       []Assignment
	Where     []Relation
	IfExists  bool
	If        []Condition
	Returning *Returning
}

// Delete is DELETE. Using holds at most a timestamp.
type Delete struct {
	Targets   []Target
	Table     Name
	Using     Using
	Where     []Relation
	IfExists  bool
	If        []Condition
	Returning *Returning
}

// Touch is TOUCH [columns | *] FROM table USING ... [WHERE ...] [IF ...] [ALLOW FILTERING] [RETURNING selectors].
type Touch struct {
	Columns []string
	// AllColumns is set for TOUCH *.
	AllColumns     bool
	Table          Name
	Using          Using
	Where          []Relation
	IfExists       bool
	If             []Condition
	AllowFiltering bool
	Returning      *Returning
}

// Purge is PURGE FROM table WHERE ...
type Purge struct {
	Table Name
	Where []Relation
}

// BatchKind is the kind of a [Batch]. The values are those of the native protocol.
type BatchKind uint8

// The kinds of batch.
const (
	LoggedBatch BatchKind = iota
	UnloggedBatch
	CounterBatch
)

// Batch is BEGIN BATCH ... APPLY BATCH. Its bind markers are numbered across all its statements.
type Batch struct {
	Kind  BatchKind
	Using Using
	// Statements holds [Insert], [Update], [Delete] and [Touch] statements.
	Statements []Statement
}

func (*Select) statement() {}
func (*Insert) statement() {}
func (*Update) statement() {}
func (*Delete) statement() {}
func (*Touch) statement()  {}
func (*Purge) statement()  {}
func (*Batch) statement()  {}
