package sqldriver

import (
	"database/sql/driver"
	"fmt"
	"math"
	"time"

	"github.com/ebbdb/ebb/engine/internal/govalue"
)

// TTL is a scan destination for TTL(), and an argument for USING TTL. Use it in
// place of a time.Duration, into which database/sql scans 300 seconds as 300 ns.
type TTL struct {
	Duration time.Duration
	// Valid is false for null: the cell has no TTL, or does not exist. As an
	// argument, null writes cells that do not expire.
	Valid bool
}

// Scan implements [database/sql.Scanner] for a count of seconds, or null.
func (t *TTL) Scan(source any) error {
	if source == nil {
		*t = TTL{}
		return nil
	}
	seconds, ok := source.(int64)
	switch {
	case !ok:
		return fmt.Errorf("sqldriver.TTL expects an integer number of seconds, not a %T", source)
	case seconds < 0 || seconds > math.MaxInt32:
		return fmt.Errorf("sqldriver.TTL expects 0 to %d seconds, not %d", math.MaxInt32, seconds)
	}
	*t = TTL{Duration: time.Duration(seconds) * time.Second, Valid: true}
	return nil
}

// Value implements [driver.Valuer]. It returns the seconds, rounded up, or null.
// A valid Duration under a millisecond is an error.
func (t TTL) Value() (driver.Value, error) {
	if !t.Valid {
		return nil, nil
	}
	return govalue.DurationToTTL(t.Duration)
}
