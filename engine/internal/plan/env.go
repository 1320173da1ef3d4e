package plan

import (
	"context"
	"net/netip"
	"time"

	"github.com/ebbdb/ebb/engine/types"
)

// Env is the input of one run of a plan.
type Env struct {
	Ctx context.Context
	// BatchEnvs holds the Env of each statement of a batch whose statements were compiled separately.
	BatchEnvs []*Env
	// Values holds one validated value for each bind marker.
	Values [][]byte
	// Unset marks the markers that were left unset. It is nil if none were.
	Unset []bool
	// Literals holds the source text of the literals that were extracted from
	// the statement, for a plan that serves every statement with its fingerprint.
	Literals []string
	// Time is the store's time, which now() and its relatives report.
	Time time.Time
	// Now is the Unix second at which cells are tested for expiration. Unless FixedNow
	// is set it is that of Time, and a write reads it again once it holds its locks.
	Now      int64
	FixedNow bool
	// Timestamp is the client's default write timestamp, if HasTimestamp is set.
	Timestamp    int64
	HasTimestamp bool
	// PageSize bounds the rows of a read, and PagingState resumes one. Zero
	// streams the whole result.
	PageSize    int
	PagingState []byte
	// LocalAddr is the address that system.local reports.
	LocalAddr netip.AddrPort
	// UUIDs issues the store's increasing time-based UUIDs.
	UUIDs *types.TimeUUIDGenerator
	// Scratch is append-only space for values computed during the run. It is
	// reused by a later run, so nothing that outlives the result may point into it.
	// Whoever computes a value counts it with [Env.Charge].
	Scratch []byte

	memory memoryUsage
}

// IsUnset reports whether the marker with the given index was left unset.
func (e *Env) IsUnset(marker int) bool { return e.Unset != nil && e.Unset[marker] }
