package storage

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/ebbdb/ebb/storage/rowdata"
)

func TestOpenRejectsLockedStore(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "store")
	s, err := Open(dir, Options{})
	requireNoError(t, err)
	_, err = Open(dir, Options{})
	expectError(t, "second Open", err, rowdata.ErrLocked)
	requireNoError(t, s.Close())
	s, err = Open(dir, Options{MustExist: true})
	requireNoError(t, err)
	requireNoError(t, s.Close())
}

func TestMustExistCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	_, err := Open(dir, Options{MustExist: true})
	expectError(t, "Open", err, rowdata.ErrNoStore)
	_, err = os.Stat(dir)
	expectError(t, "Stat", err, os.ErrNotExist)
}

func TestOpenLeavesOtherDirectoriesUntouched(t *testing.T) {
	for expected, directories := range map[string][]map[string][]byte{
		"is not an ebb store": {
			{"notes.txt": []byte("mine")},
			{"FORMAT": []byte("someone else's")},
			{"LOCK": {}, "000001.log": []byte("another database")},
		},
		"has format version 4": {{"FORMAT": []byte("ebb format 4\n"), "000001.log": []byte("new")}},
	} {
		for _, files := range directories {
			f := newUnopenedFixture(t)
			f.setFiles(files)
			if err := f.tryOpen(); err == nil || !strings.Contains(err.Error(), expected) {
				t.Errorf("%q: got error %v, expected one that says %q", files, err, expected)
			}
			if after := f.files(); !reflect.DeepEqual(after, files) {
				t.Errorf("%q became %q", files, after)
			}
		}
	}
}

func TestOpenUpgradesAnOlderFormat(t *testing.T) {
	f := newFixture(t, newPlainSchema(0))
	f.writeRows(1, 3, f.newRowFunc(queueKey, 0))
	requireNoError(t, f.Close())
	files := f.files()
	const formatFile, tempFormatFile = "FORMAT", "FORMAT.new"
	// The temporary file is what a crash in an earlier attempt would have left.
	files[formatFile], files[tempFormatFile] = []byte("ebb format 1\n"), []byte("ebb for")
	f.setFiles(files)
	requireNoError(t, f.tryOpen())
	f.expectRowCount(1, 3)
	if files = f.files(); string(files[formatFile]) != "ebb format 3\n" || files[tempFormatFile] != nil {
		t.Fatalf("the format is %q, and its temporary file %q", files[formatFile], files[tempFormatFile])
	}
}

func TestUseAfterClose(t *testing.T) {
	f := newFixture(t, withLog(withIndex(newPlainSchema(0), colA), 60))
	f.writeRows(1, 3, f.newRowFunc(queueKey, 0))
	table, ctx := f.Table(1), t.Context()
	cursor, err := f.newCursor(f.now())
	requireNoError(t, err)
	defer cursor.Close()
	cursor.Seek(table, rowdata.Span{}, false, nil)
	changed := table.SubscribeToLog()
	requireNoError(t, f.Close())
	<-changed
	second := func(_ any, err error) error { return err }
	_, _, catchUp := table.CatchUpLog(ctx)
	for name, err := range map[string]error{
		"Alter":      f.UpdateSchema(f.t.Context(), SchemaUpdate{Drop: []uint32{1}}),
		"Backup":     f.Backup(ctx, "/copy"),
		"Begin":      second(f.beginRow(1, queueKey(0))),
		"BeginAll":   second(f.beginAllTables()),
		"BuildIndex": table.BuildIndex(ctx, colA),
		"Catalog":    second(f.ReadCatalog()),
		"CatchUpLog": catchUp,
		"Check":      f.Check(ctx, ignoreRow),
		"Close":      f.Close(),
		"Compact":    f.Compact(ctx),
		"Cursor":     second(f.newCursor(0)),
		"Flush":      f.Flush(f.t.Context()),
		"Fork":       second(cursor.Fork()),
		"Get":        second(table.Get(context.Background(), queueKey(0), 0, nil, new(rowdata.Row))),
		"Next":       second(cursor.Next()),
		"ReadLog":    second(table.ReadLog(1, 2, false, 1)),
		"ResetClock": f.ResetClock(ctx),
		"Stats":      second(table.Stats()),
		"Truncate":   table.Truncate(context.Background()),
	} {
		expectError(t, name, err, rowdata.ErrClosed)
	}
}

func TestCloseDuringCalls(t *testing.T) {
	f := newFixture(t, newPlainSchema(0))
	var started, stopped sync.WaitGroup
	for _, call := range []func() error{
		func() error { return f.tryWrite(1, 0, 20, f.newRowFunc(scatteredKey, -1)) },
		func() error { _, err := f.tryScan(1); return err },
		func() error { return f.Compact(t.Context()) },
		func() error { return f.Check(t.Context(), ignoreRow) },
	} {
		started.Add(1)
		stopped.Go(func() {
			err := call()
			for started.Done(); err == nil; {
				err = call()
			}
			if !strings.Contains(err.Error(), rowdata.ErrClosed.Error()) {
				t.Error(err)
			}
		})
	}
	started.Wait()
	requireNoError(t, f.Close())
	stopped.Wait()
}

func TestDroppedTable(t *testing.T) {
	f := newFixture(t, newPlainSchema(0), newPlainSchema(0))
	f.writeRows(1, 3, f.newRowFunc(queueKey, 0))
	f.writeRows(2, 3, f.newRowFunc(queueKey, 0))
	table := f.Table(1)
	requireNoError(t, f.UpdateSchema(f.t.Context(), SchemaUpdate{Drop: []uint32{1}, Put: map[string][]byte{"a": []byte("b")}}))
	_, err := table.Get(context.Background(), queueKey(0), f.now(), nil, new(rowdata.Row))
	expectError(t, "Get", err, rowdata.ErrTableDropped)
	expectError(t, "Truncate", table.Truncate(context.Background()), rowdata.ErrTableDropped)
	f.reopen()
	f.expectRowCount(1, 0)
	f.expectRowCount(2, 3)
	if entries, err := f.ReadCatalog(); err != nil || string(entries["a"]) != "b" {
		t.Fatalf("the catalog is %q, %v", entries, err)
	}
}

