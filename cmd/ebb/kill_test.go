package main

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
)

// The test repeatedly kills a process that runs an unbounded script on one store. Each
// batch adds a row and records its number in another table. A number that a SELECT has
// printed counts as acknowledged.
func TestKilledProcessKeepsAcknowledgedWrites(t *testing.T) {
	dir := t.TempDir()
	mustRun(t, dir, "-e", createKeyspace+`USE ks;
		CREATE TABLE rows (n int PRIMARY KEY, parity int, code text); CREATE INDEX ON rows (parity);
		CREATE TABLE last (k int PRIMARY KEY, n int); INSERT INTO last (k, n) VALUES (0, 0);`)
	queryInt := func(query string) int {
		t.Helper()
		n, err := strconv.Atoi(strings.Fields(mustRun(t, dir, "-k", "ks", "--format", "csv", "-e", query))[1])
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	lastStored := 0
	for iteration := range 4 {
		cmd := newCommand(t, dir, "-k", "ks", "--format", "csv")
		stdin, stdout := startProcess(t, cmd)
		go writeBatches(stdin, lastStored+1)
		acknowledged := 0
		resultCount := 0
		lines := bufio.NewScanner(stdout)
		for lines.Scan() {
			n, err := strconv.Atoi(lines.Text())
			if err != nil {
				continue // a header
			}
			acknowledged = n
			resultCount++
			if resultCount == 1+3*iteration {
				if err := cmd.Process.Kill(); err != nil {
					t.Fatal(err)
				}
			}
		}
		if err := cmd.Wait(); err == nil || acknowledged <= lastStored {
			t.Fatalf("the process ended with %v after batch %d", err, acknowledged)
		}
		mustRun(t, dir, "check")
		lastStored = queryInt("SELECT n FROM last")
		rows := queryInt("SELECT COUNT(*) FROM rows")
		odd := queryInt("SELECT COUNT(*) FROM rows WHERE parity = 1")
		codes := queryInt("SELECT COUNT(code) FROM rows")
		if lastStored < acknowledged || rows != lastStored || odd != (lastStored+1)/2 || codes != 0 {
			t.Fatalf("batch %d was acknowledged and %d is the last stored, with %d rows, %d of them odd and %d with an expired code",
				acknowledged, lastStored, rows, odd, codes)
		}
	}
}

// writeBatches writes batches, numbered from first, until a write fails.
func writeBatches(script io.Writer, first int) {
	for n := first; ; n++ {
		text := fmt.Sprintf(`BEGIN BATCH
			INSERT INTO rows (n, parity) VALUES (%d, %d);
			UPDATE rows USING EXPIRY '2001-01-01' SET code = 'expired' WHERE n = %[1]d;
			UPDATE last SET n = %[1]d WHERE k = 0;
		APPLY BATCH;`, n, n%2)
		if n%20 == 0 {
			text += "SELECT n FROM last;"
		}
		if n%100 == 0 {
			text += "COMPACT;"
		}
		if _, err := fmt.Fprintln(script, text); err != nil {
			return
		}
	}
}
