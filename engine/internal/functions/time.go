package functions

import (
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

const (
	nanosPerMilli = int64(time.Millisecond)
	nanosPerDay   = int64(24 * time.Hour)
	millisPerDay  = nanosPerDay / nanosPerMilli
)

func newVolatile(result *types.Type, implementation body) []*Function {
	return []*Function{{Result: result, Volatile: true, body: implementation}}
}

func newNowFunction() []*Function {
	return newVolatile(types.TimeUUID, func(env *plan.Env, dst []byte, _ [][]byte) ([]byte, error) {
		id := env.UUIDs.Next(env.Time)
		return append(dst, id[:]...), nil
	})
}

func newUUIDFunction() []*Function {
	return newVolatile(types.UUID, func(_ *plan.Env, dst []byte, _ [][]byte) ([]byte, error) {
		id, err := uuid.NewRandom()
		return append(dst, id[:]...), err
	})
}

func newCurrentTimeFunction(t *types.Type) []*Function {
	return newVolatile(t, func(env *plan.Env, dst []byte, _ [][]byte) ([]byte, error) {
		if t == types.Time {
			return t.AppendInt(dst, env.Time.UnixMilli()%millisPerDay*nanosPerMilli), nil
		}
		return appendMillis(dst, t, env.Time.UnixMilli())
	})
}

func newTimeUUIDBoundFunction(bound func(millis int64) [16]byte) []*Function {
	return []*Function{newUnary(types.Timestamp, types.TimeUUID, func(dst, v []byte) []byte {
		id := bound(types.Int64(v))
		return append(dst, id[:]...)
	})}
}

// toMillis returns a timeuuid, date or timestamp as milliseconds since 1970.
func toMillis(t *types.Type, v []byte) int64 {
	switch t.Kind {
	case types.KindTimeUUID:
		return types.UUIDMillis(v)
	case types.KindDate:
		return types.Days(v) * millisPerDay
	}
	return types.Int64(v)
}

// appendMillis appends a Unix time in milliseconds as a date, timestamp or bigint. Like Cassandra
// it truncates to a date towards 1970, so noon on 1969-12-31 becomes 1970-01-01.
func appendMillis(dst []byte, t *types.Type, millis int64) ([]byte, error) {
	if t == types.Date {
		return types.AppendDays(dst, time.UnixMilli(millis).Unix()/(millisPerDay/1000))
	}
	return t.AppendInt(dst, millis), nil
}

func newTimeConversions(to *types.Type) []*Function {
	var list []*Function
	for _, from := range []*types.Type{types.TimeUUID, types.Timestamp, types.Date} {
		if from == to {
			continue
		}
		f := newScalar(to, func(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
			return appendMillis(dst, to, toMillis(from, args[0]))
		}, from)
		f.Monotonic = true
		list = append(list, f)
	}
	return list
}

var (
	errPartialDay   = errors.New("the duration must be whole days, since it applies to a date")
	errPartialMilli = errors.New("the duration must be whole milliseconds, since it applies to a timestamp")
)

// checkDurationPrecision rejects a duration that is more precise than values of type t.
func checkDurationPrecision(t *types.Type, d types.Duration) error {
	switch {
	case t == types.Date && d.Nanoseconds != 0:
		return errPartialDay
	case d.Nanoseconds%nanosPerMilli != 0:
		return errPartialMilli
	}
	return nil
}

// getFixedMillis returns the length of d in milliseconds, excluding its months.
func getFixedMillis(d types.Duration) int64 {
	return int64(d.Days)*millisPerDay + d.Nanoseconds/nanosPerMilli
}

// AddMonths adds months to from, and clamps the day to the end of a shorter month.
func AddMonths(from time.Time, months int) time.Time {
	to := from.AddDate(0, months, 0)
	if to.Day() != from.Day() {
		to = to.AddDate(0, 0, -to.Day())
	}
	return to
}

func addMonthsToMillis(millis, months int64) int64 {
	if months == 0 {
		return millis
	}
	return AddMonths(time.UnixMilli(millis).UTC(), int(months)).UnixMilli()
}

// newDurationOperator returns the operator that adds a duration to, or subtracts
// it from, a timestamp or date.
func newDurationOperator(t *types.Type, op byte) *Function {
	sign := int64(1)
	if op == '-' {
		sign = -1
	}
	return newScalar(t, func(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
		d, err := types.DecodeDuration(args[1])
		if err != nil {
			return nil, err
		}
		if err := checkDurationPrecision(t, d); err != nil {
			return nil, err
		}
		return appendMillis(dst, t, addMonthsToMillis(toMillis(t, args[0]), sign*int64(d.Months))+sign*getFixedMillis(d))
	}, t, types.DurationType)
}

func newFloorFunctions() []*Function {
	list := []*Function{newScalar(types.Time, floorTimeOfDay, types.Time, types.DurationType)}
	for _, from := range []*types.Type{types.Timestamp, types.TimeUUID, types.Date} {
		to := from
		if from == types.TimeUUID {
			to = types.Timestamp
		}
		implementation := newFloorBody(from, to)
		list = append(list, newScalar(to, implementation, from, types.DurationType), newScalar(to, implementation, from, types.DurationType, to))
	}
	for _, f := range list {
		f.Monotonic = true
	}
	return list
}

func decodeFloorStep(v []byte) (types.Duration, error) {
	d, err := types.DecodeDuration(v)
	if err == nil && d.Negative() {
		err = cqlerr.Invalidf("floor cannot round to the negative duration %s", d)
	}
	return d, err
}

func floorTimeOfDay(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
	step, err := decodeFloorStep(args[1])
	if err != nil {
		return nil, err
	}
	if step.Months != 0 || step.Days != 0 || step.Nanoseconds > nanosPerDay {
		return nil, cqlerr.Invalidf("floor rounds a time of day to at most 24h, not %s", step)
	}
	nanos := types.Int64(args[0])
	return types.Time.AppendInt(dst, nanos-nanos%max(step.Nanoseconds, 1)), nil
}

func newFloorBody(from, to *types.Type) body {
	return func(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
		step, err := decodeFloorStep(args[1])
		if err != nil {
			return nil, err
		}
		if err := checkDurationPrecision(to, step); err != nil {
			return nil, cqlerr.Invalidf("floor cannot round to %s: %w", step, err)
		}
		millis, start := toMillis(from, args[0]), int64(0)
		if len(args) == 3 {
			start = toMillis(to, args[2])
		}
		if start > millis {
			return nil, cqlerr.Invalidf("floor cannot round the time %d, which is before the start %d (in Unix milliseconds): "+
				"pass an earlier start as the third argument", millis, start)
		}
		return appendMillis(dst, to, floorToStep(start, millis, step))
	}
}

// floorToStep returns the latest start + n × step that is <= millis.
func floorToStep(start, millis int64, step types.Duration) int64 {
	fixed := getFixedMillis(step)
	months := int64(step.Months)
	if months == 0 {
		return millis - int64(uint64(millis-start)%uint64(max(fixed, 1)))
	}
	if fixed == 0 {
		// Cassandra counts calendar months and ignores the day, so the result can exceed millis.
		from := time.UnixMilli(start).UTC()
		to := time.UnixMilli(millis).UTC()
		elapsed := int64(to.Year()-from.Year())*12 + int64(to.Month()-from.Month())
		return addMonthsToMillis(start, elapsed-elapsed%months)
	}
	// Search down from an overestimate of n, based on the 146,097 days in 4,800 months.
	const averageMonth = 146097 * millisPerDay / 4800
	for n := int64(uint64(millis-start)/uint64(months*averageMonth+fixed)) + 1; n > 0; n-- {
		if floor := addMonthsToMillis(start, n*months) + n*fixed; floor <= millis {
			return floor
		}
	}
	return start
}
