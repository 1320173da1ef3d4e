package rowdata

import (
	"errors"
	"fmt"
)

var (
	// ErrClosed is any use of a store after Close, or of a transaction or cursor after its end.
	ErrClosed = errors.New("the store is closed")
	// ErrTableDropped is any use of a table after it was dropped.
	ErrTableDropped = errors.New("the table was dropped")
	// ErrIndexDropped is a lookup in an index that its table no longer has.
	ErrIndexDropped = errors.New("the index was dropped")
	// ErrLocked is an Open of a directory that is already open.
	ErrLocked = errors.New("the store is already open; to query it, have the program that opened it " +
		"serve it (ebb serve, or server.New(db) in Go) and connect with ebb --host")
	// ErrNoStore is an Open, with MustExist or ReadOnly, of a directory that holds no store.
	ErrNoStore = errors.New("there is no ebb store")
	// ErrReadOnly is a write to a store that was opened with ReadOnly.
	ErrReadOnly = errors.New("the store is open read-only")
	// ErrClockBehind is an Open while the wall clock is far behind the store's time.
	ErrClockBehind = errors.New("the clock is behind the store's time")
	// ErrCorruption is stored data that fails its checksum or does not decode.
	ErrCorruption = errors.New("the store is corrupt")
	// ErrIO is a failed file operation, or a write that was rejected for lack of disk space.
	ErrIO = errors.New("input/output failure")
	// ErrPanic is a panic in background work, which was recovered.
	ErrPanic = errors.New("a background worker panicked")
	// ErrPinned is a Compact or a Purge that could not erase data because a cursor holds it.
	ErrPinned = errors.New("an open reader still holds expired or deleted data on disk; close it and retry")
	// ErrTooLarge is a transaction of more than MaxTxnBytes.
	ErrTooLarge = errors.New("the write is larger than the limit of 1 GiB; split it")
	// ErrMaxTimestamp is a conditional write over a cell whose timestamp cannot be exceeded.
	ErrMaxTimestamp = errors.New("the conditional write cannot take effect: the row holds a write or " +
		"tombstone with the maximum timestamp, 9223372036854775807")
)

// MaxTxnBytes keeps a commit well below the size at which Pebble panics.
const MaxTxnBytes = 1 << 30

// CorruptionErrorf returns an error that wraps [ErrCorruption].
func CorruptionErrorf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorruption, fmt.Sprintf(format, args...))
}
