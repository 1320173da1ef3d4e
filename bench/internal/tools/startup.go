package tools

import (
	"context"
	"fmt"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

func (b *suite) measureStartup(context.Context) (*measure.Table, error) {
	if err := b.ensureLoaded(b.localShells...); err != nil {
		return nil, err
	}
	const rounds = 21
	times, err := runInterleavedTrials(b.localShells, rounds, func(s shell, round int) (time.Duration, error) {
		start := time.Now()
		err := checkRow(s, round*b.rowCount/rounds)
		return time.Since(start), err
	})
	if err != nil {
		return nil, err
	}
	table := measure.NewTable(fmt.Sprintf("A process that opens the store, reads one row and exits: medians of %d trials.", rounds), "store", "ms", "ebb / this")
	for i, elapsed := range times {
		table.AddRow(b.localShells[i].name(), measure.FormatDuration(time.Millisecond, elapsed), measure.FormatRatio(times[0].Seconds(), elapsed.Seconds()))
	}
	return table, nil
}
