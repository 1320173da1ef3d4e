package dump_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/dumpfile"
	"github.com/ebbdb/ebb/parser"
)

const sampleScript = createKeyspace + `
	CREATE TABLE ks.t (k int, c int, s int static, name text, otp text DEFAULT TTL 60, l list<int>, PRIMARY KEY (k, c))
		WITH max_time_to_live = 600 AND expiry_log = 5;
	INSERT INTO ks.t (k, c, name, otp) VALUES (1, 1, 'Ann', '1234') USING TIMESTAMP 10;
	ALTER TABLE ks.t WITH max_time_to_live = 0;
	UPDATE ks.t USING TIMESTAMP 11 SET s = 5, l = l + [1] WHERE k = 1 AND c = 2;
	UPDATE ks.t USING TIMESTAMP 12 AND TTL 30 SET l = l + [2] WHERE k = 1 AND c = 2;
	UPDATE ks.t USING TIMESTAMP 11 SET l = l + [3] WHERE k = 1 AND c = 2;
	ALTER TABLE ks.t WITH max_time_to_live = 7;`

// filterLines returns the lines that start with any of the prefixes.
func filterLines(text string, prefixes ...string) (found string) {
	for line := range strings.Lines(text) {
		for _, prefix := range prefixes {
			if strings.HasPrefix(line, prefix) {
				found += line
			}
		}
	}
	return found
}

func assertContains(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			t.Errorf("no %q in:\n%.3000s", substring, text)
		}
	}
}

func TestDumpStatements(t *testing.T) {
	cql, notes := openStore(t, startTime, sampleScript).dump(engine.DumpOptions{})
	requireSameLines(t, "statements", filterLines(cql, "INSERT", "UPDATE", "ALTER")+notes, `UPDATE ks.t USING TTL 0 AND TIMESTAMP 11 SET s = 5 WHERE k = 1;
INSERT INTO ks.t (k, c, name) VALUES (1, 1, 'Ann') USING EXPIRY '2030-01-01T00:10:00Z' AND TIMESTAMP 10;
UPDATE ks.t USING EXPIRY '2030-01-01T00:01:00Z' AND TIMESTAMP 10 SET otp = '1234' WHERE k = 1 AND c = 1;
UPDATE ks.t USING TTL 0 AND TIMESTAMP 11 SET l = l + [1] WHERE k = 1 AND c = 2;
UPDATE ks.t USING EXPIRY '2030-01-01T00:00:30Z' AND TIMESTAMP 12 SET l = l + [2] WHERE k = 1 AND c = 2;
UPDATE ks.t USING TTL 0 AND TIMESTAMP 11 SET l = l + [3] WHERE k = 1 AND c = 2;
ALTER TABLE ks.t WITH max_time_to_live = 7;
`)
}

func TestCassandraDumpNotesLostFeatures(t *testing.T) {
	s := openStore(t, startTime, sampleScript+`
		CREATE TABLE ks.n (k int PRIMARY KEY, n counter); UPDATE ks.n SET n = n + 1 WHERE k = 1;
		CREATE TABLE ks.far (k int PRIMARY KEY); INSERT INTO ks.far (k) VALUES (1) USING EXPIRY '2040-01-01';`)
	s.clock.Advance(29500 * time.Millisecond)
	cql, notes := s.dump(engine.DumpOptions{Cassandra: true})
	expectedNotes := []string{"otp of table ks.t loses DEFAULT TTL 60", "max_time_to_live = 7", "expiry_log = 5", "counters of table ks.n", "ks.far has expiration times after 2038"}
	assertContains(t, notes, expectedNotes...)
	assertContains(t, filterLines(cql, "-- Note"), expectedNotes...)
	assertContains(t, cql, "USING TTL 30 /* until 1893456060 */ AND TIMESTAMP 10 SET otp")
	if strings.Contains(cql, "[2]") {
		t.Errorf("an element with half a second left would get TTL 0 or outlive its expiration time:\n%s", cql)
	}
}

