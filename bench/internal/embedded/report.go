package embedded

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

var labelHeader = []string{"workload", "sync", "callers"}

func (row resultRow) labels() []string {
	sync := measure.NoValue
	if row.workload.hasWrites() {
		sync = measure.FormatOnOff(row.sync)
	}
	return []string{row.workload.name, sync, strconv.Itoa(row.callerCount)}
}

func (c config) printResults(out io.Writer, rows []resultRow) {
	var names []string
	for _, backend := range stores.Backends {
		if c.stores.Contains(backend.Name) {
			names = append(names, backend.Name)
		}
	}
	title := fmt.Sprintf("Operations per second on %s rows with a cache of %d MiB: medians of %d trials of %v.",
		measure.FormatCount(c.rowCount), c.cacheMiB, c.trialCount, c.trialDuration)
	throughputTable := measure.NewTable(title,
		slices.Concat(labelHeader, names, []string{"ebb / badger, sqlite", "ebb / best peer", "pebble / ebb"})...)
	cpuTable := measure.NewTable("CPU µs per operation.",
		slices.Concat(labelHeader, names, []string{"ebb allocations", "ebb deferred"})...)
	for _, row := range rows {
		throughputTable.AddRow(row.formatThroughput(names)...)
		cpuTable.AddRow(row.formatCPU(names)...)
	}
	throughputTable.Print(out)
	cpuTable.Print(out)
}

// formatResults returns the row's labels, followed by one metric of each named backend.
func (row resultRow) formatResults(backendNames []string, metric func(result) float64) []string {
	cells := row.labels()
	for _, name := range backendNames {
		if r, ok := row.results[name]; ok {
			cells = append(cells, measure.FormatNumber(metric(r)))
		} else {
			cells = append(cells, measure.NoValue)
		}
	}
	return cells
}

func (row resultRow) formatThroughput(backendNames []string) []string {
	cells := row.formatResults(backendNames, func(r result) float64 { return r.opsPerSecond })
	ebb := row.results[stores.Ebb].opsPerSecond
	fasterPeer := max(row.results[stores.Badger].opsPerSecond, row.results[stores.SQLite].opsPerSecond)
	bestPeer := max(fasterPeer, row.results[stores.BadgerRows].opsPerSecond)
	pebble := row.results[stores.Pebble].opsPerSecond
	return append(cells, measure.FormatRatio(ebb, fasterPeer), measure.FormatRatio(ebb, bestPeer), measure.FormatRatio(pebble, ebb))
}

func (row resultRow) formatCPU(backendNames []string) []string {
	cells := row.formatResults(backendNames, func(r result) float64 { return r.cpuMicrosPerOp })
	ebb, ok := row.results[stores.Ebb]
	if !ok {
		return append(cells, measure.NoValue, measure.NoValue)
	}
	return append(cells, fmt.Sprintf("%.1f", ebb.allocsPerOp), measure.FormatPercent(ebb.deferredFraction, 1))
}

// printGrowth compares smallRows, which were measured with c, to largeRows.
func (c config) printGrowth(out io.Writer, smallRows, largeRows []resultRow) {
	title := fmt.Sprintf("µs per operation on %s rows, maps of %s elements and batches of %d, and with ten times each.",
		measure.FormatCount(c.rowCount), measure.FormatCount(min(c.elementsPerMap, c.rowCount)), c.batchSize)
	table := measure.NewTable(title,
		slices.Concat(labelHeader, []string{"store", "small", "large", "large / small", "CPU, large / small"})...)
	for i, row := range smallRows {
		for _, backend := range stores.Backends {
			small, ok := row.results[backend.Name]
			if !ok {
				continue
			}
			large := largeRows[i].results[backend.Name]
			table.AddRow(append(row.labels(), backend.Name,
				measure.FormatNumber(1e6/small.opsPerSecond),
				measure.FormatNumber(1e6/large.opsPerSecond),
				measure.FormatRatio(small.opsPerSecond, large.opsPerSecond),
				measure.FormatRatio(large.cpuMicrosPerOp, small.cpuMicrosPerOp))...)
		}
	}
	table.Print(out)
}
