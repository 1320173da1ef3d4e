package embedded

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

// workerEnv is the environment variable that passes a [job] to a worker process, as JSON.
const workerEnv = "EBB_BENCH_WORKER"

// job assigns one workload and one backend to a worker process. The worker writes a zero
// [cost] to stdout when it is ready, and then a cost for each [trialRequest] on stdin.
type job struct {
	Backend, Workload, Dir string
	Dataset                stores.Dataset
	Settings               stores.Settings
	CallerCounts           []int
	BatchSize              int
	MaxWarmUp              time.Duration
	// CPUProfile and AllocProfile are output paths. An empty path disables the profile.
	CPUProfile, AllocProfile string
}

// trialRequest starts a timed run. The zero value instead tells the worker to finish its
// deferred work, close the store and exit.
type trialRequest struct {
	CallerCount int
	Duration    time.Duration
}

// RunIfWorker runs the job and exits, if this process was started as a worker.
func RunIfWorker() {
	text, ok := os.LookupEnv(workerEnv)
	if !ok {
		return
	}
	runtime.MemProfileRate = 0
	var w worker
	err := json.Unmarshal([]byte(text), &w.job)
	if err == nil {
		err = w.serve(json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s, %s: %v\n", w.Backend, w.Workload, err)
		os.Exit(1)
	}
	os.Exit(0)
}

type worker struct {
	job
	workload workload
	store    stores.Store
	// callersByCount holds a separate set of callers for each of CallerCounts.
	callersByCount map[int][]*caller
}

// serve opens the store, and responds to requests until it receives the zero request.
func (w *worker) serve(requests *json.Decoder, responses *json.Encoder) error {
	if err := w.openStore(); err != nil {
		return err
	}
	if err := w.startProfiles(); err != nil {
		return err
	}
	if err := responses.Encode(cost{}); err != nil {
		return err
	}
	for {
		var request trialRequest
		if err := requests.Decode(&request); err != nil {
			return err
		}
		if request.CallerCount == 0 {
			break
		}
		trialCost, err := w.runTrial(request)
		if err != nil {
			return err
		}
		if err := responses.Encode(trialCost); err != nil {
			return err
		}
	}
	deferredCost, err := w.finishDeferredWork()
	if err = errors.Join(err, w.stopProfiles()); err != nil {
		return err
	}
	return responses.Encode(deferredCost)
}

// openStore opens the store, creates the callers and warms the store's cache.
func (w *worker) openStore() (err error) {
	workloadIndex := slices.IndexFunc(workloads, func(candidate workload) bool { return candidate.name == w.Workload })
	w.workload = workloads[workloadIndex]
	backendIndex := slices.IndexFunc(stores.Backends, func(candidate stores.Backend) bool { return candidate.Name == w.Backend })
	backend := stores.Backends[backendIndex]
	if w.store, err = backend.Open(w.Dir, w.Dataset, w.Settings); err != nil {
		return err
	}
	s := &sharedState{dataset: w.Dataset, batchSize: w.BatchSize}
	if w.Dataset.Table == stores.CountersTable {
		s.increments = make([]atomic.Int32, w.Dataset.Size)
	}
	w.callersByCount = map[int][]*caller{}
	for _, n := range w.CallerCounts {
		clients, err := w.store.NewClients(n)
		if err != nil {
			return err
		}
		for i, client := range clients {
			w.callersByCount[n] = append(w.callersByCount[n], newCaller(s, client, uint64(n<<16+i)))
		}
	}
	first := w.callersByCount[w.CallerCounts[0]][0]
	stop := new(atomic.Bool)
	first.stop = stop
	defer time.AfterFunc(w.MaxWarmUp, func() { stop.Store(true) }).Stop()
	return first.warmCache(w.Backend == stores.Ebb && w.workload.pointReads)
}

func (w *worker) runTrial(request trialRequest) (c cost, err error) {
	var steps []measure.Step
	for _, caller := range w.callersByCount[request.CallerCount] {
		steps = append(steps, func(stop *atomic.Bool) (int, error) {
			caller.stop = stop
			return w.workload.step(caller)
		})
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := measure.ReadSelfCPUTime()
	c.Ops, c.Elapsed, err = measure.RunSteps(request.Duration, steps)
	c.CPU = measure.ReadSelfCPUTime() - start
	runtime.ReadMemStats(&after)
	c.Allocs = int64(after.Mallocs - before.Mallocs)
	return c, err
}

// finishDeferredWork waits for flushes and compactions, verifies the recent writes and
// closes the store. It returns the cost of the background work and of closing.
func (w *worker) finishDeferredWork() (cost, error) {
	if !w.workload.hasWrites() {
		return cost{}, w.store.Close()
	}
	total := waitUntilIdle()
	for _, callers := range w.callersByCount {
		for _, caller := range callers {
			for _, cell := range caller.recentWrites[:min(caller.writeCount, recentWriteCount)] {
				if err := w.workload.verify(caller, cell); err != nil {
					return total, err
				}
			}
		}
	}
	closeCost, err := measureCost(w.store.Close)
	total.add(closeCost)
	return total, err
}

// waitUntilIdle blocks until this process has used at most 10% of a core for several
// consecutive intervals. It returns the cost of the intervals in which it used more.
func waitUntilIdle() cost {
	// Badger checks for compactions every 50 ms, so the idle period must be longer than that.
	const (
		interval              = 10 * time.Millisecond
		requiredIdleIntervals = 6
	)
	var total cost
	idleIntervals := 0
	for idleIntervals < requiredIdleIntervals {
		intervalCost, _ := measureCost(func() error {
			time.Sleep(interval)
			return nil
		})
		if intervalCost.CPU > intervalCost.Elapsed/10 {
			total.add(intervalCost)
			idleIntervals = 0
		} else {
			idleIntervals++
		}
	}
	return total
}
