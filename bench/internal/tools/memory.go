package tools

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

func (b *suite) measureMemory(ctx context.Context) (*measure.Table, error) {
	small, large := b.rowCount, 10*b.rowCount
	table := measure.NewTable(fmt.Sprintf("ebb's peak resident MB with a cache of %d MiB.", b.cacheMiB),
		"job", measure.FormatCount(small)+" rows", measure.FormatCount(large)+" rows", "large / small", "large - cache")
	s := newEbbShell(ctx, string(b.binary), filepath.Join(b.dir, "memory"))
	jobNames := []string{"script of INSERTs", "COPY FROM", "SELECT of every row"}
	peaks := make([][]int64, len(jobNames))
	for _, rows := range []int{small, large} {
		script, err := b.ensureInputFile(s, scriptLoad, rows)
		if err != nil {
			return nil, err
		}
		csv, err := b.ensureInputFile(s, csvLoad, rows)
		if err != nil {
			return nil, err
		}
		jobs := []struct {
			statements, expectedLine string
			needsEmptyTable          bool
		}{
			{"SOURCE " + quoteString(script) + ";" + countRowsQuery, strconv.Itoa(rows), true},
			{formatCopyFrom(csv) + countRowsQuery, strconv.Itoa(rows), true},
			{"SELECT * FROM clicks;", fmt.Sprintf("(%d rows)", rows), false},
		}
		for i, job := range jobs {
			if job.needsEmptyTable {
				if err := s.resetTable(); err != nil {
					return nil, err
				}
			}
			peak, err := b.measurePeakMemory(s, job.statements, job.expectedLine)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", jobNames[i], err)
			}
			peaks[i] = append(peaks[i], peak)
		}
	}
	for i, peak := range peaks {
		table.AddRow(jobNames[i], measure.FormatMegabytes(peak[0]), measure.FormatMegabytes(peak[1]),
			measure.FormatRatio(float64(peak[1]), float64(peak[0])), measure.FormatMegabytes(peak[1]-int64(b.cacheMiB)<<20))
	}
	return table, nil
}

// measurePeakMemory pipes statements to the ebb shell, which must print expectedLine, and returns
// its peak resident set size. It reads /proc while the shell is still running, because the
// rusage of an exited child includes the peak of its parent.
func (b *suite) measurePeakMemory(s ebbShell, statements, expectedLine string) (peak int64, err error) {
	cmd := measure.NewCommand(s.ctx, string(b.binary), "--data", s.dir, "-k", s.keyspace, "--cache-size", fmt.Sprint(b.cacheMiB, "MB"))
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return 0, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	defer func() {
		closeErr := stdin.Close()
		_, drainErr := io.Copy(io.Discard, stdout)
		err = errors.Join(err, closeErr, drainErr, cmd.Wait())
	}()
	if _, err := fmt.Fprintln(stdin, statements+" SELECT key AS finished FROM system.local;"); err != nil {
		return 0, err
	}
	found := false
	lines := bufio.NewScanner(stdout)
	for lines.Scan() {
		line := strings.TrimSpace(lines.Text())
		if line == expectedLine {
			found = true
		}
		if line == "finished" {
			break
		}
	}
	if !found {
		return 0, fmt.Errorf("ebb did not print the expected line %q", expectedLine)
	}
	usage, err := measure.ReadProcessUsage(cmd.Process.Pid)
	return usage.PeakResidentBytes, err
}
