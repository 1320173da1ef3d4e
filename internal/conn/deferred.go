package conn

import (
	"context"
	"io"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
)

// Deferred is a [Conn] to a store that does not exist yet. It serves reads from an
// empty store in memory, and creates the real one for the first statement that may write.
type Deferred struct {
	*Embedded
	// createStore is nil once it has succeeded.
	createStore func() (*engine.DB, error)
}

// CreateError is the failure of a [Deferred] to create its store. It is not an error
// of one statement, so a script cannot continue after it.
type CreateError struct{ error }

func (e CreateError) Unwrap() error { return e.error }

// NewDeferred returns a connection that calls createStore before its first write.
// target is as in [NewEmbedded].
func NewDeferred(createStore func() (*engine.DB, error), target string) (*Deferred, error) {
	empty, err := engine.Open("", engine.Options{InMemory: true})
	if err != nil {
		return nil, err
	}
	return &Deferred{Embedded: NewEmbedded(empty, target), createStore: createStore}, nil
}

// Run implements [Conn].
func (d *Deferred) Run(ctx context.Context, cql string) (Result, error) {
	if err := d.createStoreFor(ctx, cql); err != nil {
		return Result{}, err
	}
	return d.Embedded.Run(ctx, cql)
}

// Prepare implements [Conn].
func (d *Deferred) Prepare(ctx context.Context, cql string) (Loader, error) {
	if err := d.createStoreFor(ctx, cql); err != nil {
		return nil, err
	}
	return d.Embedded.Prepare(ctx, cql)
}

// Input implements [Conn].
func (d *Deferred) Input(r io.Reader) io.Reader { return deferredInput{d, r} }

// deferredInput flushes the store that is current at each read.
type deferredInput struct {
	conn   *Deferred
	source io.Reader
}

func (in deferredInput) Read(p []byte) (int, error) {
	return in.conn.Embedded.Input(in.source).Read(p)
}

// createStoreFor moves the session to the real store if cql may write.
func (d *Deferred) createStoreFor(ctx context.Context, cql string) error {
	if d.createStore == nil || !mayWrite(cql) {
		return nil
	}
	db, err := d.createStore()
	if err != nil {
		return CreateError{err}
	}
	empty := d.Embedded
	d.Embedded = NewEmbedded(db, empty.target)
	d.createStore = nil
	d.ConsistencyLevels = empty.ConsistencyLevels
	keyspace := empty.Keyspace()
	if err := empty.Close(); err != nil || keyspace == "" {
		return err
	}
	_, err = d.Embedded.Run(ctx, "USE "+ast.QuoteName(keyspace))
	return err
}

// mayWrite reports whether cql is a valid statement other than SELECT, DESCRIBE and USE.
func mayWrite(cql string) bool {
	parsed, err := parser.Parse(cql)
	if err != nil {
		return false
	}
	switch parsed.Statement.(type) {
	case *ast.Select, *ast.Describe, *ast.Use:
		return false
	default:
		return true
	}
}
