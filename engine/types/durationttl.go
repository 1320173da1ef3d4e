package types

import (
	"time"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// ToTTLSeconds returns the duration as a TTL, in which a day has 86,400 seconds. It does not check the TTL's range.
func (d Duration) ToTTLSeconds() (int64, error) {
	const secondsPerDay = 24 * 60 * 60
	switch {
	case d.Months != 0:
		return 0, cqlerr.Invalidf("%s cannot be a TTL, because months and years have no fixed length: write it in days, such as 30d", d)
	case d.Nanoseconds%int64(time.Second) != 0:
		return 0, cqlerr.Invalidf("%s cannot be a TTL, because it is not a whole number of seconds", d)
	}
	return int64(d.Days)*secondsPerDay + d.Nanoseconds/int64(time.Second), nil
}
