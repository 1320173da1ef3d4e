package measure

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// ReadSelfCPUTime returns the user and system CPU time that this process has used.
func ReadSelfCPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // Getrusage fails only on invalid arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// ReadSelfWrittenBytes returns the bytes that this process has passed to write calls.
func ReadSelfWrittenBytes() (int64, error) {
	process, err := procfs.Self()
	if err != nil {
		return 0, err
	}
	counters, err := process.IO()
	return int64(counters.WChar), err
}

// ProcessUsage is the resource usage of a running process.
type ProcessUsage struct {
	CPU time.Duration
	// ResidentBytes and PeakResidentBytes are the current and the maximum resident set size.
	ResidentBytes, PeakResidentBytes int64
}

// ReadProcessUsage reads the usage of process pid from /proc. CPU time has a resolution of 10 ms.
func ReadProcessUsage(pid int) (ProcessUsage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return ProcessUsage{}, err
	}
	stat, err := process.Stat()
	if err != nil {
		return ProcessUsage{}, err
	}
	status, err := process.NewStatus()
	if err != nil {
		return ProcessUsage{}, err
	}
	return ProcessUsage{
		CPU:               time.Duration(stat.CPUTime() * float64(time.Second)),
		ResidentBytes:     int64(status.VmRSS),
		PeakResidentBytes: int64(status.VmHWM),
	}, nil
}

// ReadDiskUsage returns the bytes allocated to the files under dir. Holes in a sparse file are not counted.
func ReadDiskUsage(dir string) (total int64, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil && !entry.IsDir() {
			info, err = entry.Info()
		}
		if errors.Is(err, fs.ErrNotExist) && path != dir {
			return nil // The store deleted the file during the walk.
		}
		if err != nil {
			return err
		}
		if info != nil {
			total += 512 * info.Sys().(*syscall.Stat_t).Blocks
		}
		return nil
	})
	return total, err
}
