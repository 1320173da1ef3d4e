package render

import (
	"bufio"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
)

// rowsFunc yields row(0), row(1) and so on.
type rowsFunc struct {
	row  func(i int) [][]byte
	next int
}

func (r *rowsFunc) Next() ([][]byte, error) {
	r.next++
	return r.row(r.next - 1), nil
}

func (*rowsFunc) Close() {}

func newResult(columns []conn.Column, rows ...[][]byte) conn.Result {
	rows = append(rows, nil)
	return conn.Result{Kind: engine.ResultRows, Columns: columns, Rows: &rowsFunc{row: func(i int) [][]byte { return rows[i] }}}
}

// newTextResult returns a result with one text column, v.
func newTextResult(values ...string) conn.Result {
	var rows [][][]byte
	for _, v := range values {
		rows = append(rows, [][]byte{append([]byte{}, v...)})
	}
	return newResult([]conn.Column{{Name: "v", Type: types.Text}}, rows...)
}

func checkOutput(t *testing.T, p Printer, r conn.Result, expected string) {
	t.Helper()
	var out strings.Builder
	p.Out, p.Location = bufio.NewWriter(&out), time.UTC
	if err := p.Print(r); err != nil || p.Out.Flush() != nil || out.String() != expected {
		t.Errorf("printed\n%q, %v; expected\n%q", out.String(), err, expected)
	}
}

func TestTable(t *testing.T) {
	checkOutput(t, Printer{}, newTextResult(), "\n v\n---\n\n\n(0 rows)\n")
	checkOutput(t, Printer{}, newTextResult("日本", "e\u0301", "❤️", "\x1b\n"), "\n v\n--------\n   日本\n      e\u0301\n     ❤️\n \\x1b\\n\n\n(4 rows)\n")
	checkOutput(t, Printer{Color: true}, newTextResult("a"), "\n \x1b[1;35mv\x1b[0m\n---\n \x1b[33ma\x1b[0m\n\n(1 rows)\n")
	checkOutput(t, Printer{}, newResult([]conn.Column{{Name: "\x1b", Type: types.Int}}), "\n \\x1b\n------\n\n\n(0 rows)\n")
}

func TestTablePaging(t *testing.T) {
	checkOutput(t, Printer{PageSize: 2}, newTextResult("a", "bb", "ccc", "d"), "\n v\n----\n  a\n bb\n ccc\n   d\n\n(4 rows)\n")
	checkOutput(t, Printer{PageSize: 1, Expand: true}, newTextResult("a", "bb"), "\n@ Row 1\n---+---\n v | a\n\n@ Row 2\n---+----\n v | bb\n\n\n(2 rows)\n")
	promptCount := 0
	confirmOnce := func() bool {
		promptCount++
		return promptCount < 2
	}
	checkOutput(t, Printer{PageSize: 1, ConfirmNextPage: confirmOnce}, newTextResult("a", "b", "c"), "\n v\n---\n a\n\n v\n---\n b\n\n(stopped after 2 rows)\n")
}

// failingWriter fails every write, and records how many rows had been read by then.
type failingWriter struct {
	rows            *rowsFunc
	rowsReadAtWrite int
}

func (w *failingWriter) Write([]byte) (int, error) {
	w.rowsReadAtWrite = w.rows.next
	return 0, io.ErrClosedPipe
}

func TestPrintStreamsUnboundedResult(t *testing.T) {
	for _, format := range []Format{Table, CSV, JSON} {
		for size, maxRows := range map[int]int{0: maxPageCells + 1, 1 << 20: 5} {
			row := [][]byte{[]byte(strings.Repeat("x", size))}
			rows := &rowsFunc{row: func(int) [][]byte { return row }}
			w := &failingWriter{rows: rows}
			r := newTextResult()
			r.Rows = rows
			printer := &Printer{Out: bufio.NewWriter(w), Format: format}
			err := printer.Print(r)
			if err == nil || w.rowsReadAtWrite > maxRows || rows.next > w.rowsReadAtWrite {
				t.Errorf("format %d buffered %d rows of %d bytes, read %d and ended with %v", format, w.rowsReadAtWrite, size, rows.next, err)
			}
		}
	}
}

func TestCSV(t *testing.T) {
	checkOutput(t, Printer{Format: CSV}, newTextResult("", "a,\"b\"\n", "=1+1", " @x", "-2", "\tx", "a=b"),
		"v\r\n\"\"\r\n\"a,\"\"b\"\"\n\"\r\n'=1+1\r\n' @x\r\n'-2\r\n\"'\tx\"\r\na=b\r\n")
	checkOutput(t, Printer{Format: CSV, Terminal: true}, newTextResult("\x1b"), "v\r\n\\x1b\r\n")
	columns := []conn.Column{{Name: "+n", Type: types.Int}, {Name: "v", Type: types.Text}}
	checkOutput(t, Printer{Format: CSV}, newResult(columns, [][]byte{types.Int.AppendInt(nil, -2), nil}), "'+n,v\r\n-2,\r\n")
}

