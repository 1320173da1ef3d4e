package catalog

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/storage/rowdata"
)

func TestSchemaPersistsAcrossReopen(t *testing.T) {
	directory := t.TempDir()
	c := openCatalog(t, directory, createKeyspace,
		"CREATE TYPE z (a int, b list<text>)",
		"CREATE TYPE a (z frozen<z>, pair tuple<int, z>)",
		`CREATE TABLE t (q text, p int, d date, c frozen<a>, s int STATIC DEFAULT TTL 0, m map<text, frozen<z>> DEFAULT TTL 9, u a,
			v vector<float, 3>, gone frozen<z>, "Née" text, name text, PRIMARY KEY ((q, p), d, c))
			WITH CLUSTERING ORDER BY (d DESC) AND max_time_to_live = 60 AND expiry_log = 5 AND caching = {'keys': 'none'}`,
		"ALTER TABLE t DROP gone",
		"CREATE INDEX ON t (KEYS(m))",
		"CREATE INDEX ON t (name) USING 'SAI' WITH OPTIONS = {'ascii': true}",
		"ALTER TYPE z ADD c blob",
		"CREATE TABLE counts (k int PRIMARY KEY, n counter)",
		"ALTER TABLE counts DROP n",
	)
	before := c.Snapshot().FindKeyspace("ks")
	after := reopenCatalog(t, c, directory).Snapshot().FindKeyspace("ks")
	tables := slices.Collect(before.Tables())
	if len(tables) != 2 {
		t.Fatalf("the keyspace has %d tables, expected 2", len(tables))
	}
	for _, table := range tables {
		got := after.FindTable(table.Name)
		expected := encodeTable(table)
		if !reflect.DeepEqual(encodeTable(got), expected) {
			t.Errorf("got %+v, expected %+v", encodeTable(got), expected)
		}
		for i, column := range table.Columns {
			reloaded := got.Columns[i]
			if !reloaded.Type.Equal(column.Type) || reloaded.Position != column.Position {
				t.Errorf("got %+v, expected %+v", reloaded, column)
			}
		}
	}
	_, index := after.FindIndex("t_name_idx")
	if index == nil || !index.SAI || !index.FoldsToASCII() {
		t.Errorf("got the index %+v, expected an SAI index with the ascii option", index)
	}
}

func TestTableIDsAreNotReusedAfterReopen(t *testing.T) {
	directory := t.TempDir()
	c := openCatalog(t, directory, createKeyspace, "CREATE TABLE t (k int PRIMARY KEY)")
	old := c.Snapshot()
	applyStatements(t, c, "DROP KEYSPACE ks")
	dropped := old.FindTable("ks", "t")
	if err := old.GetStorageTable(dropped).Truncate(t.Context()); !errors.Is(err, rowdata.ErrTableDropped) {
		t.Errorf("truncating a dropped table: got error %v, expected ErrTableDropped", err)
	}
	c = reopenCatalog(t, c, directory)
	applyStatements(t, c, createKeyspace, "CREATE TABLE t (k int PRIMARY KEY)")
	id := c.Snapshot().FindTable("ks", "t").ID
	if id <= dropped.ID {
		t.Errorf("the new table has id %d, and the dropped one had %d", id, dropped.ID)
	}
}

func TestSubscribersAreNotifiedAfterChangeIsVisible(t *testing.T) {
	c := openCatalog(t, "", createKeyspace)
	var notifications []string
	cancel := c.Subscribe(func(change schema.Change) {
		notifications = append(notifications, fmt.Sprint(change.Kind, " ", c.Snapshot().FindTable(change.Keyspace, change.Name) != nil))
	})
	applyStatements(t, c, "CREATE TABLE t (k int PRIMARY KEY)", "TRUNCATE t", "DROP TABLE t", "DROP TABLE IF EXISTS t")
	cancel()
	applyStatements(t, c, "DROP KEYSPACE ks")
	expected := []string{"CREATED true", "DROPPED false"}
	if !slices.Equal(notifications, expected) {
		t.Errorf("got the notifications %q, expected %q", notifications, expected)
	}
}

func TestDecodeRejectsInvalidEntries(t *testing.T) {
	keyspace := []byte(`{"version": 1, "keyspace": {"name": "ks"}}`)
	for _, text := range []string{
		`{"version": 1, "table": `,
		`{"version": 1}`,
		`{"version": 1, "table": {"keyspace": "other", "name": "t"}}`,
		`{"version": 1, "table": {"keyspace": "ks", "name": "t", "columns": [{"kind": "partition_key", "type": {"kind": "map"}}]}}`,
		`{"version": 1, "type": {"keyspace": "ks", "name": "u", "field_names": ["f"], "field_types": [{"kind": "user", "name": "u"}]}}`,
	} {
		_, err := new(Catalog).decodeSchema(map[string][]byte{"keyspace/ks": keyspace, "bad": []byte(text)})
		cqlError, ok := errors.AsType[*cqlerr.Error](err)
		if !ok || cqlError.Kind != cqlerr.Damaged {
			t.Errorf("%s: got error %v, expected one of kind Damaged", text, err)
		}
	}
	_, err := new(Catalog).decodeSchema(map[string][]byte{"new": []byte(`{"version": 2}`)})
	if err == nil || !strings.Contains(err.Error(), "newer ebb") {
		t.Errorf("an entry of version 2: got error %v, expected one that asks for a newer ebb", err)
	}
}
