package shell

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/shell/internal/complete"
)

var testStart = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func newMemoryConn(t testing.TB) conn.Conn {
	t.Helper()
	db, err := engine.Open("", engine.Options{InMemory: true, Clock: engine.NewManualClock(testStart)})
	if err != nil {
		t.Fatal(err)
	}
	c := conn.NewEmbedded(db, "memory")
	t.Cleanup(func() { checkAndClose(t, db, c) })
	return c
}

func checkAndClose(t testing.TB, db *engine.DB, c conn.Conn) {
	t.Helper()
	if err := errors.Join(c.Flush(), db.Check(context.Background()), c.Close()); err != nil {
		t.Error(err)
	}
}

// newTableConn returns a connection whose current keyspace has the table t (k int PRIMARY KEY, v text).
func newTableConn(t testing.TB) conn.Conn {
	t.Helper()
	c := newMemoryConn(t)
	actual := runPipedScript(t, c, Options{}, `CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
		USE ks; CREATE TABLE t (k int PRIMARY KEY, v text);`)
	if actual.err != nil {
		t.Fatal(actual.stderr, actual.err)
	}
	return c
}

type scriptResult struct {
	stdout, stderr string
	err            error
}

// runPipedScript runs a script called s.cql as if it came through a pipe.
func runPipedScript(t testing.TB, c conn.Conn, options Options, script string) scriptResult {
	t.Helper()
	var stdout, stderr bytes.Buffer
	options.Stdout, options.Stderr = &stdout, &stderr
	err := New(c, options).RunScript(t.Context(), "s.cql", strings.NewReader(script))
	return scriptResult{stdout.String(), stderr.String(), err}
}

// selectValues returns the values of t.v.
func selectValues(t *testing.T, c conn.Conn) (values []string) {
	t.Helper()
	if err := conn.QueryEachRow(t.Context(), c, "SELECT v FROM t", func(row [][]byte) { values = append(values, string(row[0])) }); err != nil {
		t.Fatal(err)
	}
	slices.Sort(values)
	return values
}

func formatInsert(k int, v string) string {
	return fmt.Sprintf("INSERT INTO t (k, v) VALUES (%d, '%s')", k, v)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestScriptTerminationAndErrors(t *testing.T) {
	a, b := formatInsert(1, "a"), formatInsert(2, "b")
	for _, c := range []struct {
		name, script    string
		continueOnError bool
		stderr          []string // nil if the script must succeed
		stored          []string
	}{
		{"empty statements", ";;" + a + ";\n\n; -- the end", false, nil, []string{"a"}},
		{"hash comments", "# it's first\n" + a + "; # second\nINSERT INTO t (k, v)\n  # it's; inside\nVALUES (2, '\n# b');", false, nil, []string{"\n# b", "a"}},
		{"hash in inline rows", "COPY t (v, k) FROM STDIN; # rows\n#a,1\n.\n", false, nil, []string{"#a"}},
		{"stops at a failure", a + ";\n  SELECT nope FROM t;\n" + b + ";", false, []string{"s.cql:2:3: ", "nope"}, []string{"a"}},
		{"continues", "SELECT nope FROM t;\n" + b + ";", true, []string{"s.cql:1:1: "}, []string{"b"}},
		{"caret", "\nSELECT *\n  FROM t WHERE k == 1;", false, []string{"s.cql:3:19: ", "\n    FROM t WHERE k == 1\n" + strings.Repeat(" ", 20) + "^\n"}, nil},
		{"a last read needs no semicolon", a + "; SELECT * FROM t", false, nil, []string{"a"}},
		{"a truncated write", a + ";\nDELETE FROM t WHERE k = 1", false, []string{"s.cql:2:1: "}, []string{"a"}},
		{"a truncated dump", "-- ebb dump\n" + a + ";\n", false, []string{"s.cql:3:1: the dump is truncated"}, []string{"a"}},
		{"exit", a + ";\nexit\n" + b + ";", false, nil, []string{"a"}},
		{"undecodable", a + ";\n" + formatInsert(2, "caf\xe9") + ";\n" + b + ";", true, []string{"s.cql:2:37: ", "--encoding"}, []string{"a"}},
		{"UTF-16 with no byte-order mark", "U\x00S\x00E\x00 \x00k\x00s\x00;\x00", false, []string{"--encoding utf-16le"}, nil},
		{"CRLF", "EXPAND ON\r\n" + formatInsert(1, "x\r\ny") + ";\r\n", false, nil, []string{"x\ny"}},
		{"CR", "-- it's old\rEXPAND ON\r" + formatInsert(1, "x\ry") + ";\rCOPY t FROM STDIN;\r2,b\r\\.\rSELECT nope FROM t;\r", false, []string{"s.cql:8:1: "}, []string{"b", "x\ny"}},
		{"CR as data", formatInsert(1, "x\ry") + ";", false, nil, []string{"x\ry"}},
		{"CRLF as data", formatInsert(1, "x\r\ny") + ";\n", false, nil, []string{"x\r\ny"}},
		{"control characters", "SELECT \"\x1b[2J\" FROM t;", false, []string{`\x1b`}, nil},
		{"misspelled command", "EXPAMD ON;", false, []string{"did you mean EXPAND?"}, nil},
		{"misspelled keyword", "SELCT * FROM t;", false, []string{"did you mean SELECT?"}, nil},
		{"invalid command arguments", "PAGING 0\n", false, []string{"PAGING [ON | OFF | rows]"}, nil},
		{"tracing", "TRACING ON\n", false, []string{"not supported", "TIMING"}, nil},
		{"unknown topic", "HELP INSRT\n", false, []string{"did you mean INSERT?"}, nil},
		{"watch with no log", "WATCH t\n", false, []string{"expiry_log"}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			db := newTableConn(t)
			actual := runPipedScript(t, db, Options{Continue: c.continueOnError}, c.script)
			if c.stderr == nil && (actual.err != nil || actual.stderr != "") || c.stderr != nil && !errors.Is(actual.err, ErrFailed) {
				t.Errorf("ended with %v, having printed %q", actual.err, actual.stderr)
			}
			for _, expected := range c.stderr {
				if !strings.Contains(actual.stderr, expected) || strings.Contains(actual.stderr, "\x1b") {
					t.Errorf("standard error is %q, expected %q in it and no escape character", actual.stderr, expected)
				}
			}
			if diff := cmp.Diff(c.stored, selectValues(t, db)); diff != "" {
				t.Errorf("stored values (-expected +actual):\n%s", diff)
			}
		})
	}
}

