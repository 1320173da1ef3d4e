package storage

import (
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ebbdb/ebb/storage/rowdata"
)

func TestBackupUnderWrites(t *testing.T) {
	const rows = 50
	f := newFixture(t, withIndex(newPlainSchema(0), colA), newPlainSchema(0))
	f.writeRows(2, 4000, f.newRowFunc(scatteredKey, 0))
	// Each commit gives every row the same new value.
	var version atomic.Uint64
	commit := func() error {
		value := binary.BigEndian.AppendUint64(nil, version.Load()+1)
		defer version.Add(1)
		return f.tryWrite(1, 0, rows, func(i int) (rowdata.Key, []rowdata.Cell) {
			return scatteredKey(i), []rowdata.Cell{{Column: colA, Value: value}}
		})
	}
	requireNoError(t, commit())
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		for ctx.Err() == nil {
			if err := commit(); err != nil {
				t.Error(err)
				return
			}
		}
	})
	before := version.Load()
	err := f.Backup(t.Context(), "/backups/one")
	stop()
	writer.Wait()
	requireNoError(t, err)

	f.simulateCrash()
	f.path, f.opts.MustExist = "/backups/one", true
	requireNoError(t, f.tryOpen())
	var versions []uint64
	requireNoError(t, f.Check(t.Context(), func(table uint32, row *rowdata.Row) error {
		if table == 1 {
			versions = append(versions, binary.BigEndian.Uint64(row.Cells[0].Value))
		}
		return nil
	}))
	if len(versions) != rows || slices.Min(versions) != slices.Max(versions) || versions[0] < before {
		t.Fatalf("the copy holds the versions %v, expected one from %d on", versions, before)
	}
	f.expectRowCount(2, 4000)
}

func TestBackupFailsCleanly(t *testing.T) {
	f := newFixture(t, newPlainSchema(0))
	f.writeRows(1, 10, f.newRowFunc(scatteredKey, 0))
	if err := f.Backup(t.Context(), f.path); err == nil {
		t.Fatal("a backup went into a directory that is not empty")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	expectError(t, "Backup", f.Backup(ctx, "/copy"), context.Canceled)
	requireNoError(t, f.Backup(t.Context(), "/copy"))
	f.expectRowCount(1, 10)
}

func TestBackupOfAStoreInMemory(t *testing.T) {
	f := newUnopenedFixture(t, newPlainSchema(0))
	f.opts.InMemory, f.opts.FS = true, nil
	requireNoError(t, f.tryOpen())
	f.writeRows(1, 10, f.newRowFunc(scatteredKey, 0))
	f.path = t.TempDir()
	requireNoError(t, f.Backup(t.Context(), f.path))
	f.opts.InMemory = false
	f.reopen()
	f.expectRowCount(1, 10)
	requireNoError(t, f.Close())
}

func TestBackupRejectsTargetInsideStore(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	s, err := Open("data", Options{})
	requireNoError(t, err)
	defer s.Close()
	targets := []string{"data/copy", filepath.Join(root, "data", "a", "b"), "other/../data/copy"}
	if os.Symlink("data", "link") == nil {
		targets = append(targets, "link/copy")
	}
	for _, target := range targets {
		if err := s.Backup(t.Context(), target); err == nil || !strings.Contains(err.Error(), "inside the store's directory") {
			t.Errorf("a backup to %s gave %v, expected a rejection", target, err)
		}
	}
	requireNoError(t, s.Backup(t.Context(), "data-copy"))
}
