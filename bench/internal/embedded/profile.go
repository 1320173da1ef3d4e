package embedded

import (
	"errors"
	"os"
	"runtime"
	"runtime/pprof"
)

func (w *worker) startProfiles() error {
	if w.AllocProfile != "" {
		runtime.MemProfileRate = 64 << 10
	}
	if w.CPUProfile == "" {
		return nil
	}
	file, err := os.Create(w.CPUProfile) // The file stays open until the process exits.
	if err != nil {
		return err
	}
	return pprof.StartCPUProfile(file)
}

func (w *worker) stopProfiles() error {
	pprof.StopCPUProfile()
	if w.AllocProfile == "" {
		return nil
	}
	file, err := os.Create(w.AllocProfile)
	if err != nil {
		return err
	}
	runtime.GC()
	return errors.Join(pprof.Lookup("allocs").WriteTo(file, 0), file.Close())
}
