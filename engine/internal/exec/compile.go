package exec

import (
	"strings"
	"sync/atomic"

	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/command"
	"github.com/ebbdb/ebb/engine/internal/describe"
	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/govalue"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/read"
	"github.com/ebbdb/ebb/engine/internal/rowscan"
	"github.com/ebbdb/ebb/engine/internal/write"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
)

// Statement is parsed text and its latest compilation. It is safe for concurrent use.
type Statement struct {
	// Keyspace is that of the unqualified names in Text.
	Text, Keyspace string

	executor *Executor
	parsed   parser.Parsed
	// literalOffsets locates the literals that each execution supplies, if the statement stands for a fingerprint.
	literalOffsets []int
	latest         atomic.Pointer[Compiled]
}

// Compiled is a statement compiled against one snapshot of the schema. It is immutable.
type Compiled struct {
	Plan plan.Plan
	// Markers describes the bind markers. PartitionKeyMarkers has the index in Markers of
	// each partition key column, or is nil unless every one has a bind marker of its own.
	Markers             []plan.Column
	PartitionKeyMarkers []int

	statement *Statement
	snapshot  *catalog.Snapshot
	// units has the unit of each bind marker.
	units   []govalue.Unit
	scanner rowscan.Scanner
	// isShareable is set if the plan serves every statement with the same fingerprint.
	isShareable bool
}

func (e *Executor) parse(text, keyspace string, literalOffsets []int) (_ *Statement, err error) {
	defer e.recoverPanic(&err)
	// The tree points into the text, which may be a slice of something far larger.
	text = strings.Clone(text)
	parsed, err := parser.Parse(text)
	if err != nil {
		return nil, ClassifyError(err)
	}
	return &Statement{Text: text, Keyspace: keyspace, executor: e, parsed: parsed, literalOffsets: literalOffsets}, nil
}

// GetCompiled returns the statement compiled against the current schema.
func (s *Statement) GetCompiled() (*Compiled, error) {
	snapshot := s.executor.Planner.Catalog.Snapshot()
	if compiled := s.latest.Load(); compiled != nil && compiled.snapshot == snapshot {
		return compiled, nil
	}
	compiled, err := s.compile(snapshot)
	if err != nil {
		return nil, ClassifyError(err)
	}
	s.latest.Store(compiled)
	return compiled, nil
}

func (s *Statement) compile(snapshot *catalog.Snapshot) (c *Compiled, err error) {
	defer s.executor.recoverPanic(&err)
	c = &Compiled{statement: s, snapshot: snapshot}
	scope := expr.NewScope(snapshot.Schema, s.Keyspace, s.parsed.Markers, s.literalOffsets)
	c.Plan, err = s.compilePlan(snapshot, scope)
	if err != nil {
		return nil, err
	}
	c.Markers, c.PartitionKeyMarkers, c.isShareable = scope.Markers, scope.PartitionKeyMarkers, scope.IsShareable()
	for i := range c.Markers {
		if c.Markers[i].Type == nil {
			// A repeated USING option overrides this bind marker, which still takes a value.
			c.Markers[i] = plan.Column{Name: "[unused]", Type: types.Varint}
		}
	}
	c.units = make([]govalue.Unit, len(c.Markers))
	c.assignUnits(s.parsed.Statement)
	c.assignWhereUnits(s.parsed.Statement)
	c.scanner = rowscan.NewScanner(getSelectors(s.parsed.Statement))
	return c, nil
}

func (s *Statement) compilePlan(snapshot *catalog.Snapshot, scope *expr.Scope) (plan.Plan, error) {
	switch tree := s.parsed.Statement.(type) {
	case *ast.Select:
		return read.Compile(snapshot, scope, tree)
	case *ast.Insert, *ast.Update, *ast.Delete, *ast.Touch, *ast.Batch:
		return write.Compile(snapshot, scope, tree)
	case *ast.Purge:
		return command.CompilePurge(snapshot, scope, tree)
	case *ast.Describe:
		return describe.Compile(snapshot, tree, s.Keyspace)
	case *ast.Unsupported:
		return nil, cqlerr.Invalidf("not supported by ebb: %s", tree.Feature)
	default:
		return s.executor.Planner.Compile(snapshot, tree, s.Keyspace), nil
	}
}

func (c *Compiled) assignUnits(tree ast.Statement) {
	_, using := getTableAndUsing(tree)
	if marker, ok := using.TTL.(*ast.Marker); ok {
		c.units[marker.Index] = govalue.TTL
	}
	if marker, ok := using.Timestamp.(*ast.Marker); ok {
		c.units[marker.Index] = govalue.WriteTimestamp
	}
	if marker, ok := using.Expiry.(*ast.Marker); ok {
		c.units[marker.Index] = govalue.ExpirationTime
	}
	switch tree := tree.(type) {
	case *ast.Select:
		c.assignRelationUnits(tree.Where)
	case *ast.Touch:
		c.assignRelationUnits(tree.Where)
	case *ast.Batch:
		for _, member := range tree.Statements {
			c.assignUnits(member)
		}
	}
}

// assignRelationUnits lets a bind marker that is compared with TTL() take a time.Duration.
func (c *Compiled) assignRelationUnits(relations []ast.Relation) {
	for _, relation := range relations {
		marker, isMarker := relation.Value.(*ast.Marker)
		if isMarker && relation.Kind == ast.ExpiryRelation && relation.Property == ast.TTL {
			c.units[marker.Index] = govalue.TTL
		}
	}
}

// GetQueryColumns describes the rows of a SELECT or DESCRIBE, and is nil for any other statement.
func (c *Compiled) GetQueryColumns() []plan.Column {
	if !c.Plan.Kind().IsQuery() {
		return nil
	}
	return c.Plan.Columns()
}

// IsSameColumn reports whether a client could use the metadata of a for b.
func IsSameColumn(a, b plan.Column) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }

// IsQualified reports whether the statement means the same in every keyspace.
func (s *Statement) IsQualified() bool { return isQualified(s.parsed.Statement) }

func isQualified(tree ast.Statement) bool {
	if batch, ok := tree.(*ast.Batch); ok {
		for _, member := range batch.Statements {
			if !isQualified(member) {
				return false
			}
		}
		return true
	}
	table, _ := getTableAndUsing(tree)
	return table.Keyspace != ""
}

// getSelectors returns the selectors of a SELECT or of a RETURNING clause.
func getSelectors(tree ast.Statement) []ast.Selector {
	var returning *ast.Returning
	switch tree := tree.(type) {
	case *ast.Select:
		return tree.Selectors
	case *ast.Update:
		returning = tree.Returning
	case *ast.Delete:
		returning = tree.Returning
	case *ast.Touch:
		returning = tree.Returning
	}
	if returning == nil {
		return nil
	}
	return returning.Selectors
}

// getTableAndUsing returns those parts of a SELECT or a write, as far as it has them.
func getTableAndUsing(tree ast.Statement) (ast.Name, ast.Using) {
	switch tree := tree.(type) {
	case *ast.Select:
		return tree.Table, ast.Using{}
	case *ast.Insert:
		return tree.Table, tree.Using
	case *ast.Update:
		return tree.Table, tree.Using
	case *ast.Delete:
		return tree.Table, tree.Using
	case *ast.Touch:
		return tree.Table, tree.Using
	case *ast.Purge:
		return tree.Table, ast.Using{}
	case *ast.Batch:
		return ast.Name{}, tree.Using
	}
	return ast.Name{}, ast.Using{}
}
