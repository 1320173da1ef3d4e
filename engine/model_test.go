package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/go-cmp/cmp"

	"github.com/ebbdb/ebb/engine/internal/model"
)

// modelRun applies the same steps to a store and to its model.
type modelRun struct {
	*testDB
	model *model.Model
	rng   *rand.Rand
	// history is logged when the test fails.
	history []string
}

func newModelRun(t *testing.T, seed uint64, fs vfs.FS) *modelRun {
	t.Helper()
	r := &modelRun{model: model.New(seed, testStart), rng: rand.New(rand.NewPCG(seed, 1))}
	r.history = []string{r.model.Schema()}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the steps were:\n" + strings.Join(r.history, "\n"))
		}
	})
	options := Options{Keyspace: model.Keyspace}
	if seed%3 == 2 {
		options.CacheSize = 1 // too small to cache anything
	}
	r.testDB = newTestDB(t, fs, options, r.history[0])
	return r
}

// runScriptSteps runs the model's next steps as a script, which batches its
// writes, and returns the first step that cannot be part of a script.
func (r *modelRun) runScriptSteps() model.Step {
	r.t.Helper()
	var script strings.Builder
	step := r.model.Next()
	for step.CQL != "" && !step.IsRejected && !step.NotApplied {
		script.WriteString(step.CQL + ";\n")
		step = r.model.Next()
	}
	r.history = append(r.history, "-- script\n"+script.String()+"-- end of script")
	requireNoError(r.t, r.RunScript(background, strings.NewReader(script.String())))
	return step
}

// applyStep applies a step to the store.
func (r *modelRun) applyStep(step model.Step) {
	r.t.Helper()
	if step.CQL == "" {
		r.history = append(r.history, fmt.Sprintf("ADVANCE %v;", step.Advance))
		r.clock.Advance(step.Advance)
		return
	}
	r.history = append(r.history, step.CQL+";")
	if step.HasResult {
		requireNoError(r.t, verifyProbes(r.DB, []model.Probe{{CQL: step.CQL, Rows: step.Rows}}))
		return
	}
	err := r.Exec(background, step.CQL)
	statementError, _ := errors.AsType[*Error](err)
	isRejected := statementError != nil && statementError.Kind == Invalid
	isNotApplied := errors.Is(err, ErrNotApplied)
	isOtherError := err != nil && !isRejected && !isNotApplied
	if isRejected != step.IsRejected || isNotApplied != step.NotApplied || isOtherError {
		r.t.Fatalf("%s\ngot error %v, expected rejected: %t, not applied: %t", step.CQL, err, step.IsRejected, step.NotApplied)
	}
}

// maybeRunMaintenance flushes, compacts or reopens the store, with probability 1/period. No query result may change.
func (r *modelRun) maybeRunMaintenance(period int) {
	r.t.Helper()
	switch r.rng.IntN(3 * period) {
	case 0:
		r.history = append(r.history, "-- flush")
		requireNoError(r.t, r.executor.Store.Flush(context.Background()))
	case 1:
		r.history = append(r.history, "COMPACT;")
		r.exec("COMPACT")
	case 2:
		r.history = append(r.history, "-- reopen")
		r.reopen()
	}
}

var generatedTimestampPattern = regexp.MustCompile(`\d{16}`)

// verifyProbes returns the first difference between a store's results and those that the probes expect.
func verifyProbes(db *DB, probes []model.Probe) error {
	for _, probe := range probes {
		result, err := db.Session().Wire().Run(background, probe.CQL, nil)
		var text string
		if err == nil {
			text, err = formatRows(result)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", probe.CQL, err)
		}
		rows := strings.Split(generatedTimestampPattern.ReplaceAllString(text, model.GeneratedTimestamp), "; ")
		if probe.Sorted {
			slices.Sort(rows)
		}
		if strings.Join(rows, "\n") != strings.Join(probe.Rows, "\n") {
			return fmt.Errorf("%s (-expected +got):\n%s", probe.CQL, cmp.Diff(probe.Rows, rows))
		}
	}
	return nil
}

func TestModel(t *testing.T) {
	forEachSeed(t, 12, func(t *testing.T, seed uint64) {
		r := newModelRun(t, seed, vfs.NewMem())
		for range 400 {
			getNextStep := r.model.Next
			if r.rng.IntN(5) == 0 {
				getNextStep = r.runScriptSteps
			}
			step := getNextStep()
			r.applyStep(step)
			r.maybeRunMaintenance(12)
			// A read fills caches and updates expiry logs, so some steps are not followed by one.
			choice := r.rng.IntN(20)
			if choice == 0 {
				requireNoError(t, verifyProbes(r.DB, r.model.ProbeAll()))
			} else if choice < 12 {
				requireNoError(t, verifyProbes(r.DB, step.Probes))
			}
		}
		probes := r.model.ProbeAll()
		if len(probes) == 0 {
			t.Fatal("the model returned no probes")
		}
		requireNoError(t, verifyProbes(r.DB, probes))
	})
}