func TestDumpSelection(t *testing.T) {
	s := openStore(t, startTime, createKeyspace+userTypes+strings.ReplaceAll(createKeyspace, "ks", `"Other"`)+`
		CREATE TYPE ks.unused (a int);
		CREATE TABLE ks.t (k int PRIMARY KEY, v frozen<a>, n int); CREATE INDEX by_n ON ks.t (n);
		CREATE TABLE ks.u (k int PRIMARY KEY); INSERT INTO ks.t (k, n) VALUES (1, 2);`)
	cql, _ := s.dump(engine.DumpOptions{Names: []string{"KS.T", "ks.t"}})
	loaded := openStore(t, startTime, cql)
	requireSameLines(t, "objects", loaded.query("DESCRIBE KEYSPACE ks")+loaded.query("SELECT k FROM ks.t WHERE n = 2"),
		s.query("DESCRIBE ONLY KEYSPACE ks")+s.query("DESCRIBE TYPE ks.z")+s.query("DESCRIBE TYPE ks.a")+s.query("DESCRIBE TABLE ks.t")+"1\n")
	if err := loaded.RunScript(t.Context(), strings.NewReader(cql)); err == nil {
		t.Error("a table was loaded twice")
	}
	cql, _ = s.dump(engine.DumpOptions{Names: []string{`"Other"`, "ks.u"}})
	loaded.run(cql)
	loaded.run(`USE "Other"; SELECT * FROM ks.u`)

	for name, expected := range map[string]string{"nope": "nope", "ks.nope": "nope", "system": "system keyspace", "a.b.c": "not KEYSPACE", "": "not KEYSPACE"} {
		if err := s.Dump(t.Context(), io.Discard, engine.DumpOptions{Names: []string{name}}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %s", name, err, expected)
		}
	}
}

func TestDumpSplitsLargeRows(t *testing.T) {
	s := openStore(t, startTime, createKeyspace+"CREATE TABLE ks.t (k int PRIMARY KEY, a blob, b blob, l list<text>, long text)")
	blob := bytes.Repeat([]byte{7}, 300<<10)
	list := make([]string, 3000)
	for i := range list {
		list[i] = strings.Repeat("x", i%400)
	}
	requireNoError(t, s.Exec(t.Context(), "INSERT INTO ks.t (k, a, b, l) VALUES (1, ?, ?, ?)", blob, blob, list))
	cql, _ := s.dump(engine.DumpOptions{})
	for line := range strings.Lines(cql) {
		if len(line) > 2*len(blob)+200 {
			t.Errorf("a statement of %d bytes holds more than one large value", len(line))
		}
	}
	const all = "SELECT a, b, l, WRITETIME(l) FROM ks.t"
	requireSameLines(t, "row", openStore(t, startTime, cql).query(all), s.query(all))

	// Text that would not fit in hexadecimal is quoted. A blob has no shorter literal.
	requireNoError(t, s.Exec(t.Context(), "INSERT INTO ks.t (k, a, long) VALUES (2, ?, ?)",
		make([]byte, parser.MaxStatementSize/2), strings.Repeat("x", parser.MaxStatementSize/2)+"\n"))
	var out, notes strings.Builder
	err := s.Dump(t.Context(), &out, engine.DumpOptions{Note: func(writeNote string) { notes.WriteString(writeNote) }})
	if err == nil || !strings.Contains(err.Error(), "lacks 1 value") {
		t.Errorf("got %v", err)
	}
	assertContains(t, notes.String(), "column a WHERE k = 2")
	assertContains(t, out.String(), "xx\n' WHERE k = 2;", "INCOMPLETE")
}

