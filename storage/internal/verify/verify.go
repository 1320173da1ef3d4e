// Package verify checks that a table's keys and records decode, and that its derived data matches its rows.
package verify

import (
	"bytes"
	"cmp"
	"context"

	"github.com/ebbdb/ebb/storage/internal/derived"
	"github.com/ebbdb/ebb/storage/internal/expiryindex"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/reader"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/internal/tombstones"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Table is the check of one table in one snapshot.
type Table struct {
	DB     *kv.DB
	ID     uint32
	Schema *table.Schema
	// Iterator and SecondIterator are on the snapshot, and are repositioned.
	Iterator, SecondIterator kv.Iterator
	// Now is the second as of which cells are live.
	Now int64
	// VisitRow gets each live row.
	VisitRow func(*rowdata.Row) error
}

// Run reads the whole table. It returns an error that wraps ErrCorruption if the check fails.
func (t *Table) Run(ctx context.Context) error {
	var verifiers []derived.Verifier
	for _, data := range t.Schema.Derived {
		verifiers = append(verifiers, data.NewVerifier(t.SecondIterator))
	}
	if err := t.checkRows(ctx, verifiers); err != nil {
		return err
	}
	if err := t.checkOtherKeys(ctx, verifiers); err != nil {
		return err
	}
	for _, verifier := range verifiers {
		if err := verifier.Finish(); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) checkRows(ctx context.Context, verifiers []derived.Verifier) error {
	iterator, liveness := reader.RowIterator{Iterator: t.Iterator}, record.Liveness{Layout: &t.Schema.Layout, Now: t.Now}
	var stored record.StoredRow
	var row rowdata.Row
	iterator.SetRange(keys.SpaceRange(t.ID, keys.RowSpace))
	iterator.First()
	for iterator.Valid() {
		if err := cmp.Or(t.DB.CheckCanceled(ctx), iterator.ReadRow(&stored)); err != nil {
			return err
		}
		if !keys.StripPrefix(stored.Key).IsRow() {
			return rowdata.CorruptionErrorf("a row key of %d bytes does not decode", len(stored.Key))
		}
		for _, verifier := range verifiers {
			verifier.AddRow(&stored)
		}
		if !liveness.FilterRow(&stored) {
			continue
		}
		stored.View(&row)
		if err := t.VisitRow(&row); err != nil {
			return err
		}
	}
	return iterator.Err()
}

// checkOtherKeys reads the spaces that precede the rows.
func (t *Table) checkOtherKeys(ctx context.Context, verifiers []derived.Verifier) error {
	type space struct {
		keyRange   keys.Range
		checkEntry func(key, value []byte) error
	}
	spaces := []space{
		{keys.SpaceRange(t.ID, keys.ExpiryIndexSpace), expiryindex.VerifyEntry},
		{keys.SpaceRange(t.ID, keys.TombstoneSpace), tombstones.VerifyEntry},
	}
	for i, data := range t.Schema.Derived {
		spaces = append(spaces, space{data.Range(), verifiers[i].CheckEntry})
	}
	t.Iterator.SetRange(keys.Range{Start: keys.TableRange(t.ID).Start, End: keys.SpaceRange(t.ID, keys.RowSpace).Start})
	return t.Iterator.ForEach(false, func(key, value []byte) (bool, error) {
		for _, space := range spaces {
			if bytes.HasPrefix(key, space.keyRange.Start) {
				return true, cmp.Or(t.DB.CheckCanceled(ctx), space.checkEntry(key, value))
			}
		}
		return false, rowdata.CorruptionErrorf("a key that starts with %x belongs to no index or other part of the table", key[:min(len(key), keys.PrefixSize+4)])
	})
}
