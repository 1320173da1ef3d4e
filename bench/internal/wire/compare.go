package wire

import (
	"context"
	"fmt"
	"io"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

// summary aggregates a server's trials. Times are in microseconds, and CPU times are per operation.
type summary struct{ opsPerSecond, p99, serverCPU, clientCPU float64 }

func summarizeTrials(trials []trialResult) (result summary) {
	var rates, p99s []float64
	var ops float64
	for _, t := range trials {
		rates = append(rates, float64(t.ops)/t.elapsed.Seconds())
		p99s = append(p99s, float64(t.p99.Microseconds()))
		ops += float64(t.ops)
		result.serverCPU += float64(t.serverCPU.Microseconds())
		result.clientCPU += float64(t.clientCPU.Microseconds())
	}
	return summary{measure.Median(rates), measure.Median(p99s), result.serverCPU / ops, result.clientCPU / ops}
}

func (c config) compareServers(ctx context.Context, servers []*server, out io.Writer) error {
	resultTable := measure.NewTable(fmt.Sprintf("gocql with %d callers: medians of %d trials of %v.", c.callerCount, c.trialCount, c.trialDuration),
		"workload", "server", "operations/s", "p99, ms", "server CPU, µs/op", "client CPU, µs/op")
	ratioTable := measure.NewTable("Ratios of ebb to Cassandra.", "workload", "throughput", "p99", "server CPU")
	if len(servers) > 1 {
		defer ratioTable.Print(out)
	}
	defer resultTable.Print(out)
	for _, w := range workloads {
		if !c.workloads.Contains(w.name) {
			continue
		}
		measure.LogProgress("%s", w.name)
		results, err := c.runInterleavedTrials(ctx, servers, w)
		if err != nil {
			return err
		}
		for i, result := range results {
			serverCPU := measure.NoValue
			if servers[i].pid != 0 {
				serverCPU = measure.FormatNumber(result.serverCPU)
			}
			resultTable.AddRow(w.name, servers[i].name, measure.FormatNumber(result.opsPerSecond),
				measure.FormatNumber(result.p99/1000), serverCPU, measure.FormatNumber(result.clientCPU))
		}
		ebb, peer := results[0], results[len(results)-1]
		ratioTable.AddRow(w.name, measure.FormatRatio(ebb.opsPerSecond, peer.opsPerSecond),
			measure.FormatRatio(ebb.p99, peer.p99), measure.FormatRatio(ebb.serverCPU, peer.serverCPU))
	}
	return nil
}

// runInterleavedTrials warms up each server, runs their trials in rotating order, and returns a summary for each.
func (c config) runInterleavedTrials(ctx context.Context, servers []*server, w workload) (results []summary, err error) {
	for _, s := range servers {
		warmUp := c.warmUpDuration
		if s.name == stores.Ebb {
			warmUp /= 10
		}
		if _, err := s.runTrial(ctx, w, warmUp); err != nil {
			return nil, err
		}
	}
	trials := map[*server][]trialResult{}
	for round := range c.trialCount {
		for _, s := range measure.Rotate(servers, round) {
			t, err := s.runTrial(ctx, w, c.trialDuration)
			if err != nil {
				return nil, err
			}
			trials[s] = append(trials[s], t)
		}
	}
	for _, s := range servers {
		results = append(results, summarizeTrials(trials[s]))
	}
	return results, nil
}
