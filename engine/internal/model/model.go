// Package model is a reference model for randomized tests. It generates seeded random CQL, and
// computes the results that a store must return. Only tests use it.
//
// It implements the rules as simply as possible, and shares no code with the engine. It has
// no garbage collection: the latest version of each cell and every deletion are kept
// indefinitely, and a read computes liveness from them.
package model

import (
	"math/rand/v2"
	"time"
)

// Keyspace holds the model's tables. Statements use unqualified table names.
const Keyspace = "model"

// Small key and value ranges make writes conflict often.
const (
	partitionCount  = 4
	clusteringCount = 4
	elementCount    = 3
	valueCount      = 4
	// Writes to partitions below this number have explicit timestamps, which often collide.
	explicitTimestampPartitions = 2
	// Timestamps that the store generates are above every explicit timestamp.
	minGeneratedTimestamp = 1 << 40
)

// Model is the expected state of a store.
type Model struct {
	rng *rand.Rand
	now int64
	// stepCount counts the calls of Next, and listElementCount the list elements generated so far.
	stepCount, listElementCount int
	tables                      []*table
	counterTables
}

// Step is the next operation on the store: run CQL, or if CQL is empty, advance the clock.
type Step struct {
	CQL string
	// IsRejected is set if the store must reject the statement as invalid, and
	// NotApplied if its condition fails.
	IsRejected, NotApplied bool
	Advance                time.Duration
	// HasResult is set if the model predicts the statement's own result. Rows is then that, as in a [Probe].
	HasResult bool
	Rows      []string
	// Probes read what the step has changed.
	Probes []Probe
}

// New returns the model of an empty store whose clock is stopped at start.
func New(seed uint64, start time.Time) *Model {
	m := &Model{rng: rand.New(rand.NewPCG(seed, 0)), now: start.Unix(), counterTables: newCounterTables()}
	m.tables = []*table{m.newTable("wide", allColumns), m.newTable("flat", scalarColumns)}
	return m
}

// Schema returns the statements that must run before the first step.
func (m *Model) Schema() string {
	script := "CREATE KEYSPACE " + Keyspace + " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};\n" +
		"CREATE TYPE pair (f0 int, f1 int);\n" + counterSchema
	for _, t := range m.tables {
		script += t.formatDefinition()
	}
	return script
}

// Next applies a random step to the model, and returns it.
func (m *Model) Next() (step Step) {
	m.stepCount++
	t, choice := pickOne(m, m.tables), m.rng.IntN(120)
	switch {
	case choice < 12:
		seconds := 1 + m.rng.Int64N(4)
		m.now += seconds
		step = Step{Advance: time.Duration(seconds) * time.Second}
	case choice < 17:
		step = Step{CQL: m.generateSchemaChange(t)}
	case choice < 20:
		step = m.generateCounterStep()
	case choice < 33:
		step = m.generateWindowStep()
	case choice < 40:
		step = m.generateBulkTouch(t)
	case choice < 55:
		step = m.generateBatch(t)
	default:
		s := m.generateStatement(t, m.rng.IntN(partitionCount), true)
		if s.returning != returnsNothing && m.chanceOneIn(3) {
			step = m.applyWithReturning(s)
		} else {
			step = m.applyStatements(s.cql, s)
		}
	}
	m.expireWindows(m.now)
	for _, t := range m.tables {
		t.expireCells(m.now)
	}
	return step
}

func (m *Model) chanceOneIn(n int) bool { return m.rng.IntN(n) == 0 }

// randomTTL returns a TTL that elapses within a few clock steps.
func (m *Model) randomTTL() int64 { return 1 + m.rng.Int64N(12) }

// randomTTLOrZero returns 0 or randomTTL, with equal probability.
func (m *Model) randomTTLOrZero() int64 { return m.randomTTL() * m.rng.Int64N(2) }

func pickOne[T any](m *Model, items []T) T { return items[m.rng.IntN(len(items))] }

// pickSubset returns 1 to maxCount distinct random items.
func pickSubset[T any](m *Model, items []T, maxCount int) (picked []T) {
	for _, i := range m.rng.Perm(len(items))[:1+m.rng.IntN(min(maxCount, len(items)))] {
		picked = append(picked, items[i])
	}
	return picked
}
