package storage

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ebbdb/ebb/storage/rowdata"
)

var (
	sampleDensity = flag.Int("sample-density", 1, "from 1 to 16: how many offsets and operations the tests of corruption and faults try")
	faultChild    = flag.Bool("fault-child", false, "set by TestFaults for its subprocess")
)

// fault fails file operations, given their number and the number of the first to fail.
type fault func(op errorfs.Op, n, first int64) error

var faults = map[string]fault{
	"full disk": func(op errorfs.Op, n, first int64) error {
		if n >= first && op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Kind != errorfs.OpRemove && op.Kind != errorfs.OpFileClose {
			return syscall.ENOSPC
		}
		return nil
	},
	"one error": func(op errorfs.Op, n, first int64) error {
		if n == first && op.Kind != errorfs.OpFileClose {
			return syscall.EIO
		}
		return nil
	},
	"dead disk": func(op errorfs.Op, n, first int64) error {
		if n >= first && op.Kind != errorfs.OpFileClose {
			return syscall.EIO
		}
		return nil
	},
}

// TestFaults fails the Nth file operation, for rising N. It runs in a
// subprocess, which must neither be ended nor hang.
func TestFaults(t *testing.T) {
	const completionMessage = "every fault was injected"
	if !*faultChild {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=3m", "-test.parallel=4",
			"-fault-child", fmt.Sprint("-sample-density=", *sampleDensity))
		if output, err := child.CombinedOutput(); err != nil || !bytes.Contains(output, []byte(completionMessage)) {
			t.Fatalf("the subprocess failed or ran no test: %v\n%s", err, output)
		}
		return
	}
	t.Cleanup(func() { fmt.Println(completionMessage) })
	operations := runWithFault(t, faults["one error"], -1)
	if operations < 100 {
		t.Fatalf("the run has %d file operations, expected at least 100", operations)
	}
	for name, fault := range faults {
		for first := int64(1); first < operations; first += int64(max(16 / *sampleDensity, 1)) {
			t.Run(fmt.Sprint(name, " at ", first), func(t *testing.T) {
				t.Parallel()
				runWithFault(t, fault, first)
			})
		}
	}
}

const faultBatch = 10

// runWithFault returns the number of file operations.
func runWithFault(t *testing.T, fault fault, first int64) int64 {
	f := newUnopenedFixture(t, withIndex(newPlainSchema(tenDays), colA), withLog(newPlainSchema(0), tenDays))
	var count atomic.Int64
	disk := f.opts.FS.(*vfs.MemFS)
	f.opts.FS = errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if err := fault(op, count.Add(1), first); err != nil {
			return &fs.PathError{Op: "fault", Path: op.Path, Err: err}
		}
		return nil
	}))
	batches := 0
	write := func() error {
		err := f.tryWrite(1, batches*faultBatch, (batches+1)*faultBatch, f.newRowFunc(scatteredKey, 0))
		if err == nil {
			err = f.Sync()
		}
		if err == nil {
			batches++
		}
		return err
	}
	ctx := context.Background()
	failed := false
	for i, step := range []func() error{
		f.tryOpen, write,
		func() error { return f.tryWrite(2, 0, faultBatch, f.newRowFunc(queueKey, 5)) },
		write, func() error { return f.Flush(f.t.Context()) }, write,
		func() error { f.advance(5); return f.tryCollectDue(ctx) },
		write, func() error { return f.Compact(ctx) }, write,
		func() error { return f.Backup(ctx, "/copy") },
		func() error { return f.Close() }, f.tryOpen, write,
		func() error { return f.Check(ctx, ignoreRow) },
		func() error { return f.Close() },
	} {
		// The caller continues after an error, as a server would.
		if err := step(); err != nil && (!errors.Is(err, rowdata.ErrIO) || errors.Is(err, rowdata.ErrCorruption)) {
			t.Errorf("step %d: %v", i, err)
		} else if failed = failed || err != nil; f.Store == nil || f.Table(1) == nil {
			break
		}
	}
	if f.Store != nil {
		_ = f.Close()
	}
	if first < 0 && failed {
		t.Fatal("a step failed without a fault")
	}

	for _, f.opts.FS = range []vfs.FS{disk.CrashClone(vfs.CrashCloneCfg{}), disk} {
		requireNoError(t, f.tryOpen())
		f.check()
		rows, err := f.tryScan(1)
		if requireNoError(t, err); len(rows) != batches*faultBatch && (!failed || len(rows) != (batches+1)*faultBatch) {
			t.Errorf("%d rows are left of %d acknowledged batches", len(rows), batches)
		}
		f.advance(5)
		if _, last, err := f.Table(2).CatchUpLog(ctx); err != nil || last != faultBatch && (!failed || last != 0) {
			t.Errorf("the log has %d records, %v", last, err)
		}
		requireNoError(t, f.Close())
	}
	return count.Load()
}
