package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// reportMismatch prints a script that reproduces a mismatch. diverged reports whether
// the table's contents may now differ between the servers, or from t.writes, which would
// make further comparisons meaningless.
func (t *trial) reportMismatch(ctx context.Context, s statement, responses responsePair) (diverged bool, err error) {
	fullScan := t.gen.genFullScan()
	contents, err := t.executeOnBoth(ctx, fullScan)
	if err != nil {
		return false, err
	}
	if contents.hasMismatch() && !s.isWrite {
		s, responses = fullScan, contents
	}
	writes, responses, err := t.minimizeWrites(ctx, s, responses)
	if err != nil {
		return false, err
	}
	t.stats.printReport(t.formatScript(append(slices.Clip(writes), s), responses))
	return contents.hasMismatch() || *maxReplays > 0, nil
}

// minimizeWrites removes chunks of writes, halving the chunk size down to 1, as long as
// last still produces a mismatch. It replays the script at most -replays times.
func (t *trial) minimizeWrites(ctx context.Context, last statement, responses responsePair) ([]statement, responsePair, error) {
	writes, budget := t.writes, *maxReplays
	for chunkSize := len(writes); chunkSize > 0; chunkSize = nextChunkSize(chunkSize) {
		for start := 0; start < len(writes) && budget > 0; budget-- {
			candidate := slices.Concat(writes[:start], writes[min(start+chunkSize, len(writes)):])
			replayed, err := t.replayScript(ctx, append(candidate, last))
			switch {
			case err != nil:
				return nil, responses, err
			case replayed.hasMismatch():
				writes, responses = candidate, replayed
			default:
				start += chunkSize
			}
		}
	}
	return writes, responses, nil
}

// nextChunkSize returns half of size, rounded up, or 0 if size is 1.
func nextChunkSize(size int) int {
	if size == 1 {
		return 0
	}
	return (size + 1) / 2
}

// replayScript truncates the table, runs script, and returns the responses to its last statement.
func (t *trial) replayScript(ctx context.Context, script []statement) (responses responsePair, err error) {
	if err := t.executeDDL(ctx, "TRUNCATE "+t.gen.name); err != nil {
		return responsePair{}, err
	}
	for _, s := range script {
		if responses, err = t.executeOnBoth(ctx, s); err != nil {
			return responsePair{}, err
		}
	}
	return responses, nil
}

// formatScript returns script as input for ebb's shell. Bound values, page sizes and
// the responses are written as comments.
func (t *trial) formatScript(script []statement, responses responsePair) string {
	lines := []string{fmt.Sprintf("-- seed %d", t.seed)}
	for _, udt := range userTypes {
		if strings.Contains(t.gen.ddl[0], udt.Name) {
			lines = append(lines, formatCreateType(udt)+";")
		}
	}
	for _, text := range t.gen.ddl {
		lines = append(lines, text+";")
	}
	timeOffset := script[0].timeOffset
	for _, s := range script {
		if s.timeOffset > timeOffset {
			lines = append(lines, fmt.Sprintf("ADVANCE %ds;", s.timeOffset-timeOffset))
		}
		lines = append(lines, s.String())
		timeOffset = s.timeOffset
	}
	summary := fmt.Sprintf("-- ebb: %s\ncassandra: %s", responses.ebb, responses.cassandra)
	lines = append(lines, strings.ReplaceAll(summary, "\n", "\n-- "))
	return strings.Join(lines, "\n") + "\n"
}
