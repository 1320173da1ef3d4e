package tools

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

// loadMethod is an input file format and the shell command that loads it.
type loadMethod struct {
	name   string
	format func(shell) string
	load   func(shell, string) error
}

var (
	scriptLoad = loadMethod{"script", shell.insertFormat, shell.runScript}
	csvLoad    = loadMethod{"csv", func(shell) string { return csvRowFormat }, shell.importCSV}
)

// ensureInputFile returns the path of an input file with rowCount rows, and writes the file if it does not exist.
func (b *suite) ensureInputFile(s shell, m loadMethod, rowCount int) (string, error) {
	path := filepath.Join(b.dir, fmt.Sprintf("%s-%d.%s", s.name(), rowCount, m.name))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, writeRows(path, m.format(s), rowCount)
}

// timeLoad times one process that loads an empty table, and then verifies the table.
func (b *suite) timeLoad(s shell, m loadMethod) (time.Duration, error) {
	b.loaded[s.name()] = false
	path, err := b.ensureInputFile(s, m, b.rowCount)
	if err != nil {
		return 0, err
	}
	if err := s.resetTable(); err != nil {
		return 0, err
	}
	start := time.Now()
	if err := m.load(s, path); err != nil {
		return 0, err
	}
	elapsed := time.Since(start)
	err = checkTable(s, b.rowCount)
	b.loaded[s.name()] = err == nil
	return elapsed, err
}

// ensureLoaded loads the table of each shell, unless an earlier experiment has loaded it.
func (b *suite) ensureLoaded(shells ...shell) error {
	for _, s := range shells {
		if b.loaded[s.name()] {
			continue
		}
		if _, err := b.timeLoad(s, csvLoad); err != nil {
			return err
		}
	}
	return nil
}

func (b *suite) compareLoads(title string, shells []shell, m loadMethod) (*measure.Table, error) {
	times, err := runInterleavedTrials(shells, b.trialCount, func(s shell, _ int) (time.Duration, error) { return b.timeLoad(s, m) })
	if err != nil {
		return nil, err
	}
	table := measure.NewTable(fmt.Sprintf("%s of %s rows: medians of %d trials.", title, measure.FormatCount(b.rowCount), b.trialCount),
		"store", "rows/s", "ebb / this")
	for i, elapsed := range times {
		table.AddRow(shells[i].name(), measure.FormatNumber(float64(b.rowCount)/elapsed.Seconds()), measure.FormatRatio(elapsed.Seconds(), times[0].Seconds()))
	}
	return table, nil
}

func (b *suite) measureScript(context.Context) (*measure.Table, error) {
	return b.compareLoads("A script of literal INSERTs", b.localShells, scriptLoad)
}

func (b *suite) measureCopy(context.Context) (*measure.Table, error) {
	return b.compareLoads("A CSV file", b.allShells, csvLoad)
}
