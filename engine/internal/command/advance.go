package command

import (
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/engine/internal/functions"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// maxYear is the last year that ADVANCE can reach.
const maxYear = 9999

// OffsetClock is a base clock plus what ADVANCE has added. It is safe for concurrent use.
type OffsetClock struct {
	Base func() time.Time
	// offsetMicros is not a time.Duration, which would overflow after 292 years.
	offsetMicros atomic.Int64
}

// Now returns the clock's time.
func (c *OffsetClock) Now() time.Time {
	now := c.Base()
	if offset := c.offsetMicros.Load(); offset != 0 {
		return time.UnixMicro(now.UnixMicro() + offset)
	}
	return now
}

func (c *OffsetClock) advance(durationText string) error {
	duration, err := types.ParseDuration(durationText)
	if err != nil {
		return err
	}
	if duration.Negative() {
		return cqlerr.Invalidf("ADVANCE cannot move the clock back, and the duration %s is negative", durationText)
	}
	from := c.Now().UTC()
	to := functions.AddMonths(from, int(duration.Months)).AddDate(0, 0, int(duration.Days)).Add(time.Duration(duration.Nanoseconds))
	if to.Year() > maxYear {
		return cqlerr.Invalidf("ADVANCE cannot move the clock past the year %d, and would reach %d", maxYear, to.Year())
	}
	c.offsetMicros.Add(to.UnixMicro() - from.UnixMicro())
	return nil
}

func newAdvance(clock *OffsetClock, durationText string) plan.Plan {
	return &command{
		kind: plan.KindAdvance, resources: []plan.Resource{{Access: plan.WriteData}}, explanation: "advance the clock",
		run: func(*plan.Env) (plan.Result, error) {
			if clock == nil {
				return plan.Result{}, cqlerr.Invalidf("ADVANCE needs an in-memory store (--memory), because moving the clock over a real store would destroy live data")
			}
			return plan.Result{}, clock.advance(durationText)
		},
	}
}
