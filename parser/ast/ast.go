// Package ast is the syntax tree of CQL: plain structs that record syntax only, with no
// reference to a schema.
//
// Every name is normalized: unquoted names are in lower case, and quoted ones have
// their quotes removed. Statements and expressions are always held by pointer. An
// optional part that was not written is nil or empty. A tree is immutable once it is
// parsed, so goroutines may share it.
//
// The parser rejects only what Cassandra rejects as a syntax error. Anything that
// Cassandra reports as an invalid request, such as a repeated column or a second
// PRIMARY KEY, stays in the tree for the engine to reject.
package ast

// Statement is one CQL statement.
type Statement interface{ statement() }

// Name names a table, type, index or function. Keyspace is empty if none was written.
type Name struct{ Keyspace, Name string }

// String returns the name as CQL.
func (n Name) String() string {
	if n.Keyspace == "" {
		return QuoteName(n.Name)
	}
	return QuoteName(n.Keyspace) + "." + QuoteName(n.Name)
}

// Use is USE keyspace.
type Use struct{ Keyspace string }

// Truncate is TRUNCATE [TABLE] table.
type Truncate struct{ Table Name }

// Compact is COMPACT [keyspace[.table]]. A single name is a keyspace.
type Compact struct{ Keyspace, Table string }

// Advance is ADVANCE duration. Duration is the text of a duration literal, which may be negative.
type Advance struct{ Duration string }

// Unsupported is a well-formed statement that needs a feature which ebb does not support.
type Unsupported struct {
	// Feature completes "not supported by ebb: ..." with the feature's name and an alternative.
	Feature string
}

// DescribeKind is the kind of object in a [Describe].
type DescribeKind uint8

// The forms of DESCRIBE.
const (
	DescribeCluster    DescribeKind = iota // CLUSTER
	DescribeSchema                         // [FULL] SCHEMA
	DescribeKeyspaces                      // KEYSPACES
	DescribeKeyspace                       // [ONLY] KEYSPACE [name]; the name is in Name.Keyspace
	DescribeTables                         // TABLES
	DescribeTable                          // TABLE name
	DescribeIndex                          // INDEX name
	DescribeView                           // MATERIALIZED VIEW name
	DescribeTypes                          // TYPES
	DescribeType                           // TYPE name
	DescribeFunctions                      // FUNCTIONS
	DescribeFunction                       // FUNCTION name
	DescribeAggregates                     // AGGREGATES
	DescribeAggregate                      // AGGREGATE name
	DescribeAny                            // a bare name: a keyspace, a table or an index
)

// Describe is DESCRIBE or DESC.
type Describe struct {
	Kind DescribeKind
	Name Name
	// Full is FULL SCHEMA, Only is ONLY KEYSPACE, and Internals is WITH INTERNALS.
	Full, Only, Internals bool
}

func (*Use) statement()         {}
func (*Truncate) statement()    {}
func (*Compact) statement()     {}
func (*Advance) statement()     {}
func (*Unsupported) statement() {}
func (*Describe) statement()    {}