// flushTrackingConn tracks whether a write is still buffered.
type flushTrackingConn struct {
	conn.Conn
	hasUnflushedWrite bool
}

func (c *flushTrackingConn) Run(ctx context.Context, cql string) (conn.Result, error) {
	result, err := c.Conn.Run(ctx, cql)
	c.hasUnflushedWrite = err == nil && result.Rows == nil
	return result, err
}

func (c *flushTrackingConn) Flush() error {
	c.hasUnflushedWrite = false
	return c.Conn.Flush()
}

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestScriptFlushesBeforeOutputAndAtEnd(t *testing.T) {
	for _, suffix := range []string{"SHOW HOST;", "HELP;", "/* never closed", "\xff", "DELETE FROM t", "TIMING ON;" + formatInsert(2, "b") + ";", ""} {
		c := &flushTrackingConn{Conn: newTableConn(t)}
		wrote := false
		out := writerFunc(func(p []byte) (int, error) {
			wrote = true
			if c.hasUnflushedWrite {
				t.Errorf("%q printed %q before flushing", suffix, p)
			}
			return len(p), nil
		})
		_ = New(c, Options{Stdout: out, Stderr: out}).RunScript(t.Context(), "s.cql", strings.NewReader(formatInsert(1, "a")+";\n"+suffix))
		if c.hasUnflushedWrite || wrote != (suffix != "") {
			t.Errorf("%q: ended with an unflushed write: %t; printed: %t", suffix, c.hasUnflushedWrite, wrote)
		}
	}
}

func TestScriptStopsAtOutputError(t *testing.T) {
	c := newTableConn(t)
	var stderr bytes.Buffer
	closed := writerFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe })
	sh := New(c, Options{Stdout: closed, Stderr: &stderr, Continue: true})
	err := sh.RunText(t.Context(), "-e", "SELECT * FROM t;"+formatInsert(1, "a"))
	if !errors.Is(err, io.ErrClosedPipe) || stderr.Len() > 0 || selectValues(t, c) != nil {
		t.Errorf("ended with %v, printed %q and stored %q", err, &stderr, selectValues(t, c))
	}
}

func TestScriptCancellationInterruptsRead(t *testing.T) {
	c := newTableConn(t)
	ctx, cancel := context.WithCancel(t.Context())
	r, w := io.Pipe()
	defer func() { _ = w.Close() }()
	go func() {
		_, _ = io.WriteString(w, formatInsert(1, "a")+";\n")
		_, _ = io.WriteString(w, "DELETE FROM t WHERE k = 1") // returns once the first statement has run
		cancel()
	}()
	err := New(c, Options{Stdout: io.Discard, Stderr: io.Discard}).RunScript(ctx, "s.cql", r)
	if !errors.Is(err, context.Canceled) || !slices.Equal(selectValues(t, c), []string{"a"}) {
		t.Errorf("ended with %v and stored %q", err, selectValues(t, c))
	}
}

