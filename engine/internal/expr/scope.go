package expr

import (
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser/ast"
)

// Scope is the compilation state of one statement or batch. It collects the metadata
// of bind markers and extracted literals for the caller.
type Scope struct {
	Schema *schema.Schema
	// Keyspace is the session's keyspace, or empty.
	Keyspace string
	// Markers describes each bind marker by its index, once it is compiled.
	Markers []plan.Column
	// PartitionKeyMarkers holds the index of the bind marker for each partition key
	// column, or is nil unless each has one. See [Scope.RouteBy].
	PartitionKeyMarkers []int

	literalOffsets []int  // source offsets of the extracted literals, ascending
	isLiteralUsed  []bool // whether a term reads each extracted literal
	// expansionSize is the total that maxExpansionSize bounds.
	expansionSize int
}

// NewScope returns the scope for a statement with markerCount bind markers. literalOffsets holds
// the ascending source offsets (ast.Literal.Offset) of the extracted literals, whose text each
// execution supplies in Env.Literals. It is nil if all literals are compiled as constants.
func NewScope(s *schema.Schema, keyspace string, markerCount int, literalOffsets []int) *Scope {
	return &Scope{
		Schema: s, Keyspace: keyspace, Markers: make([]plan.Column, markerCount),
		literalOffsets: literalOffsets, isLiteralUsed: make([]bool, len(literalOffsets)),
	}
}

// Compile checks that e can be assigned to the receiver and returns its term.
// A bind marker takes the receiver's keyspace, table and type, and its name
// unless it has its own.
func (s *Scope) Compile(e ast.Expr, receiver plan.Column) (Term, error) {
	c := compiler{scope: s, keyspace: cmp.Or(receiver.Keyspace, s.Keyspace), canExtractLiterals: true}
	c.table = s.Schema.FindTable(receiver.Keyspace, receiver.Table)
	return c.compile(e, receiver)
}

// CompileVerbatim is [Scope.Compile] for a term whose text appears in the result, as a
// selector's does in its column name. It compiles every literal as a constant.
func (s *Scope) CompileVerbatim(e ast.Expr, table *schema.Table, name string, t *types.Type) (Term, error) {
	c := compiler{scope: s, keyspace: table.Keyspace, table: table}
	return c.compile(e, c.newReceiver(name, t))
}

// NewColumnReceiver describes a column of a table as the receiver of a value.
func NewColumnReceiver(table *schema.Table, column *schema.Column) plan.Column {
	return plan.Column{Keyspace: table.Keyspace, Table: table.Name, Name: column.Name, Type: column.Type}
}

// IsShareable reports whether the plan reads every extracted literal from
// Env.Literals, and so is valid for every statement with the same fingerprint. In
// either case the plan must run with Env.Literals set.
func (s *Scope) IsShareable() bool { return !slices.Contains(s.isLiteralUsed, false) }

// SetPartitionKeyMarkers sets PartitionKeyMarkers from the term of each partition key column, in key order.
// A nil term, or one that is not a bare bind marker, clears it.
func (s *Scope) SetPartitionKeyMarkers(partitionKey []Term) {
	s.PartitionKeyMarkers = nil
	var indexes []int
	for _, term := range partitionKey {
		index, ok := getMarkerIndex(term)
		if !ok {
			return
		}
		indexes = append(indexes, index)
	}
	s.PartitionKeyMarkers = indexes
}
