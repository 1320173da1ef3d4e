package shell

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
)

var update = flag.Bool("update", false, "rewrite the .out and .err files of the scripts that run")

// memoryOnlyDirective, anywhere in a script, marks results that depend on when garbage
// collection runs. Such a script is not run again on disk.
const memoryOnlyDirective = "-- test: memory only"

// TestScripts runs each NAME.cql under testdata. NAME.out is its output, and
// NAME.err has "LINE: Class" for each statement that fails.
func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("../testdata/*/*.cql")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	for _, path := range paths {
		base := strings.TrimSuffix(path, ".cql")
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(base), func(t *testing.T) {
			t.Parallel()
			if *update {
				out, errs, _ := runScriptFile(t, path, newMemoryConn(t))
				if err := errors.Join(os.WriteFile(base+".out", []byte(out), 0o644), os.WriteFile(base+".err", []byte(errs), 0o644)); err != nil {
					t.Fatal(err)
				}
			}
			check := func(t *testing.T, c conn.Conn) {
				out, errs, messages := runScriptFile(t, path, c)
				if diff := cmp.Diff(strings.Split(readOptionalFile(t, base+".out"), "\n"), strings.Split(out, "\n")); diff != "" {
					t.Errorf("output (-expected +actual):\n%s", diff)
				}
				if diff := cmp.Diff(lineAndClass.FindAllString(readOptionalFile(t, base+".err"), -1), lineAndClass.FindAllString(errs, -1)); diff != "" {
					t.Errorf("errors (-expected +actual):\n%s\nmessages:\n%s", diff, messages)
				}
			}
			t.Run("memory", func(t *testing.T) { check(t, newMemoryConn(t)) })
			if !strings.Contains(readOptionalFile(t, path), memoryOnlyDirective) {
				t.Run("disk", func(t *testing.T) { check(t, newReopeningConn(t)) })
			}
		})
	}
}

var lineAndClass = regexp.MustCompile(`(?m)^\d+: \w+`)

// errorClasses are the names that Cassandra's Python driver gives to errors.
var errorClasses = map[cqlerr.Kind]string{
	cqlerr.Syntax: "SyntaxException", cqlerr.Invalid: "InvalidRequest", cqlerr.Config: "ConfigurationException",
	cqlerr.AlreadyExists: "AlreadyExists", cqlerr.Unauthorized: "Unauthorized", cqlerr.FunctionFailure: "FunctionFailure",
}

func runScriptFile(t *testing.T, path string, c conn.Conn) (out, errs, messages string) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	var stdout, stderr bytes.Buffer
	sh := New(c, Options{Stdout: &stdout, Stderr: &stderr, Continue: true})
	sh.reportError = func(f *statementError) {
		class := "Bug"
		if cause, ok := errors.AsType[*cqlerr.Error](f.cause); ok && errorClasses[cause.Kind] != "" {
			class = errorClasses[cause.Kind]
		} else if hasErrorType[*parser.Error](f.cause) { // from the splitter
			class = errorClasses[cqlerr.Syntax]
		}
		errs += fmt.Sprintf("%d: %s\n", f.endLine, class) // cqlsh reports a statement's last line
		sh.printError(f)
	}
	if err := sh.RunScript(t.Context(), filepath.Base(path), file); err != nil && !errors.Is(err, ErrFailed) {
		t.Fatal(err)
	}
	return stdout.String(), errs, stderr.String()
}

func readOptionalFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// reopeningConn is a store on disk that compacts or reopens between statements.
// Neither may change a result.
type reopeningConn struct {
	*conn.Embedded
	dir   string
	clock *engine.ManualClock
	db    *engine.DB
	// isDirty is set by a statement that may have written, and readCount counts
	// the reads that have followed such a statement.
	isDirty   bool
	readCount int
}

func newReopeningConn(t *testing.T) *reopeningConn {
	t.Helper()
	c := &reopeningConn{dir: filepath.Join(t.TempDir(), "store"), clock: engine.NewManualClock(testStart)}
	if err := c.open(""); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { checkAndClose(t, c.db, c.Embedded) })
	return c
}

func (c *reopeningConn) open(keyspace string) error {
	db, err := engine.Open(c.dir, engine.Options{Clock: c.clock, Keyspace: keyspace, Sync: engine.SyncPeriodic})
	if err == nil {
		c.db, c.Embedded = db, conn.NewEmbedded(db, c.dir)
	}
	return err
}

// Input skips the embedded connection's wrapper, which would refer to a closed store after a reopen.
func (*reopeningConn) Input(r io.Reader) io.Reader { return r }

func (c *reopeningConn) Run(ctx context.Context, cql string) (conn.Result, error) {
	parsed, _ := parser.Parse(cql)
	switch statement := parsed.Statement.(type) {
	case *ast.Advance: // the engine allows it only in memory
		if d, err := types.ParseDuration(statement.Duration); err == nil && d.Months >= 0 && d.Days >= 0 && d.Nanoseconds >= 0 {
			err := c.Flush()
			c.clock.Set(c.clock.Now().AddDate(0, int(d.Months), int(d.Days)).Add(time.Duration(d.Nanoseconds)))
			c.isDirty = true
			return conn.Result{}, err
		}
	case *ast.Select:
		if err := c.compactOrReopen(ctx); err != nil {
			return conn.Result{}, fmt.Errorf("between statements: %s", err.Error())
		}
	default:
		c.isDirty = true
	}
	return c.Embedded.Run(ctx, cql)
}

// compactOrReopen cycles through compacting, reopening and doing nothing.
func (c *reopeningConn) compactOrReopen(ctx context.Context) error {
	if !c.isDirty {
		return nil
	}
	c.isDirty = false
	c.readCount++
	switch c.readCount % 3 {
	case 1:
		_, err := c.Embedded.Run(ctx, "COMPACT")
		return err
	case 2:
		keyspace := c.Keyspace()
		return errors.Join(c.Close(), c.open(keyspace))
	default:
		return nil
	}
}
