package engine

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// Each Go snippet of the manual must occur in example_test.go, which go test runs. A line of "..." marks omitted code.
func TestManualSnippetsMatchExamples(t *testing.T) {
	manual, err := os.ReadFile("../docs/embedding.md")
	requireNoError(t, err)
	examples, err := os.ReadFile("example_test.go")
	requireNoError(t, err)
	normalizeWhitespace := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	snippets := regexp.MustCompile("(?s)```go(.*?)```").FindAllStringSubmatch(string(manual), -1)
	if len(snippets) == 0 {
		t.Fatal("the manual has no snippets")
	}
	for _, snippet := range snippets {
		for part := range strings.SplitSeq(normalizeWhitespace(snippet[1]), " ... ") {
			if !strings.Contains(normalizeWhitespace(string(examples)), part) {
				t.Errorf("no example contains: %s", part)
			}
		}
	}
}
