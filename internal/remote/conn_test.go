package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/server/ebbtest"
)

func TestNormalizeAddress(t *testing.T) {
	for address, expected := range map[string]string{
		"db1": "db1:9042", "db1:1": "db1:1", "10.0.0.5": "10.0.0.5:9042", "::1": "[::1]:9042", "[::1]": "[::1]:9042", "[::1]:7": "[::1]:7",
		"": "", ":9042": "", "db1:": "", "db1:0": "", "db1:65536": "", "db1:cql": "", "a,b": "", "cql://db1:9042": "",
	} {
		if actual, err := normalizeAddress(address); actual != expected || (err == nil) != (expected != "") {
			t.Errorf("%q: got %q, %v", address, actual, err)
		}
	}
}

func TestValuesMatchEmbeddedConn(t *testing.T) {
	s, c := startServer(t, `
		CREATE TYPE ks.u (a int, "B" frozen<list<tuple<int, text>>>);
		CREATE TABLE ks.x (k int PRIMARY KEY, t tuple<int, text>, u u, m map<text, frozen<set<inet>>>, e text, i int, l list<int>,
			v vector<float, 2>, w vector<frozen<map<text, frozen<u>>>, 1>, y vector<tuple<duration, varint>, 1>);
		INSERT INTO ks.x (k) VALUES (1);
		INSERT INTO ks.x (k, t, e, i) VALUES (2, (null, null), '', blob_as_int(0x));
		INSERT INTO ks.x (k, t, u, m, l, v, w, y) VALUES (3, (1, 'a'), {"B": [(1, null)]}, {'a': {'::1'}}, [1], [1.5, 2], [{'a': {a: 1}}], [(1h, 7)]);
		UPDATE ks.x USING TTL 5 SET l = l + [2] WHERE k = 3`)
	selectors := "k, t, u, m, e, i, l, v, w, y, TTL(l)"
	for _, scalar := range types.Scalars {
		selectors += fmt.Sprintf(", (%s)null", scalar)
	}
	cql := "SELECT " + selectors + " FROM ks.x"
	embedded := conn.NewEmbedded(s.DB, "")
	checkRows(t, c, cql, runStatement(t, embedded, cql))
	describe := func(c conn.Conn) (text string) {
		result, err := c.Run(t.Context(), cql)
		requireNoError(t, err)
		defer result.Rows.Close()
		for _, column := range result.Columns {
			text += column.Name + " " + column.Type.Freeze().String() + "\n"
		}
		return text
	}
	if actual, expected := describe(c), describe(embedded); actual != expected {
		t.Errorf("got columns\n%swant\n%s", actual, expected)
	}
}

func TestConvertClassRejectsInvalidArguments(t *testing.T) {
	for _, arguments := range []string{"", "FloatType", "FloatType , 0", "Own , 2", "MapType(FloatType) , 2", "UserType(ks,zz,61:FloatType) , 1",
		strings.Repeat("ListType(", 1000) + "FloatType" + strings.Repeat(")", 1000) + " , 1"} {
		if actual, err := convertClass("VectorType", arguments); err == nil {
			t.Errorf("%.40s was parsed as %s", arguments, actual)
		}
	}
}

func TestResultKinds(t *testing.T) {
	_, c := startServer(t)
	for _, step := range []struct {
		cql  string
		kind engine.ResultKind
	}{
		{"INSERT INTO t (k, c, v) VALUES (1, 1, 'a') IF NOT EXISTS", engine.ResultConditional},
		{"begin batch UPDATE t SET v = 'b' WHERE k = 1 AND c = 1 IF v = 'x' apply batch", engine.ResultConditional},
		{"TOUCH FROM t USING TTL 5 WHERE k = 1 AND c = 1 RETURNING v", engine.ResultRows},
		{`SELECT v AS "[applied]" FROM t WHERE k = 2`, engine.ResultRows},
		{"desc tables", engine.ResultDescribe},
		{"DELETE FROM t WHERE k = 1", engine.ResultVoid},
		{"DROP TABLE n", engine.ResultVoid},
	} {
		result, err := c.Run(t.Context(), step.cql)
		requireNoError(t, err)
		if result.Kind != step.kind || (result.Rows == nil) != (step.kind == engine.ResultVoid) {
			t.Errorf("%s: got %+v", step.cql, result)
		} else if result.Rows != nil {
			result.Rows.Close()
		}
	}
}