func TestTerminalWriterJoinsSplitCharacters(t *testing.T) {
	const text, expected = "a \x1b[2J é€\u009b\xff😀\tb\n", "a \\x1b[2J é€\\x9b\\xff😀\tb\n"
	for size := 1; size <= len(text); size++ {
		var output strings.Builder
		w := NewTerminalWriter(&output)
		for chunk := range slices.Chunk([]byte(text), size) {
			if n, err := w.Write(chunk); n != len(chunk) || err != nil {
				t.Fatal(n, err)
			}
		}
		if output.String() != expected {
			t.Errorf("in chunks of %d: actual %q, expected %q", size, output.String(), expected)
		}
	}
}

func TestJSONColumnNamedLikeSelectJSON(t *testing.T) {
	newNamedResult := func(typ *types.Type, value string) conn.Result {
		return newResult([]conn.Column{{Name: "[json]", Type: typ}}, [][]byte{[]byte(value)})
	}
	checkOutput(t, Printer{Format: JSON}, newNamedResult(types.Text, `{"k": 1}`), `{"k": 1}`+"\n")
	checkOutput(t, Printer{Format: JSON}, newNamedResult(types.Text, "Ada"), `{"[json]": "Ada"}`+"\n")
	checkOutput(t, Printer{Format: JSON}, newNamedResult(types.Tinyint, "{"), `{"[json]": 123}`+"\n")
}

func TestJSON(t *testing.T) {
	checkOutput(t, Printer{Format: JSON}, newTextResult("é\u009b\"", ""), "{\"v\": \"é\\u009b\\\"\"}\n{\"v\": \"\"}\n")
	double := func(f float64) []byte { return types.Double.AppendFloat(nil, f) }
	byInt := types.MapOf(types.Int, types.Double)
	columns := []conn.Column{{Name: "Big", Type: types.Bigint}, {Name: "d", Type: types.Double}, {Name: "m", Type: byInt}}
	checkOutput(t, Printer{Format: JSON}, newResult(columns,
		[][]byte{types.Bigint.AppendInt(nil, math.MaxInt64), double(0.30000000000000004), nil},
		[][]byte{nil, double(math.NaN()), byInt.Pack(nil, [][]byte{types.Int.AppendInt(nil, 1), double(math.Inf(-1))})}),
		`{"Big": 9223372036854775807, "d": 0.30000000000000004, "m": null}`+"\n"+`{"Big": null, "d": "NaN", "m": {"1": "-Infinity"}}`+"\n")
}

func TestDescription(t *testing.T) {
	describe := func(names string, rows ...string) conn.Result {
		var columns []conn.Column
		for name := range strings.FieldsSeq(names) {
			columns = append(columns, conn.Column{Name: name, Type: types.Text})
		}
		values := make([][][]byte, len(rows))
		for i, row := range rows {
			for field := range strings.SplitSeq(row, ",") {
				values[i] = append(values[i], []byte(field))
			}
		}
		r := newResult(columns, values...)
		r.Kind = engine.ResultDescribe
		return r
	}
	const list = "keyspace_name type name"
	checkOutput(t, Printer{}, describe(list, "a,keyspace,a", "b,keyspace,b"), "\na  b\n\n")
	checkOutput(t, Printer{}, describe(list, "a,table,t", "a,table,u", "b,table,v"), "\nKeyspace a\n----------\nt  u\n\nKeyspace b\n----------\nv\n\n")
	checkOutput(t, Printer{Keyspace: "a"}, describe(list, "a,table,t"), "\nt\n\n")
	checkOutput(t, Printer{}, describe(list+" create_statement", "a,table,t,x\n\x1b"), "\nx\n\x1b\n")
	checkOutput(t, Printer{Terminal: true}, describe(list+" create_statement", "a,table,t,x\n\x1b"), "\nx\n\\x1b\n")
}

func TestAppendColumns(t *testing.T) {
	names := strings.Fields("shop system system_auth system_distributed system_schema system_traces system_views system_virtual_schema")
	expected := "shop    system_auth         system_schema  system_views         \n" +
		"system  system_distributed  system_traces  system_virtual_schema\n"
	if actual := string(AppendColumns(nil, names)); actual != expected {
		t.Errorf("actual\n%sexpected\n%s", actual, expected)
	}
}

func TestIsPrintableASCIIChecksEveryOffset(t *testing.T) {
	for b := range 256 {
		for offset := range 11 {
			text := []byte("~ ~ ~ ~ ~ ~")
			text[offset] = byte(b)
			if isPrintableASCII(text) != (' ' <= b && b <= '~') {
				t.Errorf("isPlain(%q) is %t", text, isPrintableASCII(text))
			}
		}
	}
}

func TestTableAlignsEmptyCollectionsOnlyOnTerminal(t *testing.T) {
	list := types.ListOf(types.Int)
	columns, row := []conn.Column{{Name: "list", Type: list}}, [][]byte{list.Pack(nil, nil)}
	checkOutput(t, Printer{}, newResult(columns, row), "\n list\n------\n     []\n\n(1 rows)\n")
	checkOutput(t, Printer{Terminal: true}, newResult(columns, row), "\n list\n------\n   []\n\n(1 rows)\n")
}
