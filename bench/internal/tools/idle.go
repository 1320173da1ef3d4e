package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

func (b *suite) measureIdle(ctx context.Context) (table *measure.Table, err error) {
	if err := b.ensureLoaded(b.ebb); err != nil {
		return nil, err
	}
	server, err := b.binary.StartServer(ctx, b.ebb.dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	var usage [2]measure.ProcessUsage
	for i, wait := range []time.Duration{b.idleDuration / 5, b.idleDuration} {
		if err := measure.Sleep(ctx, wait); err != nil {
			return nil, err
		}
		if usage[i], err = measure.ReadProcessUsage(server.PID); err != nil {
			return nil, err
		}
	}
	table = measure.NewTable(fmt.Sprintf("Idle for %v on a store of %s rows.", b.idleDuration, measure.FormatCount(b.rowCount)), "process", "resident MB", "CPU, % of one core")
	table.AddRow("ebb serve", measure.FormatMegabytes(usage[1].ResidentBytes), measure.FormatPercent(float64(usage[1].CPU-usage[0].CPU), float64(b.idleDuration)))
	return table, nil
}
