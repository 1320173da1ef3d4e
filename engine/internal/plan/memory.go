package plan

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/ebbdb/ebb/engine/types"
)

const (
	// unreservedBytes is what a run may use before it calls its [ReserveFunc].
	unreservedBytes = 1 << 10
	// unpackedElementSize is about the memory of an element's slice headers while its collection is processed.
	unpackedElementSize = 64
	// largeRunBytes is the reservation above which a run's buffers are not pooled.
	largeRunBytes = 256 << 10
)

// ReserveFunc reserves size more bytes for a run, or returns the error that ends
// it. It must not block, because the run may hold partition locks.
type ReserveFunc func(size int) error

type reserveKey struct{}

// WithReserveFunc returns a context whose runs report their memory to reserve.
func WithReserveFunc(ctx context.Context, reserve ReserveFunc) context.Context {
	return context.WithValue(ctx, reserveKey{}, reserve)
}

// memoryUsage is the accounting of one [Env].
type memoryUsage struct {
	// charged counts the bytes of computed values, which [types.MaxComputedSize] bounds.
	charged int
	// reserved is the total that has been passed to the ReserveFunc. It never falls.
	reserved int
	// parent is the Env of the run, if this one is for a single row. See [Env.BeginRow].
	parent *Env
}

// Err returns the error of the run's context, if it has a context.
func (e *Env) Err() error {
	if e.Ctx == nil {
		return nil
	}
	return e.Ctx.Err()
}

// CheckSize returns an error if the run is canceled, or may not compute size more
// bytes. Call it before building a value that can be far larger than its inputs.
func (e *Env) CheckSize(size int) error {
	if e.memory.charged+size > types.MaxComputedSize {
		return types.ErrTooLarge
	}
	if err := e.Reserve(size); err != nil {
		return err
	}
	return e.Err()
}

// Charge is [Env.CheckSize], and then counts size bytes as used.
func (e *Env) Charge(size int) error {
	err := e.CheckSize(size)
	e.memory.charged += size
	return err
}

// Reserve makes the run's reservation cover size bytes beyond those charged. It
// applies no limit, so it suits memory that is proportional to a stored row or a request.
func (e *Env) Reserve(size int) error {
	if e.memory.charged+size <= e.memory.reserved+unreservedBytes {
		return nil
	}
	return e.growReservation(e.memory.charged + size)
}

// ReserveElements is [Env.Reserve] for unpacking and sorting value, if t is a collection.
func (e *Env) ReserveElements(t *types.Type, value []byte) error {
	if !t.IsCollection() || len(value) <= unreservedBytes {
		return nil
	}
	count := int(binary.BigEndian.Uint32(value) & math.MaxInt32)
	return e.Reserve(unpackedElementSize * min(count, len(value)/types.ElementHeaderSize))
}

func (e *Env) growReservation(required int) error {
	if parent := e.memory.parent; parent != nil {
		err := parent.Reserve(required - parent.memory.charged)
		e.memory.reserved = parent.memory.reserved
		return err
	}
	// The margin keeps the number of calls logarithmic.
	required += required / 8
	if e.Ctx != nil {
		if reserve, ok := e.Ctx.Value(reserveKey{}).(ReserveFunc); ok {
			if err := reserve(required - e.memory.reserved); err != nil {
				return err
			}
		}
	}
	e.memory.reserved = required
	return nil
}

// IsLarge reports whether the run has used so much memory that its buffers should not be pooled.
func (e *Env) IsLarge() bool { return e.memory.reserved > largeRunBytes }

// BeginRow frees the values that e computed for the previous row. The new row
// shares the limit and the reservation of parent, the Env of the run.
func (e *Env) BeginRow(parent *Env) {
	e.Scratch = e.Scratch[:0]
	e.memory = parent.memory
	e.memory.parent = parent
}

// ResetMemory frees every computed value, so that e can serve another run.
func (e *Env) ResetMemory() { e.Scratch, e.memory = e.Scratch[:0], memoryUsage{} }

// SumLengths returns the total length of values.
func SumLengths(values [][]byte) (size int) {
	for _, value := range values {
		size += len(value)
	}
	return size
}
