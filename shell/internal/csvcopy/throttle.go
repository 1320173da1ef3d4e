package csvcopy

import (
	"context"
	"math"
	"time"

	"golang.org/x/time/rate"
)

// minThrottleDelay is the shortest wait for INGESTRATE. Each wait is preceded by a
// flush, so shorter delays accumulate until they reach it.
const minThrottleDelay = 50 * time.Millisecond

// newIngestLimiter returns the limiter of INGESTRATE, or nil if rowsPerSecond is unlimited.
//
// The limit applies to the average rate since start, so an import catches up after a
// slow flush: the token bucket is effectively unbounded, and starts with one token.
func newIngestLimiter(rowsPerSecond int64, start time.Time) *rate.Limiter {
	if rowsPerSecond == unlimited {
		return nil
	}
	const bucketSize = math.MaxInt32
	limiter := rate.NewLimiter(rate.Limit(rowsPerSecond), bucketSize)
	limiter.ReserveN(start, bucketSize-1)
	return limiter
}

// throttle counts one row against INGESTRATE, and waits if the import is ahead of it.
func (im *importer) throttle(ctx context.Context) {
	reservation := im.limiter.Reserve()
	if reservation.Delay() < minThrottleDelay {
		return
	}
	// Buffered writes hold locks, so they are committed before the wait.
	im.stopOnError(im.db.Flush())
	select {
	case <-time.After(reservation.Delay()):
	case <-ctx.Done():
	}
}
