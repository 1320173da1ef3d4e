// Package docs holds the manual, and the tests that check it against the code.
package docs

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/shell"
)

// page is a page of the manual, with the submatches of a pattern in its text.
type page struct {
	path    string
	matches [][]string
}

// findPages returns the pages that match pattern, and fails the test if there are none.
func findPages(t *testing.T, pattern *regexp.Regexp) []page {
	t.Helper()
	paths, err := filepath.Glob("*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	var pages []page
	for _, path := range append(paths, "../README.md", "../bench/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		matches := pattern.FindAllStringSubmatch(string(text), -1)
		if matches != nil {
			pages = append(pages, page{path, matches})
		}
	}
	if len(pages) == 0 {
		t.Fatalf("no page matches %q", pattern)
	}
	return pages
}

// examplePattern matches a cql block, and the optional text block after it that holds the expected output.
var examplePattern = regexp.MustCompile("(?s)```cql\n(.*?)```\\s*(?:```text\n(.*?)```)?")

func TestExamples(t *testing.T) {
	hasExpectedOutput := false
	for _, page := range findPages(t, examplePattern) {
		for _, match := range page.matches {
			hasExpectedOutput = hasExpectedOutput || match[2] != ""
		}
		t.Run(page.path, func(t *testing.T) { runExamples(t, page) })
	}
	if !hasExpectedOutput {
		t.Error("no example has an expected output")
	}
}

// runExamples runs a page's examples in order on one store, and compares their output with the page's.
func runExamples(t *testing.T, page page) {
	clock := engine.NewManualClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	db, err := engine.Open("", engine.Options{InMemory: true, Clock: clock})
	if err != nil {
		t.Fatal(err)
	}
	store := conn.NewEmbedded(db, "memory")
	defer store.Close()
	var output bytes.Buffer
	sh := shell.New(store, shell.Options{Stdout: &output, Stderr: &output})
	for _, match := range page.matches {
		cql, expected := match[1], match[2]
		output.Reset()
		if err := sh.RunText(t.Context(), page.path, cql); err != nil {
			t.Fatalf("%s\n%s%v", cql, &output, err)
		}
		diff := cmp.Diff(strings.Trim(expected, "\n"), strings.Trim(output.String(), "\n"))
		if expected != "" && diff != "" {
			t.Errorf("%s\noutput (-expected +got):\n%s", cql, diff)
		}
	}
}

var relativeLinkPattern = regexp.MustCompile(`\]\(([\w./-]*[./][\w-]*)(#[\w-]+)?\)`)

func TestLinks(t *testing.T) {
	for _, page := range findPages(t, relativeLinkPattern) {
		t.Run(page.path, func(t *testing.T) {
			for _, match := range page.matches {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page.path), match[1])); err != nil {
					t.Error(err)
				}
			}
		})
	}
}
