package index

import (
	"bytes"
	"cmp"
	"hash/maphash"

	"github.com/ebbdb/ebb/storage/internal/derived"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// verifier compares the expected entries with the stored ones by their count and the sum of their hashes.
type verifier struct {
	index    *Index
	snapshot kv.Iterator
	seed     maphash.Seed
	scratch  derived.Writer
	// The stored entries are subtracted from these.
	entryCount int64
	hashSum    uint64
}

// NewVerifier implements [derived.Data].
func (x *Index) NewVerifier(snapshot kv.Iterator) derived.Verifier {
	return &verifier{index: x, snapshot: snapshot, seed: maphash.MakeSeed()}
}

func (v *verifier) AddRow(row *record.StoredRow) {
	v.index.forEachEntry(&v.scratch, row, func() {
		v.entryCount++
		v.hashSum += maphash.Bytes(v.seed, v.scratch.Key)
	})
}

func (v *verifier) CheckEntry(key, value []byte) error {
	v.entryCount--
	v.hashSum -= maphash.Bytes(v.seed, key)
	row, coveredRecord, err := keys.DecodeIndexEntry(key, value)
	if len(coveredRecord) == 0 {
		return err
	}
	rowKey := append(keys.AppendPrefix(nil, v.index.tableID, keys.RowSpace), row...)
	if !v.snapshot.SeekGE(rowKey) || !bytes.Equal(v.snapshot.Key(), rowKey) {
		return cmp.Or(v.snapshot.Err(), v.newMismatchError())
	}
	rowRecord, err := v.snapshot.Value()
	if err == nil && !bytes.Equal(rowRecord, coveredRecord) {
		return v.newMismatchError()
	}
	return err
}

func (v *verifier) Finish() error {
	if v.entryCount != 0 || v.hashSum != 0 {
		return v.newMismatchError()
	}
	return nil
}

func (v *verifier) newMismatchError() error {
	return rowdata.CorruptionErrorf("index %d does not match its rows; drop it and create it again", v.index.ID)
}
