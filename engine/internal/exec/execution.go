package exec

import (
	"context"
	"net/netip"
	"sync"
	"time"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/write"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
)

// Source is what to execute: Statement, or if that is nil, Text in Keyspace.
type Source struct {
	Statement      *Statement
	Text, Keyspace string
}

// Options are those of one request. The fields that [plan.Env] has too mean the same there.
type Options struct {
	Timestamp    int64
	HasTimestamp bool
	Now          int64
	FixedNow     bool
	PageSize     int
	PagingState  []byte
	LocalAddr    netip.AddrPort
	// DeferSync makes [Execute] set [Result.NeedsSync] rather than wait for the disk.
	DeferSync bool
	// Time, unless it is zero, saves the statement a reading of the clock.
	Time time.Time
}

// Execution is one run of a plan, with its values and buffers. Executions are pooled, so each
// has one owner. A failure to bind releases it, and otherwise [Execute] passes it to the [Result].
type Execution struct {
	session *Session
	plan    plan.Plan
	// compiled is nil unless the plan is that of one statement.
	compiled  *Compiled
	env       plan.Env
	deferSync bool
	// script is nil unless the execution is part of one.
	script *Script
	// members are the statements of a batch. Its result may point into any of them.
	members []*Execution

	fingerprint parser.Fingerprint
	// boundBytes holds the bytes of env.Values, when they came from Go values.
	boundBytes []byte
	// firstRow and firstRowBytes hold the values of a [Row].
	firstRow      [][]byte
	firstRowBytes []byte
}

// An execution whose buffers have grown past these is not pooled.
const (
	maxPooledBytes  = 256 << 10
	maxPooledValues = 4096
)

var executionPool = sync.Pool{New: func() any {
	// No buffer is nil, since a zero-length value sliced from a nil one would be a null.
	return &Execution{boundBytes: make([]byte, 0, 256), firstRowBytes: make([]byte, 0, 256), env: plan.Env{Scratch: make([]byte, 0, 256)}}
}}

// newExecution returns an execution that lacks its plan and its values.
func (s *Session) newExecution(ctx context.Context, options *Options) (*Execution, error) {
	e := s.Executor
	if err := e.CheckOpen(ctx); err != nil {
		return nil, err
	}
	if options.FixedNow {
		if !e.inMemory {
			return nil, cqlerr.Invalidf("now_in_seconds needs an in-memory store (--memory), because a time in the past would show expired cells")
		}
		e.Store.DisableGC()
	}
	x := executionPool.Get().(*Execution)
	x.session, x.deferSync = s, options.DeferSync
	env := &x.env
	env.Ctx, env.UUIDs, env.LocalAddr = ctx, &e.uuids, options.LocalAddr
	env.Now, env.FixedNow = options.Now, options.FixedNow
	env.Timestamp, env.HasTimestamp = options.Timestamp, options.HasTimestamp
	env.PageSize, env.PagingState = max(options.PageSize, 0), options.PagingState
	return x, nil
}

// setTime gives the execution its time: now, or if that is zero, the store's.
func (x *Execution) setTime(now time.Time) {
	if now.IsZero() {
		now = x.session.Executor.Store.Now()
	}
	x.env.Time = now
	if !x.env.FixedNow {
		x.env.Now = now.Unix()
	}
}

// start returns an execution of a statement, compiled against the current schema. It lacks only its values.
func (s *Session) start(ctx context.Context, source Source, options *Options) (*Execution, error) {
	x, err := s.newExecution(ctx, options)
	if err != nil {
		return nil, err
	}
	switch {
	case source.Statement == nil:
		x.compiled, err = s.Executor.resolve(source.Text, source.Keyspace, x)
	case source.Statement.executor == s.Executor:
		x.compiled, err = source.Statement.GetCompiled()
	default:
		err = cqlerr.Invalidf("the statement was prepared on another store")
	}
	if err != nil {
		x.release()
		return nil, err
	}
	x.plan = x.compiled.Plan
	x.setTime(options.Time)
	return x, nil
}

// StartPlan returns an execution of a plan that has no bind markers.
func (s *Session) StartPlan(ctx context.Context, p plan.Plan) (*Execution, error) {
	x, err := s.newExecution(ctx, &Options{})
	if err != nil {
		return nil, err
	}
	x.plan = p
	x.setTime(time.Time{})
	return x, nil
}

// StartBatch returns an execution that applies count writes atomically.
// startMember returns the execution of each, with its values bound.
func (s *Session) StartBatch(ctx context.Context, kind ast.BatchKind, count int, options *Options, startMember func(index int) (*Execution, error)) (*Execution, error) {
	x, err := s.newExecution(ctx, options)
	if err != nil {
		return nil, err
	}
	x.plan, err = x.combineMembers(kind, count, startMember)
	if err != nil {
		x.release()
		return nil, err
	}
	return x, nil
}

func (x *Execution) combineMembers(kind ast.BatchKind, count int, startMember func(index int) (*Execution, error)) (plan.Plan, error) {
	if kind > ast.CounterBatch {
		return nil, cqlerr.Invalidf("unknown kind of batch %d", kind)
	}
	plans := make([]plan.Plan, count)
	for i := range count {
		member, err := startMember(i)
		if err != nil {
			return nil, err
		}
		plans[i] = member.plan
		x.members = append(x.members, member)
		x.env.BatchEnvs = append(x.env.BatchEnvs, &member.env)
	}
	return write.NewBatch(kind, plans)
}

func (x *Execution) release() {
	for _, member := range x.members {
		member.release()
	}
	env := &x.env
	byteCount := cap(x.boundBytes) + cap(x.firstRowBytes) + cap(env.Scratch) + cap(x.fingerprint.Key)
	valueCount := cap(env.Values) + cap(x.fingerprint.Literals) + cap(x.members)
	if env.IsLarge() || byteCount > maxPooledBytes || valueCount > maxPooledValues {
		return
	}
	clear(x.members)
	clear(env.BatchEnvs)
	x.session, x.plan, x.compiled, x.script = nil, nil, nil, nil
	x.members, x.boundBytes = x.members[:0], x.boundBytes[:0]
	env.Ctx, env.Unset, env.PagingState = nil, nil, nil
	env.Values, env.Literals, env.BatchEnvs = env.Values[:0], env.Literals[:0], env.BatchEnvs[:0]
	env.ResetMemory()
	executionPool.Put(x)
}
