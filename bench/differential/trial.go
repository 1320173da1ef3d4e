package main

import (
	"context"
	"errors"
	"fmt"
)

// trial runs the statements of one random table on both servers.
type trial struct {
	*sessionPair
	seed  uint64
	gen   *generator
	stats *runStats
	// writes holds the writes that at least one server has accepted.
	writes []statement
}

func newTrial(p *sessionPair, seed uint64, stats *runStats) *trial {
	return &trial{sessionPair: p, seed: seed, gen: newGenerator(seed), stats: stats}
}

func (t *trial) run(ctx context.Context) error {
	err := t.compareResponses(ctx)
	if errors.Is(err, errTimeout) {
		t.stats.printReport(fmt.Sprintf("-- seed %d aborted: %v", t.seed, err))
		return nil
	}
	return err
}

func (t *trial) compareResponses(ctx context.Context) error {
	for _, text := range t.gen.ddl {
		if err := t.executeDDL(ctx, text); err != nil {
			return fmt.Errorf("seed %d: %w", t.seed, err)
		}
	}
	if err := t.waitForIndexes(ctx, t.gen.table); err != nil {
		return err
	}
	reportCount := 0
	for n := 0; n < *statementsPerTable && reportCount < *maxReports; n++ {
		s := t.gen.genStatement(float64(n) / float64(*statementsPerTable))
		responses, err := t.executeOnBoth(ctx, s)
		if err != nil {
			return err
		}
		t.stats.recordResponses(responses)
		if responses.hasMismatch() {
			reportCount++
			if diverged, err := t.reportMismatch(ctx, s, responses); diverged || err != nil {
				return err
			}
		}
		accepted := responses.ebb.errorClass == "" || responses.cassandra.errorClass == ""
		if s.isWrite && accepted && !responses.cassandra.isServerError() {
			t.writes = append(t.writes, s)
		}
	}
	return nil
}
