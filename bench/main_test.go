package main

import (
	"os"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/bench/internal/embedded"
)

func TestMain(m *testing.M) {
	embedded.RunIfWorker()
	os.Exit(m.Run())
}

// The workloads verify every store's results, so a minimal run tests all the stores.
func TestEmbedded(t *testing.T) {
	var out strings.Builder
	args := strings.Fields("-rows 200 -elements 10 -time 1ms -repeats 1 -callers 4 -sync off -keep " + t.TempDir())
	if err := embedded.Run(t.Context(), args, &out); err != nil {
		t.Fatal(err)
	}
	for _, workload := range []string{"insert", "read-uncached", "counter", "index", "mixed-95"} {
		_, rest, _ := strings.Cut(out.String(), "\n| "+workload+" ")
		line, _, _ := strings.Cut(rest, "\n")
		if ratioCount := strings.Count(line, "x |"); ratioCount != 3 {
			t.Errorf("workload %s has %d ratios, expected 3, in:\n%s", workload, ratioCount, &out)
		}
	}
}
