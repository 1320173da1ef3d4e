package csvcopy

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/conn"
)

// openConn returns a connection to a new keyspace, in which it has run statements.
func openConn(t testing.TB, statements ...string) conn.Conn {
	t.Helper()
	db, err := engine.Open("", engine.Options{InMemory: true, Clock: engine.NewManualClock(time.Unix(2e9, 0))})
	if err != nil {
		t.Fatal(err)
	}
	c := conn.NewEmbedded(db, "memory")
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	mustRun(t, c, "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}", "USE ks")
	mustRun(t, c, statements...)
	return c
}

func mustRun(t testing.TB, c conn.Conn, statements ...string) {
	t.Helper()
	for _, cql := range statements {
		if _, err := c.Run(t.Context(), cql); err != nil {
			t.Fatalf("%s: %v", cql, err)
		}
	}
}

// selectRows returns a query's rows as CQL terms, sorted.
func selectRows(t testing.TB, c conn.Conn, cql string) (rows []string) {
	t.Helper()
	result, err := c.Run(t.Context(), cql)
	if err != nil {
		t.Fatal(err)
	}
	defer result.Rows.Close()
	for {
		row, err := result.Rows.Next()
		if err != nil {
			t.Fatal(err)
		}
		if row == nil {
			slices.Sort(rows)
			return rows
		}
		var terms []string
		for i, column := range result.Columns {
			terms = append(terms, strings.TrimSuffix(string(column.Type.AppendCQL(nil, row[i])), ".0"))
		}
		rows = append(rows, strings.Join(terms, " "))
	}
}

func exportText(t testing.TB, c conn.Conn, statement string) string {
	t.Helper()
	cmd, err := Parse(statement)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if _, err := cmd.Export(t.Context(), c, &out, func(_, _ int64) {}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// importText imports text, and returns every error message. Unless isRegularFile is set,
// text is read one byte at a time.
func importText(t testing.TB, c conn.Conn, statement, text string, isRegularFile bool) (messages string) {
	t.Helper()
	cmd, err := Parse(statement)
	if err != nil {
		return err.Error()
	}
	var r io.Reader = strings.NewReader(text)
	if !isRegularFile {
		r = iotest.OneByteReader(r)
	}
	source := Source{Name: "f", FirstLine: 1, IsRegularFile: isRegularFile, Open: func() (io.ReadCloser, error) { return io.NopCloser(r), nil }}
	report, err := cmd.Import(t.Context(), c, []Source{source}, func(_, _ int64) {})
	for _, rowErr := range report.RowErrors {
		messages += fmt.Sprintf("%d:%d: %v\n", rowErr.Line, rowErr.Column, rowErr)
	}
	if err != nil {
		messages += err.Error()
	}
	return messages
}
