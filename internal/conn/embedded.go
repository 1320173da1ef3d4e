package conn

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/ebbdb/ebb/engine"
)

// Embedded is a [Conn] over a store in this process. It accepts any consistency
// level, so that a cluster's scripts run: its one replica satisfies every level.
type Embedded struct {
	ConsistencyLevels
	db      *engine.DB
	session *engine.Session
	script  *engine.Script
	target  string
}

// NewEmbedded starts a session with db, which [Embedded.Close] closes. target
// is the description that [Conn.Target] returns.
func NewEmbedded(db *engine.DB, target string) *Embedded {
	session := db.Session()
	return &Embedded{db: db, session: session, script: session.Wire().Script(), target: target}
}

// Run implements [Conn].
func (e *Embedded) Run(ctx context.Context, cql string) (Result, error) {
	result, err := e.script.RunStatement(ctx, cql)
	if err != nil || result.Columns == nil {
		return Result{}, err
	}
	return Result{Kind: result.Kind, Columns: result.Columns, Rows: result}, nil
}

// Prepare implements [Conn].
func (e *Embedded) Prepare(ctx context.Context, cql string) (Loader, error) {
	prepared, err := e.session.Wire().Prepare(ctx, cql, "")
	if err != nil {
		return nil, err
	}
	return embeddedLoader{e.script, prepared}, nil
}

// Flush implements [Conn].
func (e *Embedded) Flush() error { return e.script.Flush() }

// Input implements [Conn].
func (e *Embedded) Input(r io.Reader) io.Reader { return e.script.Input(r) }

// Keyspace implements [Conn].
func (e *Embedded) Keyspace() string { return e.session.Keyspace() }

// Target implements [Conn].
func (e *Embedded) Target() string { return e.target }

// Watch implements [Conn].
func (e *Embedded) Watch(ctx context.Context, table string, afterSeq int64) iter.Seq2[engine.Expired, error] {
	return e.session.Watch(ctx, table, afterSeq)
}

// Close implements [Conn].
func (e *Embedded) Close() error { return errors.Join(e.script.Flush(), e.db.Close()) }

type embeddedLoader struct {
	script   *engine.Script
	prepared *engine.Prepared
}

func (l embeddedLoader) BindMarkers() []Column { return l.prepared.Markers }

func (l embeddedLoader) Load(ctx context.Context, values [][]byte, unset []bool) error {
	return l.script.Load(ctx, l.prepared, values, unset)
}