func TestDumpNotesZeroLengthTuples(t *testing.T) {
	s := openStore(t, startTime, createKeyspace+"CREATE TABLE ks.t (k int PRIMARY KEY, p tuple<int, int>, l frozen<list<tuple<int, int>>>)")
	(&generator{t: t, db: s.DB}).exec("INSERT INTO ks.t (k, p, l) VALUES (1, ?, ?)", []byte{}, []byte{0, 0, 0, 1, 0, 0, 0, 0})
	cql, notes := s.dump(engine.DumpOptions{})
	assertContains(t, notes, "2 values with a zero-length tuple")
	requireSameLines(t, "row", openStore(t, startTime, cql).query("SELECT p, l FROM ks.t"), "(null, null) [(null, null)]\n")
}

// hookWriter calls onFirstWrite before the first write.
type hookWriter struct {
	bytes.Buffer
	onFirstWrite func()
}

func (m *hookWriter) Write(p []byte) (int, error) {
	if m.Len() == 0 {
		m.onFirstWrite()
	}
	return m.Buffer.Write(p)
}

// openTwoTables returns a store whose first table is large enough to fill the dump's buffer.
func openTwoTables(t *testing.T) testStore {
	s := openStore(t, startTime, createKeyspace+`CREATE TABLE ks.a (k int PRIMARY KEY, v text); CREATE TABLE ks.b (k int PRIMARY KEY, v text);
		INSERT INTO ks.b (k, v) VALUES (1, 'old') USING TTL 5`)
	for k := range 600 {
		requireNoError(t, s.Exec(t.Context(), "INSERT INTO ks.a (k, v) VALUES (?, ?)", k, strings.Repeat("x", 100)))
	}
	return s
}

func TestDumpReadsOneSnapshot(t *testing.T) {
	for _, change := range []string{
		"UPDATE ks.b SET v = 'new' WHERE k IN (1, 2)", "DELETE FROM ks.b WHERE k = 1", "ADVANCE 10s", "TRUNCATE ks.b",
		"ALTER TABLE ks.b ADD n int; UPDATE ks.b SET n = 1 WHERE k = 1", "ALTER TABLE ks.b DROP v", "DROP TABLE ks.b",
	} {
		s := openTwoTables(t)
		expected, _ := s.dump(engine.DumpOptions{})
		out := &hookWriter{onFirstWrite: func() { s.run(change) }}
		requireNoError(t, s.Dump(t.Context(), out, engine.DumpOptions{}))
		requireSameLines(t, change, out.String(), expected)
	}
}

func TestFailedDumpDoesNotLoad(t *testing.T) {
	s := openTwoTables(t)
	ctx, cancel := context.WithCancel(t.Context())
	out := &hookWriter{onFirstWrite: cancel}
	if err := s.Dump(ctx, out, engine.DumpOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("the canceled dump returned %v", err)
	}
	// Without the marker on its first line, the dump loads as it would in any other client.
	_, cql, _ := strings.Cut(out.String(), "\n")
	if err := openStore(t, startTime, "").RunScript(t.Context(), strings.NewReader(cql)); err == nil {
		t.Error("the dump loaded")
	}
}

func TestTruncatedDumpIsDetected(t *testing.T) {
	s := openStore(t, startTime, createKeyspace+"CREATE TABLE ks.t (k text PRIMARY KEY); INSERT INTO ks.t (k) VALUES ('\n-- end of ebb dump\n')")
	cql, _ := s.dump(engine.DumpOptions{})
	read := func(text string) error {
		actual, err := io.ReadAll(dumpfile.RequireEnd(iotest.HalfReader(strings.NewReader(text))))
		if string(actual) != text {
			t.Errorf("the text changed to %q", actual)
		}
		return err
	}
	for n := strings.Index(cql, "\n"); n < len(cql)-1; n++ {
		if read(cql[:n]) == nil {
			t.Fatalf("a dump truncated after %q was accepted", cql[:n])
		}
	}
	requireNoError(t, errors.Join(read(cql), read(strings.ReplaceAll(cql, "\n", "\r\n")), read(cql+"SELECT 1;"), read(""), read("-- mine\n-- ebb dump\n")))
	if read(cql+cql[:len(cql)/2]) == nil {
		t.Error("the second of two concatenated dumps was truncated, but was accepted")
	}
}

