package expiry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

func (c config) measureHotRow(ctx context.Context) (*measure.Table, error) {
	table := measure.NewTable(fmt.Sprintf("Read latency of a row that was updated %s times, in µs.", measure.FormatCount(c.updateCount)),
		"read", "row cache", "written once", "hot, first read", "hot", "hot / once")
	for _, where := range []string{"p = ? AND c = 0", "p = ?"} {
		for _, cached := range []bool{true, false} {
			cells, err := c.readHotRow(ctx, where, cached)
			if err != nil {
				return nil, err
			}
			table.AddRow(append([]string{"`WHERE " + where + "`", measure.FormatOnOff(cached)}, cells...)...)
		}
	}
	return table, nil
}

// readHotRow compares the read latency of a row that was written once with that of a
// row that was written c.updateCount times. It returns the cells of a table row.
func (c config) readHotRow(ctx context.Context, where string, cached bool) (cells []string, err error) {
	var cacheBytes int64
	if !cached {
		cacheBytes = stores.MaxCacheWithoutRows
	}
	s, err := openEbb(ctx, "", cacheBytes)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	read, err := s.db.Prepare(ctx, `SELECT v FROM t WHERE `+where)
	if err != nil {
		return nil, err
	}
	var probes []probe
	for partition, writeCount := range []int{1, c.updateCount} {
		// Write n stores the payload of clustering key n, so only the last write passes checkPayload.
		payloadKey := key{partition: int64(partition)}
		for range writeCount {
			payloadKey.clustering++
			value := generatePayload(nil, payloadKey, stores.ValueSize)
			if err := s.db.Exec(ctx, `UPDATE t USING TTL 3600 SET v = ? WHERE p = ? AND c = 0`, value, partition); err != nil {
				return nil, err
			}
		}
		probes = append(probes, func() (time.Duration, error) {
			var value []byte
			start := time.Now()
			err := read.QueryRow(ctx, partition).Scan(&value)
			elapsed := time.Since(start)
			if err != nil {
				return 0, err
			}
			return elapsed, checkPayload(value, payloadKey, stores.ValueSize)
		})
	}
	onceProbe, hotProbe := probes[0], probes[1]
	if _, err := onceProbe(); err != nil {
		return nil, err
	}
	firstHot, err := hotProbe()
	if err != nil {
		return nil, err
	}
	medians, err := measureMedianLatencies(onceProbe, hotProbe)
	if err != nil {
		return nil, err
	}
	once, hot := medians[0], medians[1]
	return []string{formatMicros(once), formatMicros(firstHot), formatMicros(hot), measure.FormatRatio(float64(hot), float64(once))}, nil
}