func TestRejectionsKeepErrorKind(t *testing.T) {
	_, c := startServer(t)
	for cql, kind := range map[string]cqlerr.Kind{
		"SELECT * FORM t": cqlerr.Syntax, "USE": cqlerr.Syntax, "SELECT * FROM nope": cqlerr.Invalid, "USE nope": cqlerr.Invalid,
		"CREATE TABLE t (k int PRIMARY KEY)": cqlerr.AlreadyExists, "ALTER TABLE t WITH gc_grace_seconds = -1": cqlerr.Config,
		"DROP KEYSPACE system": cqlerr.Unauthorized, "INSERT INTO t (k, c) VALUES (1, (int)1 / 0)": cqlerr.FunctionFailure,
	} {
		if _, err := c.Run(t.Context(), cql); !isRejection(err, kind) {
			t.Errorf("%s: got %v, expected %s", cql, err, kind)
		}
	}
	_, err := c.Run(t.Context(), "SELECT * FORM t")
	if syntax, ok := errors.AsType[*parser.Error](err); !ok || syntax.Offset != len("SELECT * ") {
		t.Errorf("the error has the wrong offset: %v", err)
	}
	checkRows(t, c, "SELECT k FROM t", "")
	if c.Keyspace() != "ks" {
		t.Errorf("a failed USE led to keyspace %q", c.Keyspace())
	}
}

func TestLostResponseIsNotRetried(t *testing.T) {
	s := ebbtest.Start(t, testSchema)
	proxy := startProxy(t, s.Addr)
	c := dial(t, proxy.address)
	runStatement(t, c, "USE ks")
	proxy.intercept.Store(new(func(client net.Conn) { _ = client.Close() }))
	_, err := c.Run(t.Context(), "UPDATE n SET n = n + 1 WHERE k = 1 /* intercepted */")
	if _, rejected := errors.AsType[*cqlerr.Error](err); err == nil || rejected || !strings.Contains(err.Error(), "may or may not") {
		t.Errorf("got %v", err)
	}
	// The next statement reconnects, in the same keyspace.
	checkRows(t, c, "SELECT n FROM n", "1")
	if sent := proxy.interceptedCount.Load(); sent != 1 {
		t.Errorf("the write was sent %d times through the proxy", sent)
	}
}

func TestCancelInterruptsRequest(t *testing.T) {
	proxy := startProxy(t, ebbtest.Start(t, testSchema).Addr)
	c := dial(t, proxy.address)
	ctx, cancel := context.WithCancel(t.Context())
	proxy.intercept.Store(new(func(net.Conn) { cancel() }))
	if _, err := c.Run(ctx, "SELECT * FROM ks.t /* intercepted */"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	checkRows(t, c, "SELECT count(*) FROM ks.t", "0")
}

func TestCancelInterruptsDial(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(t, err)
	defer func() { requireNoError(t, silent.Close()) }()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		if client, err := silent.Accept(); err == nil {
			context.AfterFunc(t.Context(), func() { _ = client.Close() })
		}
		cancel()
	}()
	if _, err := Dial(ctx, Options{Address: silent.Addr().String()}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWatch(t *testing.T) {
	s, c := startServer(t, `CREATE TABLE ks."Log" (k int PRIMARY KEY, m map<int, text>) WITH expiry_log = 100;
		UPDATE ks."Log" USING TTL 5 SET m[1] = 'a' WHERE k = 1; UPDATE ks."Log" USING TTL 50 SET m[2] = 'b' WHERE k = 1;
		UPDATE ks."Log" USING TTL 60 SET m[3] = 'c' WHERE k = 1`)
	s.Advance(5 * time.Second)
	readFirstRecord := func(w conn.Conn, table string, after int64) (record engine.Expired, err error) {
		for record, err = range w.Watch(t.Context(), table, after) {
			break
		}
		record.WrittenAt = record.WrittenAt.Truncate(time.Millisecond)
		return record, err
	}
	var seen []string
	for record, err := range c.Watch(t.Context(), `"Log"`, 0) {
		requireNoError(t, err)
		if record.Seq == 1 {
			if expected, _ := readFirstRecord(conn.NewEmbedded(s.DB, ""), `ks."Log"`, 0); record != expected {
				t.Errorf("got %+v, expected %+v", record, expected)
			}
			s.Advance(45 * time.Second)
		}
		seen = append(seen, record.Value)
		if len(seen) == 2 {
			break
		}
	}
	if actual := strings.Join(seen, " "); actual != `"a" "b"` {
		t.Errorf("got %s", actual)
	}
	s.Advance(105 * time.Second)
	for _, testCase := range []struct {
		table    string
		after    int64
		expected string
	}{{"t", 0, "no expiry log"}, {"nope", 0, "nope"}, {`"Log"`, 9, "cursor 9"}, {`"Log"`, 1, "record 2 is gone"}} {
		if _, err := readFirstRecord(c, testCase.table, testCase.after); err == nil || !strings.Contains(err.Error(), testCase.expected) {
			t.Errorf("%+v: got %v", testCase, err)
		}
	}
}
