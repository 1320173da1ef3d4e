package catalog

import (
	"context"
	"errors"
	"testing"

	"github.com/ebbdb/ebb/engine/internal/ddl"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// openWithOneRow returns a catalog whose table t has a row to index.
func openWithOneRow(t *testing.T, directory string) *Catalog {
	c := openCatalog(t, directory, createKeyspace, "CREATE TABLE t (k text PRIMARY KEY, v text)")
	table := c.Snapshot().FindTable("ks", "t")
	var keys rowcodec.KeyBuilder
	if err := keys.SetPartition(table, [][]byte{[]byte("k")}); err != nil {
		t.Fatal(err)
	}
	key, _, err := keys.RowKey(nil)
	tx := must(c.store.Begin(t.Context(), storage.TxnBlind, storage.Partition{Table: c.Snapshot().GetStorageTable(table), Token: keys.Token()}))
	tx.Write(c.Snapshot().GetStorageTable(table), key, nil, []rowdata.Cell{{Column: table.Regular[0].ID, Value: []byte("v"), Timestamp: 1}})
	if err := errors.Join(err, tx.Commit(t.Context())); err != nil {
		t.Fatal(err)
	}
	return c
}

// hasIndexEntries reports whether storage has entries for indexID, which need not be in the schema.
func hasIndexEntries(t *testing.T, c *Catalog, indexID uint32) bool {
	table := c.Snapshot().FindTable("ks", "t")
	tableSchema := newTableSchema(table)
	tableSchema.Indexes = []rowdata.IndexSchema{{
		ID: indexID, Column: table.Regular[0].ID, AppendTerm: func([]byte, rowdata.Key, *rowdata.Cell) []byte { return nil },
	}}
	if err := c.store.UpdateSchema(t.Context(), newDefineUpdate(table.ID, tableSchema)); err != nil {
		t.Fatal(err)
	}
	cursor := must(c.store.NewCursor(t.Context(), c.store.Now().Unix(), c.Snapshot().GetStorageTable(table)))
	defer cursor.Close()
	cursor.SeekIndex(c.Snapshot().GetStorageTable(table), indexID, rowdata.TermRange{}, rowdata.Span{}, nil)
	return must(cursor.Next()) != nil
}

func TestOpenDeletesInterruptedIndexBuild(t *testing.T) {
	directory := t.TempDir()
	c := openWithOneRow(t, directory)
	const indexID = 100
	result := must(ddl.Apply(c.Snapshot().Schema, parseStatement("CREATE INDEX ON ks.t (v)"), ddl.Env{NewID: func() uint32 { return indexID }}))
	err := c.buildIndex(t.Context(), result.Schema.FindTable("ks", "t"), indexID)
	if err != nil || !hasIndexEntries(t, c, indexID) {
		t.Fatalf("the build wrote no index entries: %v", err)
	}
	c = reopenCatalog(t, c, directory)
	if len(c.Snapshot().FindTable("ks", "t").Indexes) > 0 || hasIndexEntries(t, c, indexID) {
		t.Error("an index whose build was not committed still exists after reopening")
	}
}

func TestCanceledIndexBuildLeavesNoIndex(t *testing.T) {
	c := openWithOneRow(t, "")
	before := c.Snapshot()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 10 { // a canceled statement fails at random either in lockDDL or in the build
		_, err := c.Apply(ctx, parseStatement("CREATE INDEX i ON t (v)"), "ks")
		if !errors.Is(err, context.Canceled) || c.Snapshot() != before {
			t.Fatalf("got error %v, expected context.Canceled; snapshot unchanged: %t", err, c.Snapshot() == before)
		}
	}
	applyStatements(t, c, "CREATE INDEX i ON t (v)")
}
