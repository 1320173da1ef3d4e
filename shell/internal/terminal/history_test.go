package terminal

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestHistoryFileIsPrivateAndBounded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	var entries []string
	for i := range 2*maxHistoryEntries + 1 {
		entries = append(entries, strconv.Itoa(i))
	}
	if err := os.WriteFile(path, []byte(strings.Join(entries, "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	h, err := LoadHistory(path)
	for i := 0; i < 2 && err == nil; i++ {
		err = h.Add("new")
	}
	if err != nil {
		t.Fatal(err)
	}
	actual := strings.Fields(readFile(t, path))
	expected := slices.Concat(entries[maxHistoryEntries+1:], []string{"new"})
	if !slices.Equal(actual, expected) {
		t.Errorf("the file has %d entries, expected the newest %d", len(actual), len(expected))
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v; expected mode 0600", info, err)
	}
}

func TestHistoryKeepsMultilineEntryOnOneLine(t *testing.T) {
	const entry = "'a\n-- b'"
	path := filepath.Join(t.TempDir(), "history")
	h, err := LoadHistory(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := h.Add(entry); err != nil {
		t.Fatal(err)
	}
	if actual, expected := readFile(t, path), "'a\uFDDA-- b'\n"; actual != expected {
		t.Errorf("the file contains %+q, expected %+q", actual, expected)
	}
	reloaded, err := LoadHistory(path)
	if err != nil || !slices.Equal(reloaded.Entries(), []string{entry}) {
		t.Errorf("loaded %+q with error %v, expected %q", reloaded.Entries(), err, entry)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
