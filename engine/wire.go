package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/exec"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/parser/ast"
)

// Wire is a session's low-level interface, for shells and protocol servers. Values
// go in and out in Cassandra's wire format: nil is null, and an empty slice that
// is not nil is a zero-length value. Applications do not need it.
type Wire struct{ session *exec.Session }

// Wire returns the session's low-level interface. It is safe for concurrent use.
func (s *Session) Wire() Wire { return Wire{s.inner} }

// Run executes the text of one statement.
func (w Wire) Run(ctx context.Context, cql string, req *Request) (*Result, error) {
	req = req.orZero()
	return w.run(ctx, exec.Source{Text: cql, Keyspace: w.getKeyspace(req.Keyspace)}, req)
}

func (w Wire) getKeyspace(override string) string { return cmp.Or(override, w.session.Keyspace()) }

// Prepared is a compiled statement, which any session of its store may execute.
// Its fields are read-only, and describe it as it was when it was prepared.
type Prepared struct {
	// Text is the statement, and Keyspace the one that its unqualified names are in.
	Text, Keyspace string
	// Markers describes the bind markers.
	Markers []Column
	// PartitionKey has the index in Markers of each partition key column, or
	// is nil unless every one has a bind marker of its own.
	PartitionKey []int
	// Columns describes the rows of a read, and is nil for other statements.
	Columns []Column
	// Read is set for SELECT and DESCRIBE, which never wait for a lock or a sync.
	Read bool
	// Qualified is set if the statement names the keyspace of every table in it.
	Qualified bool

	statement *exec.Statement
	// markers and columns are Markers and Columns.
	markers, columns []plan.Column
}

// Prepare compiles a statement. An empty keyspace stands for the session's.
func (w Wire) Prepare(ctx context.Context, cql, keyspace string) (*Prepared, error) {
	statement, compiled, err := w.session.Executor.Prepare(ctx, cql, w.getKeyspace(keyspace))
	if err != nil {
		return nil, publicError(err)
	}
	return &Prepared{
		Text: statement.Text, Keyspace: statement.Keyspace, Markers: publicColumns(compiled.Markers), PartitionKey: compiled.PartitionKeyMarkers,
		Columns: publicColumns(compiled.GetQueryColumns()), Read: compiled.Plan.Kind().IsQuery(), Qualified: statement.IsQualified(),
		statement: statement, markers: compiled.Markers, columns: compiled.GetQueryColumns(),
	}, nil
}

// Stale reports whether a schema change has made the statement invalid, or has
// changed its bind markers or columns, so that a client should prepare it again.
// It is cheap enough to call before every execution.
func (p *Prepared) Stale() bool {
	current, err := p.statement.GetCompiled()
	return err != nil || !slices.EqualFunc(current.Markers, p.markers, exec.IsSameColumn) ||
		!slices.EqualFunc(current.GetQueryColumns(), p.columns, exec.IsSameColumn)
}

// Execute runs a prepared statement, against the current schema.
func (w Wire) Execute(ctx context.Context, p *Prepared, req *Request) (*Result, error) {
	return w.run(ctx, exec.Source{Statement: p.statement}, req.orZero())
}

// BatchItem is one statement of [Wire.Batch]: Prepared, or if that is nil, Text.
type BatchItem struct {
	Prepared *Prepared
	Text     string
	// Values and Unset are as in [Request].
	Values [][]byte
	Unset  []bool
}

// Batch applies writes atomically. The request's values and paging are not used.
func (w Wire) Batch(ctx context.Context, kind BatchKind, items []BatchItem, req *Request) (*Result, error) {
	req = req.orZero()
	options := req.getOptions()
	x, err := w.session.StartBatch(ctx, ast.BatchKind(kind), len(items), &options, func(index int) (*exec.Execution, error) {
		item := &items[index]
		source := exec.Source{Text: item.Text, Keyspace: w.getKeyspace(req.Keyspace)}
		if item.Prepared != nil {
			source.Statement = item.Prepared.statement
		}
		return w.session.StartWithValues(ctx, source, &options, exec.RawValues{Values: item.Values, Unset: item.Unset})
	})
	if err != nil {
		return nil, publicError(err)
	}
	return req.execute(x)
}

func (w Wire) run(ctx context.Context, source exec.Source, req *Request) (*Result, error) {
	options := req.getOptions()
	x, err := w.session.StartWithValues(ctx, source, &options, exec.RawValues{Values: req.Values, Unset: req.Unset, Names: req.Names})
	if err != nil {
		return nil, publicError(err)
	}
	return req.execute(x)
}

// OnSchemaChange calls notify after each change to the store's schema, by any
// session, until stop is called. notify must not block or run statements.
func (w Wire) OnSchemaChange(notify func(SchemaChange)) (stop func()) {
	return w.session.Executor.Planner.Catalog.Subscribe(func(change schema.Change) { notify(publicChange(change)) })
}