func TestReadOnlyAndFailedOpenChangeNoFile(t *testing.T) {
	f := newFixture(t, withLog(withIndex(newPlainSchema(0), colA), 60))
	f.writeRows(1, 10, f.newRowFunc(scatteredKey, 0))
	f.writeRows(1, 10, f.newRowFunc(queueKey, 5))
	requireNoError(t, f.Sync())
	// An older format with a WAL to replay and cells to collect gives Open the most to do.
	files := f.files()
	requireNoError(t, f.Close())
	files["FORMAT"] = []byte("ebb format 2\n")
	f.setFiles(files)
	expectUnchanged := func(description string) {
		t.Helper()
		if !maps.EqualFunc(f.files(), files, bytes.Equal) {
			t.Fatalf("%s changed the directory", description)
		}
	}

	f.advance(-3600)
	expectError(t, "Open", f.tryOpen(), rowdata.ErrClockBehind)
	expectUnchanged("an Open under a wrong clock")
	f.advance(3605)
	_, err := Open(f.path, Options{FS: f.opts.FS, Clock: f.opts.Clock, Load: func(*Store) error { return errStopped }})
	expectError(t, "Open", err, errStopped)
	expectUnchanged("an Open whose catalog failed to load")

	f.opts.ReadOnly = true
	requireNoError(t, f.tryOpen())
	f.expectRowCount(1, 10)
	f.expectLogRange(1, 1, 0)
	f.check()
	requireNoError(t, f.Backup(t.Context(), "/copy"))
	for name, err := range map[string]error{
		"write":        f.tryWrite(1, 0, 1, f.newRowFunc(queueKey, 0)),
		"Compact":      f.Compact(t.Context()),
		"Truncate":     f.Table(1).Truncate(t.Context()),
		"UpdateSchema": f.UpdateSchema(t.Context(), SchemaUpdate{Drop: []uint32{1}}),
	} {
		expectError(t, name, err, rowdata.ErrReadOnly)
	}
	requireNoError(t, f.Close())
	expectUnchanged("a read-only Open")
}

func TestFailedOpenCreatesNoStore(t *testing.T) {
	root := t.TempDir()
	_, err := Open(filepath.Join(root, "new", "store"), Options{Load: func(*Store) error { return errStopped }})
	expectError(t, "Open", err, errStopped)
	if entries, err := os.ReadDir(root); err != nil || len(entries) > 0 {
		t.Fatalf("the failed Open left %v, %v", entries, err)
	}
}

func TestLockHoldsForEverySpellingOfThePath(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	s, err := Open("data", Options{})
	requireNoError(t, err)
	// Closing a descriptor of the lock file would release a lock that belongs to the process.
	requireNoError(t, os.CopyFS("copy", os.DirFS("data")))
	paths := []string{"data", "./data/", filepath.Join(root, "data")}
	if os.Symlink("data", "link") == nil {
		paths = append(paths, "link")
	}
	for _, path := range paths {
		for _, isReadOnly := range []bool{false, true} {
			_, err = Open(path, Options{ReadOnly: isReadOnly})
			expectError(t, path, err, rowdata.ErrLocked)
		}
	}
	requireNoError(t, s.Close())

	for range 2 {
		reader, err := Open("data", Options{ReadOnly: true})
		requireNoError(t, err)
		defer reader.Close()
	}
	_, err = Open("data", Options{})
	expectError(t, "a writer beside readers", err, rowdata.ErrLocked)
}

func TestRelativePathSurvivesChangeOfDirectory(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	f := newUnopenedFixture(t, newPlainSchema(0))
	f.path, f.opts.FS = "data", nil
	requireNoError(t, f.tryOpen())
	t.Chdir(t.TempDir())
	f.writeRows(1, 10, f.newRowFunc(scatteredKey, 0))
	requireNoError(t, f.Compact(t.Context()))
	f.path = filepath.Join(root, "data")
	f.reopen()
	f.expectRowCount(1, 10)
	requireNoError(t, f.Close())
}

func TestHandlesFailAfterTheirEnd(t *testing.T) {
	f := newFixture(t, newPlainSchema(0))
	endedTxn, err := f.beginRow(1, queueKey(0))
	requireNoError(t, err)
	endedTxn.Abort()
	closedCursor, err := f.newCursor(f.now())
	requireNoError(t, err)
	closedCursor.Close()

	// These take the same objects from the pools.
	tx, err := f.beginRow(1, queueKey(0))
	requireNoError(t, err)
	cursor, err := f.newCursor(f.now())
	requireNoError(t, err)
	defer cursor.Close()
	endedTxn.Write(f.Table(1), queueKey(1), nil, []rowdata.Cell{{Column: colA, Timestamp: 1}})
	endedTxn.Abort()
	closedCursor.Close()
	expectError(t, "Commit", endedTxn.Commit(t.Context()), rowdata.ErrClosed)
	_, err = closedCursor.Next()
	expectError(t, "Next", err, rowdata.ErrClosed)

	tx.Write(f.Table(1), queueKey(0), nil, []rowdata.Cell{{Column: colA, Timestamp: 1}})
	requireNoError(t, tx.Commit(t.Context()))
	f.expectRowCount(1, 1)
	_, err = cursor.Next()
	requireNoError(t, err)
}
