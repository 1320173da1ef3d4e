package exec

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/write"
)

const (
	// maxBatchAge bounds how long the writes of one batch share a reading of the clock, and block other writers.
	maxBatchAge = 200 * time.Millisecond
	// writesPerClockRead is how many consecutive writes of a batch see the same now().
	writesPerClockRead = 32
	// inputFlushDelay is how long a read of a script's input may block before the script is flushed.
	inputFlushDelay = time.Millisecond
)

// Script executes statements in order on a session. Consecutive blind writes share a commit,
// and syncs are deferred until Flush. It is for one goroutine.
type Script struct {
	session           *Session
	batch             *write.BatchWriter
	hasUnsyncedWrites bool
	options           Options
	// batchStart is when the first write of batch started.
	batchStart time.Time
}

// NewScript returns a script on the session.
func (s *Session) NewScript() *Script {
	return &Script{session: s, batch: write.NewBatchWriter(s.Executor.Store)}
}

// Run executes one statement into result, which must be zero. It
// returns rows or an error only when all that came before is durable.
func (s *Script) Run(ctx context.Context, cql string, result *Result) error {
	err := s.execute(ctx, Source{Text: cql, Keyspace: s.session.Keyspace()}, RawValues{}, result)
	if err != nil || result.Columns != nil {
		err = cmp.Or(s.Flush(), err)
	}
	if err != nil {
		result.Close()
	}
	return err
}

// Load executes a prepared write. Its failure flushes nothing.
func (s *Script) Load(ctx context.Context, statement *Statement, values RawValues) error {
	var result Result
	if err := s.execute(ctx, Source{Statement: statement}, values, &result); err != nil {
		return err
	}
	return result.Discard()
}

func (s *Script) execute(ctx context.Context, source Source, values RawValues, result *Result) error {
	// Reading the clock for each write would be a tenth of its cost.
	if s.batch.Len()%writesPerClockRead == 0 {
		s.options.Time = s.session.Executor.Store.Now()
	}
	if s.batch.Len() == 0 {
		s.batchStart = s.options.Time
	}
	x, err := s.session.StartWithValues(ctx, source, &s.options, values)
	if err != nil {
		return err
	}
	x.script = s
	return Execute(x, result)
}

// addOrCommit adds x to the batch if it is a blind write, and otherwise commits the batch so that x can run.
func (s *Script) addOrCommit(x *Execution) (isAdded bool, err error) {
	if x.plan.Kind() == plan.KindWrite {
		isAdded, err = s.batch.Add(x.plan, &x.env)
		if err != nil {
			return false, err
		}
	}
	if !isAdded || s.batch.IsFull() || s.options.Time.Sub(s.batchStart) >= maxBatchAge {
		err = s.batch.Commit()
	}
	return isAdded, err
}

// Flush makes every statement so far visible and durable. It is cheap when they already are.
func (s *Script) Flush() (err error) {
	defer s.session.Executor.recoverPanic(&err)
	if err := s.batch.Commit(); err != nil || !s.hasUnsyncedWrites {
		return ClassifyError(err)
	}
	s.hasUnsyncedWrites = false
	return s.session.Executor.Sync()
}

// WrapInput returns a reader that flushes the script if a read of r blocks.
func (s *Script) WrapInput(r io.Reader) io.Reader { return flushingReader{s, r} }

type flushingReader struct {
	script *Script
	source io.Reader
}

func (r flushingReader) Read(p []byte) (int, error) {
	if !r.script.hasUnsyncedWrites {
		return r.source.Read(p)
	}
	// A reader does not say whether it will block, and a flush before every read would limit
	// a fast pipe to the speed of the disk. Only the timer uses the script meanwhile.
	flushed := make(chan error, 1)
	timer := time.AfterFunc(inputFlushDelay, func() { flushed <- r.script.Flush() })
	n, err := r.source.Read(p)
	if !timer.Stop() {
		if err := <-flushed; err != nil {
			return 0, err
		}
	}
	return n, err
}