// fakeServer maps a query prefix to the rows that the query returns.
type fakeServer map[string][][]string

func (fakeServer) IsEbb() bool { return false }

// FindsAt finds row b, which has a TTL of 30 seconds, and row c, which never expires.
func (fakeServer) FindsAt(_ context.Context, cql string, readTime int64) (bool, error) {
	key := strings.TrimPrefix(cql, "SELECT k FROM ks.t WHERE k = ")
	return key == "'c'" || key == "'b'" && readTime < startTime.Unix()+30, nil
}

func (s fakeServer) Scan(_ context.Context, cql string, _ int64, visit func([][]byte) error) error {
	for prefix, rows := range s {
		for _, texts := range rows {
			row := make([][]byte, len(texts))
			for i, text := range texts {
				if text != "null" {
					row[i] = []byte(text)
				}
			}
			if strings.HasPrefix(cql, prefix) {
				if err := visit(row); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func TestDumpFromCassandra(t *testing.T) {
	server := fakeServer{
		"SELECT toUnixTimestamp": {{"\x00\x00\x01\xb8\xda\xc5\xb5\xf4"}}, // half a second after startTime
		"DESCRIBE": {
			{"ks", "keyspace", "ks", "CREATE KEYSPACE ks WITH replication = {'class': 'EverywhereStrategy'};"},
			{"ks", "function", "f(int)", "CREATE FUNCTION ks.f(a int) CALLED ON NULL INPUT RETURNS int LANGUAGE java AS $$return a;$$;"},
			{"ks", "table", "t", "CREATE TABLE ks.t (k text PRIMARY KEY, v text) WITH compaction = {'class': 'Own'} AND default_time_to_live = 50;"},
			{"ks", "index", "i", "CREATE CUSTOM INDEX i ON ks.t (v) USING 'org.example.Own';"},
			{"ks", "table", "odd", "CREATE TABLE ks.odd (k int PRIMARY KEY, v 'org.example.Type');"},
		},
		"SELECT k, v, WRITETIME(v), TTL(v) FROM ks.t": {
			{"a", "x", "\x00\x00\x00\x00\x00\x00\x00\x07", "\x00\x00\x00\x09"},
			{"b", "null", "null", "null"},
			{"c", "null", "null", "null"},
			{"gone", "null", "null", "null"},
		},
	}
	var out strings.Builder
	if err := engine.DumpFrom(t.Context(), server, &out, engine.DumpOptions{}); err == nil || !strings.Contains(err.Error(), "cannot create table ks.odd") {
		t.Errorf("got %v", err)
	}
	assertContains(t, out.String(), "function ks.f(int) is omitted")
	out.Reset()
	requireNoError(t, engine.DumpFrom(t.Context(), server, &out, engine.DumpOptions{Names: []string{"ks.t"}}))
	assertContains(t, filterLines(out.String(), "-- Note"), "gets SimpleStrategy", "loses its tuning options", "index ks.i is omitted", "1 row with only a key")
	requireSameLines(t, "rows", openStore(t, startTime, out.String()).query("SELECT k, v, WRITETIME(v), TTL(v), TTL(*) FROM ks.t WHERE k IN ('a', 'b', 'c', 'gone')"),
		"'a' 'x' 7 9 9\n'b' null null null 30\n'c' null null null null\n")
}

func BenchmarkDump(b *testing.B) {
	const rows = 20000
	s := openStore(b, startTime, createKeyspace+"CREATE TABLE ks.t (k int PRIMARY KEY, a text, b text, c bigint, d double)")
	for k := range rows {
		requireNoError(b, s.Exec(b.Context(), "INSERT INTO ks.t (k, a, b, c, d) VALUES (?, 'twenty-four bytes of text', 'short', 7, 1.5) USING TTL 600", k))
	}
	for b.Loop() {
		requireNoError(b, s.Dump(b.Context(), io.Discard, engine.DumpOptions{}))
	}
	b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
}
