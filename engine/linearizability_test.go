package engine

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// register models one row. value is 0 if the row is absent, expiresAt is 0
// if the row has no TTL, and now is the clock, in seconds.
type register struct{ value, expiresAt, now int64 }

func (r register) withValue(value, ttl int64) register {
	r.value, r.expiresAt = value, 0
	if ttl > 0 && value != 0 {
		r.expiresAt = r.now + ttl
	}
	return r
}

// registerOperation is one operation on a register.
type registerOperation struct {
	kind                 operationKind
	value, expected, ttl int64
}

// operationResult is the result of a registerOperation. value is the value that the operation returned, or 0.
type operationResult struct {
	isApplied bool
	value     int64
}

type operationKind int

const (
	opRead operationKind = iota
	opWrite
	opDelete
	opSetIfNull
	opCompareAndSet
	opBatchCompareAndSet
	opCompareAndDelete
	opTouch
	opWriteKeepTTL
	opAdvanceClock
)

// applyToModel is the sequential specification: it returns the next state and the expected result.
func (op registerOperation) applyToModel(r register) (register, operationResult) {
	applied, currentValue := operationResult{isApplied: true}, operationResult{value: r.value}
	switch op.kind {
	case opRead:
		return r, currentValue
	case opWrite:
		return r.withValue(op.value, op.ttl), applied
	case opDelete:
		return r.withValue(0, 0), applied
	case opSetIfNull:
		if r.value == 0 {
			return r.withValue(op.value, op.ttl), applied
		}
	case opCompareAndSet, opBatchCompareAndSet:
		if r.value == op.expected {
			return r.withValue(op.value, op.ttl), applied
		}
	case opCompareAndDelete:
		if r.value == op.expected {
			return r.withValue(0, 0), applied
		}
	case opTouch:
		return r.withValue(r.value, op.ttl), currentValue
	case opWriteKeepTTL:
		if r.value != 0 {
			r.value = op.value
			return r, applied
		}
	case opAdvanceClock:
		r.now++
		if r.now == r.expiresAt {
			r = r.withValue(0, 0)
		}
		return r, applied
	}
	return r, currentValue
}

func (op registerOperation) runOnStore(db *testDB) (result operationResult, err error) {
	const where = ` WHERE k = 0`
	var key int
	queryValue := func(cql string, args ...any) {
		err = db.QueryRow(background, cql, args...).Scan(&result.value)
		if errors.Is(err, ErrNoRows) {
			err = nil
		}
	}
	runConditional := func(destinations []any, cql string, args ...any) {
		result.isApplied, err = scanApplied(db.QueryRow(background, cql, args...), destinations...)
	}
	valueOnly := []any{&result.value}
	keyAndValue := []any{&key, &result.value}
	switch op.kind {
	case opRead:
		queryValue(`SELECT n FROM register` + where)
	case opWrite:
		result.isApplied = true
		err = db.Exec(background, `UPDATE register USING TTL ? SET n = ?`+where, op.ttl, op.value)
	case opDelete:
		result.isApplied = true
		err = db.Exec(background, `DELETE FROM register`+where)
	case opSetIfNull:
		runConditional(valueOnly, `UPDATE register USING TTL ? SET n = ?`+where+` IF n = null`, op.ttl, op.value)
	case opCompareAndSet:
		runConditional(valueOnly, `UPDATE register USING TTL ? SET n = ?`+where+` IF n = ?`, op.ttl, op.value, op.expected)
	case opBatchCompareAndSet:
		runConditional(keyAndValue, `BEGIN BATCH UPDATE register USING TTL ? SET n = ?`+where+` IF n = ?; APPLY BATCH`, op.ttl, op.value, op.expected)
	case opCompareAndDelete:
		runConditional(valueOnly, `DELETE FROM register`+where+` IF n = ?`, op.expected)
	case opTouch:
		queryValue(`TOUCH * FROM register USING TTL ?`+where+` RETURNING n`, op.ttl)
	case opWriteKeepTTL:
		runConditional(nil, `UPDATE register USING KEEP TTL SET n = ?`+where, op.value)
	case opAdvanceClock:
		db.clock.Advance(time.Second)
		result.isApplied = true
	}
	return result, err
}

func TestConcurrentOperationsAreLinearizable(t *testing.T) {
	specification := porcupine.Model{
		Init: func() any { return register{} },
		Step: func(state, input, output any) (bool, any) {
			next, expected := input.(registerOperation).applyToModel(state.(register))
			return expected == output.(operationResult), next
		},
	}
	forEachSeed(t, 8, func(t *testing.T, seed uint64) {
		schema := testSchema + `CREATE TABLE register (k int PRIMARY KEY, n bigint);`
		// A table with an index reads before it writes, and one without does not.
		if seed%2 == 1 {
			schema += `CREATE INDEX ON register (n);`
		}
		db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, schema)
		var logicalClock atomic.Int64
		histories := make([][]porcupine.Operation, 5)
		runConcurrently(len(histories), func(client int) {
			rng := rand.New(rand.NewPCG(seed, uint64(client)))
			lastValue := int64(-1)
			for i := range 300 {
				op := registerOperation{
					kind:     operationKind(rng.IntN(int(opAdvanceClock) + 1)),
					value:    int64(1 + client*1000 + i),
					expected: lastValue,
					ttl:      rng.Int64N(3),
				}
				callTime := logicalClock.Add(1)
				result, err := op.runOnStore(db)
				returnTime := logicalClock.Add(1)
				histories[client] = append(histories[client], porcupine.Operation{
					ClientId: client, Input: op, Call: callTime, Output: result, Return: returnTime,
				})
				if err != nil {
					t.Errorf("%+v: %v", op, err)
				}
				lastValue = op.value
				if result.value != 0 {
					lastValue = result.value
				}
			}
		})
		if !porcupine.CheckOperations(specification, slices.Concat(histories...)) {
			t.Errorf("the histories are not linearizable: %+v", histories)
		}
	})
}
