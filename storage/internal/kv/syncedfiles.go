package kv

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/record"

	"github.com/ebbdb/ebb/storage/internal/guardfs"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// verifySyncedFiles looks for corruption of a manifest or WAL that Pebble would take for a torn write.
func (d directory) verifySyncedFiles() error {
	marks, err := guardfs.ReadMarks(d.fs, d.path)
	if err != nil {
		return wrapError(err)
	}
	for _, mark := range marks {
		isValid, err := d.verifyMark(mark)
		if err != nil {
			return d.wrapReadError(err)
		}
		if !isValid {
			return rowdata.CorruptionErrorf("%s is missing, truncated or changed; restore a backup, or delete %s to continue with what is left",
				d.joinPath(mark.Name), d.joinPath(guardfs.MarksFile))
		}
	}
	return nil
}

func (d directory) verifyMark(mark guardfs.Mark) (isValid bool, err error) {
	isValid, err = mark.Matches(d.fs, d.path)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return isValid, err
	case mark.IsWAL():
		return d.isWALFlushed(mark.Name)
	}
	return true, nil // Pebble itself reports a missing manifest.
}

// isWALFlushed reports whether the manifest says that the named WAL is no longer needed.
func (d directory) isWALFlushed(name string) (bool, error) {
	var number uint64
	if _, err := fmt.Sscanf(name, "%d.log", &number); err != nil {
		return false, err
	}
	description, err := pebble.Peek(d.path, d.fs)
	if err != nil || !description.Exists {
		return false, err
	}
	manifest, err := d.fs.Open(description.ManifestFilename)
	if err != nil {
		return false, err
	}
	defer manifest.Close()
	edits := record.NewReader(manifest, 0)
	for {
		var edit []byte
		reader, err := edits.Next()
		if err == nil {
			edit, err = io.ReadAll(reader)
		}
		if errors.Is(err, io.EOF) || record.IsInvalidRecord(err) {
			return false, nil
		}
		if err != nil || decodeMinUnflushedWAL(edit) > number {
			return true, err
		}
	}
}

// decodeMinUnflushedWAL returns the number of the oldest unflushed WAL, if a manifest's
// record sets it. That field comes first, or follows the comparer's name.
func decodeMinUnflushedWAL(edit []byte) uint64 {
	const comparerTag, walTag = 1, 2
	tag, remainder := keys.ReadUvarint(edit)
	value, remainder := keys.ReadUvarint(remainder)
	switch {
	case tag == comparerTag && value <= uint64(len(remainder)):
		return decodeMinUnflushedWAL(remainder[value:])
	case tag == walTag:
		return value
	}
	return 0
}
