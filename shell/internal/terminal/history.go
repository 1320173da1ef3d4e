package terminal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

const (
	// maxHistoryEntries is the number of entries that the editor recalls.
	maxHistoryEntries = 1000
	// historyFileMode lets only the owner read the file.
	historyFileMode = 0o600
)

// History is the list of statements entered at the prompt, backed by a file with one
// entry per line. Each entry is appended immediately, so several shells can share the file.
type History struct {
	path string // empty if entries are not saved
	// entries holds the entries loaded from the file, followed by those added since.
	entries []string
}

// LoadHistory reads the file at path, which it creates if necessary. An empty path
// gives an in-memory history. The result is usable even if the error is not nil.
func LoadHistory(path string) (*History, error) {
	h := new(History)
	if path == "" || path == os.DevNull {
		return h, nil
	}
	text, err := readHistoryFile(path)
	if err != nil {
		return h, err
	}
	h.path = path
	for line := range strings.Lines(text) {
		h.entries = append(h.entries, decodeControls(strings.TrimRight(line, "\r\n")))
	}
	if len(h.entries) > 2*maxHistoryEntries {
		return h, h.dropOldEntries()
	}
	return h, nil
}

// readHistoryFile returns the contents of path, and resets its mode to historyFileMode.
func readHistoryFile(path string) (string, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, historyFileMode)
	if err != nil {
		return "", err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", errors.Join(fmt.Errorf("%s is not a regular file", path), file.Close())
	}
	text, err := io.ReadAll(file)
	return string(text), errors.Join(err, file.Chmod(historyFileMode), file.Close())
}

// dropOldEntries rewrites the file with the newest maxHistoryEntries entries.
func (h *History) dropOldEntries() error {
	h.entries = h.entries[len(h.entries)-maxHistoryEntries:]
	var text []byte
	for _, entry := range h.entries {
		text = append(text, encodeControls(entry)+"\n"...)
	}
	return os.WriteFile(h.path, text, historyFileMode)
}

// Entries returns the entries, oldest first. The caller must not modify the slice.
func (h *History) Entries() []string { return h.entries }

// Add appends entry, unless it equals the last one. After a write error, later
// entries are kept in memory only.
func (h *History) Add(entry string) error {
	entryCount := len(h.entries)
	if entryCount > 0 && entry == h.entries[entryCount-1] {
		return nil
	}
	h.entries = append(h.entries[max(entryCount-maxHistoryEntries, 0):], entry)
	if h.path == "" {
		return nil
	}
	if err := h.appendToFile(entry); err != nil {
		h.path = ""
		return err
	}
	return nil
}

func (h *History) appendToFile(entry string) error {
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, historyFileMode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(encodeControls(entry) + "\n")
	return errors.Join(err, file.Close())
}
