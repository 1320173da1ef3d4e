package main

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestErasureAfterKill(t *testing.T) {
	dir := t.TempDir()
	isStored := func(text string) bool {
		paths, err := filepath.Glob(filepath.Join(dir, "ebb-data", "*"))
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range paths {
			if strings.Contains(readFile(t, path), text) {
				return true
			}
		}
		return false
	}
	key, purgedValue, deletedValue := rand.Text(), rand.Text(), rand.Text()
	killProcess(t, startScript(t, dir, createKeyspace+fmt.Sprintf(`USE ks;
		CREATE TABLE people (k text PRIMARY KEY, v text) WITH purge_within_seconds = 10; CREATE INDEX ON people (v);
		INSERT INTO people (k, v) VALUES ('%s', '%s'); INSERT INTO people (k, v) VALUES ('a', '%s');`, key, purgedValue, deletedValue)))
	if !isStored(key) || !isStored(purgedValue) || !isStored(deletedValue) {
		t.Fatal("a sentinel is in no file, even before it is erased")
	}

	killProcess(t, startScript(t, dir, fmt.Sprintf(`PURGE FROM ks.people WHERE k = '%s'; DELETE FROM ks.people WHERE k = 'a';`, key)))
	if isStored(key) || isStored(purgedValue) {
		t.Error("a file holds the purged partition")
	}

	if actual := mustRun(t, dir, "--format", "csv", "-e", "SELECT COUNT(*) FROM ks.people"); strings.Fields(actual)[1] != "0" {
		t.Errorf("the table has rows: %q", actual)
	}
	if isStored(deletedValue) {
		t.Error("a file holds the deleted value after the store was opened and closed")
	}
}