func TestShowTTLSkipsAggregates(t *testing.T) {
	for _, selector := range []string{"max(k)", "max(k) + 1", "-SUM (k)", "CAST(count(*) AS text)", "toJson(system.min(v))"} {
		c, query := newTableConn(t), "SELECT k, "+selector+" FROM t;"
		plain := runPipedScript(t, c, Options{}, formatInsert(1, "a")+";"+formatInsert(2, "b")+";"+query)
		withTTL := runPipedScript(t, c, Options{}, "SHOW TTL ON;"+query)
		if !strings.HasSuffix(plain.stdout, "(1 rows)\n") || withTTL.stdout != "SHOW TTL set to ON\n"+plain.stdout {
			t.Errorf("%s: actual %+v, expected the rows of %+v", selector, withTTL, plain)
		}
	}
}

func TestSource(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "valid.cql", "\uFEFF"+formatInsert(1, "a"))
	writeFile(t, "invalid.cql", "SOURCE 'valid.cql'\nnonsense;")
	writeFile(t, "loop.cql", "SOURCE 'loop.cql'; SOURCE './loop.cql';")
	for i := range maxScriptDepth + 1 {
		writeFile(t, fmt.Sprint(i), fmt.Sprintf("SOURCE '%d'", i+1))
	}
	c := newTableConn(t)
	actual := runPipedScript(t, c, Options{}, "SOURCE 'invalid.cql'\n"+formatInsert(2, "b")+";")
	if !strings.HasPrefix(actual.stderr, "invalid.cql:2:1: ") || strings.Contains(actual.stderr, "s.cql") || !slices.Equal(selectValues(t, c), []string{"a"}) {
		t.Errorf("printed %q and stored %q", actual.stderr, selectValues(t, c))
	}
	for file, expected := range map[string]string{"loop.cql": "already running", "0": "files deep", "missing": "missing", ".": "directory"} {
		if actual := runPipedScript(t, c, Options{Continue: true}, "SOURCE '"+file+"';"); !errors.Is(actual.err, ErrFailed) || !strings.Contains(actual.stderr, expected) {
			t.Errorf("%s: ended with %v and printed %q, expected %q", file, actual.err, actual.stderr, expected)
		}
	}
}

func TestCaptureAppendsResults(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "out", "before\n")
	actual := runPipedScript(t, newTableConn(t), Options{Format: render.JSON}, formatInsert(1, "a")+`;
		CAPTURE 'out'
		SELECT v FROM t;
		CAPTURE OFF
		SELECT k FROM t;`)
	if captured := readOptionalFile(t, "out"); actual.err != nil || captured != "before\n{\"v\": \"a\"}\n" || actual.stdout != "{\"k\": 1}\n" {
		t.Errorf("captured %q, with the result %+v", captured, actual)
	}
}

func TestHelpExamplesRun(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "schema.cql", "")
	var script string
	for _, topic := range parseHelpTopics() {
		example := ""
		for line := range strings.Lines(topic.text) {
			if strings.HasPrefix(line, "    ") {
				example += line
			}
		}
		if example == "" {
			t.Errorf("%s has no example", topic.names[0])
		}
		script += "HELP " + topic.names[0] + "\n" + example
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // WATCH would wait indefinitely
	defer cancel()
	var stderr bytes.Buffer
	if err := New(newMemoryConn(t), Options{Stdout: io.Discard, Stderr: &stderr}).RunText(ctx, "help", "HELP\n"+script); err != nil {
		t.Errorf("%v: %s", err, &stderr)
	}
}

func TestCommandsHaveHelpAndCompletion(t *testing.T) {
	schema := completionSchema{t.Context(), newMemoryConn(t)}
	for _, cmd := range commands {
		if cmd.usage == "" || slices.Contains([]string{"CLS", "ELAPSED", "TRACING"}, cmd.name) {
			continue
		}
		if !slices.Contains(listHelpTopicNames(), cmd.name) {
			t.Errorf("%s has no topic in help.txt", cmd.name)
		}
		if len(complete.At(cmd.name, "", schema).Suffixes) == 0 {
			t.Errorf("%s is not among the statements in complete/rules.go", cmd.name)
		}
	}
}

func BenchmarkLiteralInserts(b *testing.B) {
	c := newTableConn(b)
	var script strings.Builder
	for i := range b.N {
		script.WriteString(formatInsert(i, "some twenty-four letters") + ";\n")
	}
	b.ReportAllocs()
	b.ResetTimer()
	if actual := runPipedScript(b, c, Options{}, script.String()); actual.err != nil {
		b.Fatal(actual.stderr, actual.err)
	}
	b.StopTimer()
}
