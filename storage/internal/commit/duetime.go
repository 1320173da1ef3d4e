package commit

import (
	"math/bits"

	"github.com/ebbdb/ebb/storage/internal/expiryindex"
)

// dueTimePrecisionBits bounds how early a rounded entry of the expiry index is: by less than 2^-6 of the time until it is due.
const dueTimePrecisionBits = 7

// RoundDueTimes makes the transaction's entries of the expiry index share a few seconds, and so a few buckets.
// The garbage collector visits such a row slightly early, and then gives it an exact entry.
func (tx *Txn) RoundDueTimes() { tx.mutations.roundsDueTimes = true }

// roundDueTime rounds the Unix second dueAt down to a multiple of a power of two that is small beside dueAt - now.
func roundDueTime(dueAt, now int64) int64 {
	if dueAt == expiryindex.NotDue || dueAt <= now {
		return dueAt
	}
	shift := max(bits.Len64(uint64(dueAt-now))-dueTimePrecisionBits, 0)
	return dueAt >> shift << shift
}
