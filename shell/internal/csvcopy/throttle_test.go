package csvcopy

import (
	"strings"
	"testing"
	"time"
)

func TestIngestLimiterLimitsAverageRate(t *testing.T) {
	const rowsPerSecond = 4
	start := time.Unix(1e9, 0)
	limiter := newIngestLimiter(rowsPerSecond, start)
	for rowIndex := range 20 {
		now := start
		if rowIndex >= 3 { // the import stalls after three rows
			now = start.Add(3 * time.Second)
		}
		due := start.Add(time.Duration(rowIndex) * time.Second / rowsPerSecond)
		expected := max(due.Sub(now), 0)
		if actual := limiter.ReserveN(now, 1).DelayFrom(now); actual != expected {
			t.Errorf("row %d is delayed by %v, expected %v", rowIndex, actual, expected)
		}
	}
}

func TestImportWaitsForIngestRate(t *testing.T) {
	c := openConn(t, "CREATE TABLE t (k int PRIMARY KEY)")
	start := time.Now()
	message := importText(t, c, "COPY t FROM 'f' WITH INGESTRATE = 100", strings.Repeat("1\n", 21), true)
	minElapsed := 200*time.Millisecond - minThrottleDelay
	if elapsed := time.Since(start); message != "" || elapsed < minElapsed {
		t.Errorf("the import took %v and reported %q, expected at least %v", elapsed, message, minElapsed)
	}
}
