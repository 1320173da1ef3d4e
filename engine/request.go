package engine

import (
	"net/netip"

	"github.com/ebbdb/ebb/engine/internal/exec"
)

// Request holds a statement's values and options. A nil *Request is the zero one.
// Its slices are not changed, and must stay as they are until the result is closed.
type Request struct {
	// Values has a value for each bind marker. They are checked against the bind markers' types.
	Values [][]byte
	// Unset, if not nil, is as long as Values and marks those left unset.
	Unset []bool
	// Names, if not nil, is as long as Values and says which bind marker each is for.
	Names []string
	// Keyspace overrides the session's for [Wire.Run].
	Keyspace string
	// Timestamp, if HasTimestamp is set, is the timestamp of writes that have no USING TIMESTAMP.
	Timestamp    int64
	HasTimestamp bool
	// Now, if HasNow is set, is the Unix second that this request takes as the
	// current time. Only an in-memory store allows it, and its first use stops
	// background garbage collection.
	Now    int64
	HasNow bool
	// PageSize, if positive, bounds the rows of a read. PagingState resumes one.
	PageSize    int
	PagingState []byte
	// LocalAddr is the address that system.local reports.
	LocalAddr netip.AddrPort
	// DeferSync returns without waiting for the disk, so that one [DB.Sync] can
	// serve many requests. See [Result.SyncOwed].
	DeferSync bool
	// Into, if not nil, is overwritten and returned as the result, which saves an allocation.
	Into *Result
}

// zeroRequest is never changed.
var zeroRequest Request

func (r *Request) orZero() *Request {
	if r == nil {
		return &zeroRequest
	}
	return r
}

func (r *Request) getOptions() exec.Options {
	return exec.Options{
		Timestamp: r.Timestamp, HasTimestamp: r.HasTimestamp, Now: r.Now, FixedNow: r.HasNow,
		PageSize: r.PageSize, PagingState: r.PagingState, LocalAddr: r.LocalAddr, DeferSync: r.DeferSync,
	}
}

// execute runs x into r.Into, or into a new result.
func (r *Request) execute(x *exec.Execution) (*Result, error) {
	result := r.Into
	if result == nil {
		result = new(Result)
	} else {
		*result = Result{}
	}
	if err := exec.Execute(x, &result.inner); err != nil {
		return nil, publicError(err)
	}
	return result.fill(), nil
}
