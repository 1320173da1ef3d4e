package main

import (
	"fmt"
	"sync"
)

// runStats counts the outcomes of all trials, and serializes their reports so that they do not interleave.
type runStats struct {
	mu                                                          sync.Mutex
	statements, rejected, withRows, cassandraErrors, mismatches int
}

func (t *runStats) recordResponses(responses responsePair) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.statements++
	switch {
	case responses.hasMismatch():
		t.mismatches++
	case responses.cassandra.isServerError():
		t.cassandraErrors++
	case responses.ebb.errorClass != "":
		t.rejected++
	case len(responses.ebb.rows) > 0:
		t.withRows++
	}
}

func (t *runStats) printReport(report string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fmt.Println(report)
}
