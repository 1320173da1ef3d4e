package types

import "github.com/ebbdb/ebb/internal/cqlerr"

// MaxComputedSize bounds the bytes that a statement computes for one result row
// or for its write, intermediate values included.
const MaxComputedSize = 128 << 20

// ErrTooLarge is returned by a computation that exceeds [MaxComputedSize].
var ErrTooLarge = cqlerr.Invalidf("the statement computes more than the limit of %d MiB for one row or write: "+
	"use fewer or smaller values in its expressions", MaxComputedSize>>20)

// Limiter aborts a conversion that uses too much memory or is canceled.
type Limiter interface {
	// CheckSize receives the bytes that the conversion needs so far, before it
	// allocates them and at each element. An error ends the conversion.
	CheckSize(size int) error
}

// fixedLimiter is the [Limiter] of a conversion outside any statement's accounting.
type fixedLimiter struct{}

func (fixedLimiter) CheckSize(size int) error {
	if size > MaxComputedSize {
		return ErrTooLarge
	}
	return nil
}
