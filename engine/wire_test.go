package engine

import (
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/engine/types"
)

func encodeInt(n int64) []byte { return types.Int.AppendInt(nil, n) }

func TestWireResultKinds(t *testing.T) {
	db, err := Open(t.TempDir(), Options{})
	requireNoError(t, err)
	defer db.Close()
	requireNoError(t, db.RunScript(background, strings.NewReader(testSchema)))
	wire := db.Session().Wire()
	var changes []SchemaChange
	unsubscribe := wire.OnSchemaChange(func(change SchemaChange) { changes = append(changes, change) })
	defer unsubscribe()
	for _, testCase := range []struct {
		cql       string
		kind      ResultKind
		needsSync bool
	}{
		{`USE ks`, ResultKeyspace, false},
		{`CREATE TABLE u (k int PRIMARY KEY)`, ResultSchemaChange, false},
		{`CREATE TABLE IF NOT EXISTS u (k int PRIMARY KEY)`, ResultVoid, false},
		{`INSERT INTO u (k) VALUES (1)`, ResultVoid, true},
		{`INSERT INTO u (k) VALUES (1) IF NOT EXISTS`, ResultConditional, true},
		{`TOUCH FROM u USING TTL 1 WHERE k = 1 RETURNING k`, ResultRows, true},
		{`SELECT * FROM u`, ResultRows, false},
		{`DESCRIBE TABLE u`, ResultDescribe, false},
	} {
		result, err := wire.Run(background, testCase.cql, &Request{DeferSync: true})
		requireNoError(t, err)
		if result.Kind != testCase.kind || result.SyncOwed != testCase.needsSync {
			t.Errorf("%s: got Kind %d and SyncOwed %t, expected %d and %t", testCase.cql, result.Kind, result.SyncOwed, testCase.kind, testCase.needsSync)
		}
		result.Close()
	}
	expected := []SchemaChange{{"CREATED", "TABLE", "ks", "u"}}
	if !slices.Equal(changes, expected) {
		t.Errorf("got the changes %v, expected %v", changes, expected)
	}
}

func TestWireRequestOptions(t *testing.T) {
	db, _ := openInMemory(t)
	wire := db.Session().Wire()
	const insert = `INSERT INTO t (k, c, v, n) VALUES (1, :c, :v, :n) USING TTL 10`
	_, err := wire.Run(background, insert, &Request{
		Values: [][]byte{[]byte("a"), nil, encodeInt(2)}, Names: []string{"v", "n", "c"}, Unset: []bool{false, true, false},
		Timestamp: 77, HasTimestamp: true, Now: testStart.Unix() + 100, HasNow: true,
	})
	requireNoError(t, err)
	expectRows(t, db, `SELECT c, v, WRITETIME(v), TTL(v) FROM t`, "2 'a' 77 110")

	_, err = wire.Run(background, insert, &Request{Values: [][]byte{{1}, nil, nil}})
	expectErrorKind(t, err, Invalid, "value 1")
	_, err = wire.Run(background, `SELECT * FROM local`, &Request{Keyspace: "nowhere"})
	expectErrorKind(t, err, Invalid, "nowhere")
}

func TestWirePaging(t *testing.T) {
	db, _ := openInMemory(t)
	insertRows(t, db, 5)
	var pages []string
	request := Request{PageSize: 2}
	for {
		result, err := db.Session().Wire().Run(background, `SELECT c FROM t WHERE k = 1`, &request)
		requireNoError(t, err)
		page, err := formatRows(result)
		requireNoError(t, err)
		pages = append(pages, page)
		request.PagingState = result.PagingState()
		if request.PagingState == nil {
			break
		}
	}
	expected := []string{"0; 1", "2; 3", "4"}
	if !slices.Equal(pages, expected) {
		t.Errorf("got the pages %q, expected %q", pages, expected)
	}
}

func TestWirePreparedMetadata(t *testing.T) {
	db, _ := openInMemory(t)
	wire := db.Session().Wire()
	query, err := wire.Prepare(background, `SELECT * FROM ks.t WHERE c = ? AND k = ?`, "")
	requireNoError(t, err)
	if !query.Read || !query.Qualified || len(query.Columns) != 4 || query.Markers[0].Name != "c" || !slices.Equal(query.PartitionKey, []int{1}) {
		t.Errorf("unexpected metadata of the SELECT: %+v", query)
	}
	insert, err := wire.Prepare(background, `INSERT INTO t (k, c) VALUES (?, 0) IF NOT EXISTS`, "")
	requireNoError(t, err)
	if insert.Read || insert.Qualified || insert.Columns != nil {
		t.Errorf("unexpected metadata of the INSERT: %+v", insert)
	}
	requireNoError(t, db.Exec(background, `ALTER TABLE t ADD z int`))
	if !query.Stale() || insert.Stale() {
		t.Errorf("after ALTER TABLE, Stale() is %t for the SELECT and %t for the INSERT, expected true and false", query.Stale(), insert.Stale())
	}
	result, err := wire.Batch(background, UnloggedBatch, []BatchItem{
		{Prepared: insert, Values: [][]byte{encodeInt(4)}},
		{Text: `UPDATE t SET z = ? WHERE k = 4 AND c = 0`, Values: [][]byte{encodeInt(5)}},
	}, &Request{DeferSync: true})
	requireNoError(t, err)
	result.Close()
	// An in-memory store never needs a sync.
	if !result.Applied || result.SyncOwed {
		t.Errorf("got Applied %t and SyncOwed %t, expected true and false", result.Applied, result.SyncOwed)
	}
	expectRows(t, db, `SELECT k, z FROM t`, "4 5")
}
