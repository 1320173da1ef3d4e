package engine

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// readFiles returns the contents of a directory's files by name.
func readFiles(t *testing.T, directory string) map[string]string {
	entries, err := os.ReadDir(directory)
	requireNoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(directory, entry.Name()))
		requireNoError(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

func TestReadOnlyStoreChangesNoFile(t *testing.T) {
	for _, version := range []string{"v1", "v2", "v3"} {
		directory := t.TempDir()
		requireNoError(t, os.CopyFS(directory, os.DirFS(filepath.Join("..", "testdata", "format", version, "store"))))
		before := readFiles(t, directory)
		db, err := Open(directory, Options{ReadOnly: true, Clock: NewManualClock(testStart.AddDate(1, 0, 0))})
		requireNoError(t, err)
		requireNoError(t, db.Check(background))
		requireNoError(t, db.Dump(background, io.Discard, DumpOptions{}))
		requireNoError(t, db.Backup(background, t.TempDir()))
		expectErrorIs(t, db.Exec(background, "CREATE TABLE ks.added (k int PRIMARY KEY)"), ErrReadOnly)
		expectErrorIs(t, db.Exec(background, "DELETE FROM ks.scalars WHERE k = 1"), ErrReadOnly)
		expectErrorIs(t, db.RunScript(background, strings.NewReader("DELETE FROM ks.scalars WHERE k = 1")), ErrReadOnly)
		expectErrorIs(t, db.Exec(background, "COMPACT"), ErrReadOnly)
		requireNoError(t, db.Close())
		if !maps.Equal(readFiles(t, directory), before) {
			t.Errorf("a file of the %s store has changed", version)
		}
	}
}

func TestDirectoryLockHoldsWithinProcess(t *testing.T) {
	t.Chdir(t.TempDir())
	db, err := Open("data", Options{})
	requireNoError(t, err)
	absolutePath, err := filepath.Abs("data")
	requireNoError(t, err)
	readFiles(t, absolutePath)
	t.Chdir(t.TempDir())
	for _, options := range []Options{{}, {ReadOnly: true}} {
		_, err = Open(absolutePath, options)
		expectErrorIs(t, err, ErrLocked)
	}
	requireNoError(t, db.RunScript(background, strings.NewReader(testSchema+"INSERT INTO ks.t (k, c) VALUES (1, 1); COMPACT;")))
	requireNoError(t, db.Close())
	db, err = Open(absolutePath, Options{ReadOnly: true})
	requireNoError(t, err)
	expectRows(t, db, "SELECT k FROM ks.t", "1")
	requireNoError(t, db.Close())
}
