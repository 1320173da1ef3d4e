package csvcopy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/csv"
)

func TestImportFileVariants(t *testing.T) {
	both := []string{"1 'a' 2", "3 'b' 4"}
	c := openConn(t, "CREATE TABLE t (k int PRIMARY KEY, name text, score double)")
	for _, test := range []struct {
		name, rest, text string // rest follows COPY t, with @ for FROM 'f'
		expected         []string
		message          string
	}{
		{"plain", "@", "1,a,2\n3,b,4\n", both, ""},
		{"byte-order mark, CRLF and no last newline", "@", "\uFEFF1,a,2\r\n3,b,4", both, ""},
		{"CR", "@", "1,a,2\r3,b,4\r", both, ""},
		{"blank rows", "@", "\n1,a,2\n \n,,\n3,b,4\n\n", both, ""},
		{"all quoted", "@", `"1","",""`, []string{"1 null null"}, ""},
		{"space after each comma", "@", "1, \"a\", 2\n3, b, 4", both, ""},
		{"space after each header field", "@ WITH HEADER = true", "k, name\n1, \"a, b\"", []string{"1 'a, b' null"}, ""},
		{"infinity", "@", "1,,-inf", []string{"1 null -Infinity"}, ""},
		{"padded numbers", "@", " 1 , a ,2 ", []string{"1 ' a ' 2"}, ""},
		{"null and empty", "@", "1,,\n2,\"\",", []string{"1 null null", "2 '' null"}, ""},
		{"null marker", `@ WITH NULL = '\N'`, "1,\\N,\\\\N\n2,,\n3,\"\\\\N\",\\\\\\\\N", []string{"1 null null", "2 '' null", `3 '\N' null`}, ""},
		{"either quoting", "@", "1,\"a\"\"b\",\n2,\"a\\\"b\",\n3,a\\\"b,\n4,a\"b,", []string{`1 'a"b' null`, `2 'a"b' null`, `3 'a"b' null`, `4 'a"b' null`}, ""},
		{"multiline values", "@", "1,\"a\r\nb\",\r\n2,\"a\r\nb\",\nx,,", []string{"1 'a\nb' null", "2 'a\r\nb' null"}, "5:1: column k"},
		{"literal backslash", "@", `1,C:\temp,`, []string{`1 'C:\temp' null`}, ""},
		{"literal backslash and escape", "@", "1,C:\\temp,\n2,\\\\host,\n3,D:\\x,", []string{`1 'C:\temp' null`, `2 '\host' null`, `3 'D:\x' null`}, ""},
		{"escaped and doubled quote at the end", "@", `1,"a \"b\""",2` + "\n3,b,4", []string{`1 'a "b""' 2`, both[1]}, ""},
		{"RFC 4180 backslash and quote at the end", "@", `1,"a\""",2` + "\n3,b,4", []string{`1 'a\"' 2`, both[1]}, ""},
		{"backslash at the end of a line", "(k, score, name) @", "1,2,C:\\\n3,4,b", []string{`1 'C:\' 2`, both[1]}, ""},
		{"multiline row with an extra field", "@", "2,\"x\ny\",2,9\n3,b,4", both[1:], "2:6: the row has 4 fields"},
		{"multiline row with text after its quote", "@", "2,\"x\ny\"z,2\n3,b,4", both[1:], "1:3: column name: text follows"},
		{"unclosed quote in a title", "@ WITH HEADER = true AND SKIPROWS = 1", "\"Top\nk,name,score\n1,\"a\",2", both[:1], ""},
		{"header of labels", "@ WITH HEADER = true", "K,Who,Points\n1,a,2", both[:1], ""},
		{"labels with an empty key label", "@ WITH HEADER = true", ",name,score\n1,a,2", both[:1], ""},
		{"labels with a misplaced column", "@ WITH HEADER = true", "Id,Score,Who\n1,2,3", nil, `has "Id"`},
		{"labels with a misplaced column in words", "@ WITH HEADER = true", "Id,Sco re,Who\n1,2,3", nil, `has "Id"`},
		{"too few labels", "@ WITH HEADER = true", "Id,Who\n1,a", nil, `has "Id"`},
		{"title as wide as the table", "@ WITH HEADER = true", "Scores,,\nk,score,name\n1,2,3", nil, "line 1 is a title"},
		{"export size on import", "@ WITH MAXOUTPUTSIZE = 1", "1,a,2\n3,b,4", both, ""},
		{"no escape", "@ WITH ESCAPE = ''", `1,"\\host\",`, []string{`1 '\\host\' null`}, ""},
		{"cqlsh's escapes", "@ WITH UNESCAPE = true", `1,C:\\\\new\\nline\\xa0,`, []string{"1 'C:\\new\nline\u00a0' null"}, ""},
		{"maybe cqlsh's escapes", "@", "1,a,2\r\n3,b\\\\nc,\r\n", both[:1], "2:3: column name: " + `"b\\nc" may have cqlsh's escapes`},
		{"not cqlsh's escapes", "@ WITH UNESCAPE = false", "1,C:\\\\new,\r\n", []string{`1 'C:\new' null`}, ""},
		{"ebb's line ending", "@", "1,C:\\\\new,\n", []string{`1 'C:\new' null`}, ""},
		{"a path from Windows", "@", "1,C:\\new,\r\n", []string{`1 'C:\new' null`}, ""},
		{"no escape of cqlsh's", "@", "1,C:\\\\old,\r\n2,C:\\\\new,\r\n", []string{`1 'C:\old' null`, `2 'C:\new' null`}, ""},
		{"later row wins", "@", "1,z,9\n1,a,2", both[:1], ""},
		{"UTF-16", "@", "\xff\xfe1\x00,\x00a\x00,\x002\x00", both[:1], ""},
		{"UTF-16 with no byte-order mark", "@", "1\x00,\x00a\x00,\x002\x00", nil, "ENCODING = 'utf-16le'"},
		{"undecodable", "@", "1,a,2\n3,caf\xe9,4\n", both[:1], "line 2 is not valid UTF-8; name the file's encoding with ENCODING"},
		{"encoding", "@ WITH ENCODING = 'latin1'", "1,caf\xe9,", []string{"1 'café' null"}, ""},
		{"header by name", "@ WITH HEADER = true", " Score ,K,NAME,\n2,1,a,\n4,3,b,", both, ""},
		{"header with a subset of columns", "@ WITH HEADER = true", "name,k\na,1", []string{"1 'a' null"}, ""},
		{"header renamed", "(k, score, name) @ WITH HEADER = true", "k,Points,Who\n1,2,a", both[:1], ""},
		{"header contradicts", "(k, score, name) @ WITH HEADER = true", "Who,k,Points\n1,2,3", nil, `has "Who"`},
		{"header misspelled", "@ WITH HEADER = true", "k,namr\n1,a", nil, "did you mean name?"},
		{"header repeats", "@ WITH HEADER = true", "k,name,Name\n1,a,b", nil, "name twice"},
		{"header lacks the key", "@ WITH HEADER = true", "name\na", nil, "lacks the column k"},
		{"header not given", "@", "K,score,name\n1,2,3", nil, "HEADER = true"},
		{"title", "@ WITH HEADER = true AND SKIPROWS = 1", "Scores\nk,name,score\n1,a,2", both[:1], ""},
		{"title and a blank row", "@ WITH HEADER = true AND SKIPROWS = 2", "Scores\n\nk,name,score\n1,a,2", both[:1], ""},
		{"title as wide as the list", "(k, name, score) @ WITH HEADER = true AND SKIPROWS = 1", "Scores,,\nscore,name,k\n2,a,1", both[:1], ""},
		{"renamed and skipped", "(k, name, score) @ WITH HEADER = true AND SKIPROWS = 1", "x,y,z\n0,,\n1,a,2", both[:1], ""},
		{"blank rows are skipped rows", "@ WITH SKIPROWS = 2", "\"Top\" scores\n\n1,a,2", both[:1], ""},
		{"skip and max", "@ WITH HEADER = true AND SKIPROWS = 1 AND MAXROWS = 2", "k,name,score\n0,,\n1,a,2\n3,b,4\n5,,", both, ""},
		{"skipped column", "(k, x, name, score) @ WITH SKIPCOLS = 'x'", "1,?,a,2", both[:1], ""},
		{"semicolons", "@", "1;a;2", nil, "DELIMITER = ';'"},
		{"tabs", `@ WITH DELIMITER = '\t'`, "1\ta\t2", both[:1], ""},
		{"wide delimiter", "@ WITH DELIMITER = '§'", "1§©§2", []string{"1 '©' 2"}, ""},
		{"invalid value", "@", "1,a,2\n2,é,x\n3,b,4", both, `2:5: column score: "x"`},
		{"short row", "@", "1,a", nil, "1:4: column score: the row has 2 fields"},
		{"null key", "@", ",a,2", nil, "column k: a part of the primary key cannot be null"},
		{"unclosed quote", "@", "1,a,2\n3,\"b,4\n5,c,6", []string{both[0], "5 'c' 6"}, "2:3: column name: its opening quote is never closed"},
		{"after a quote", "@", "2,\"a\"b,2\n3,b,4", both[1:], "text follows its closing quote"},
		{"too many errors", "@ WITH MAXPARSEERRORS = 1", "x,,\n1,a,2\ny,,\n3,b,4", both[:1], "line 3, exceeding MAXPARSEERRORS"},
		{"decimal comma", "@", `1,a,"2,5"`, nil, "DECIMALSEP"},
		{"point under a decimal comma", "@ WITH DECIMALSEP = ','", "1,a,1.234", nil, "DECIMALSEP = ','"},
		{"misplaced thousands", "@ WITH THOUSANDSSEP = ','", `1,a,"1,5"`, nil, "THOUSANDSSEP = ','"},
		{"overflow", "@", "1,a,1e999", nil, "too large"},
		{"unknown option", "@ WITH HEADR = true", "", nil, "did you mean HEADER?"},
		{"invalid option", "@ WITH MAXROWS = -2", "", nil, `MAXROWS cannot be "-2"`},
		{"unknown column", "(k, nam) @", "", nil, "did you mean name?"},
		{"no key", "(name) @", "a", nil, "primary key column k"},
	} {
		for _, regular := range []bool{true, false} {
			mustRun(t, c, "TRUNCATE t")
			actual := importText(t, c, "COPY t "+strings.Replace(test.rest, "@", "FROM 'f'", 1), test.text, regular)
			if (actual == "") != (test.message == "") || !strings.Contains(actual, test.message) {
				t.Errorf("%s: reported %q, expected %q", test.name, actual, test.message)
			}
			if diff := cmp.Diff(test.expected, selectRows(t, c, "SELECT * FROM t")); diff != "" {
				t.Errorf("%s (-expected +actual):\n%s", test.name, diff)
			}
		}
	}
}

// TestImportValueFormats covers the forms that cqlsh 6.2 writes, and similar invalid ones.
func TestImportValueFormats(t *testing.T) {
	c := openConn(t, `CREATE TYPE u (a int, "B c" text, d date)`)
	const dayFirst = " AND DATETIMEFORMAT = '%d/%m/%Y %H:%M:%S.%f'"
	for i, test := range []struct{ typ, options, text, expected string }{ // expected starts with ! for an error message
		{"list<text>", "", `['a''b', '', 'c, "d"]']`, `['a''b', '', 'c, "d"]']`},
		{"list<text>", "", `["a", b]`, `['a', 'b']`},
		{"list<int>", "", "[1, null]", "!cannot hold null"},
		{"list<int>", "", "[1, 2", "!a comma or ]"},
		{"list<int>", "", "[1] 2", "!no more text"},
		{"set<date>", "", "{2020-01-02,2020-01-01}", "{'2020-01-01', '2020-01-02'}"},
		{"map<time, double>", " AND DECIMALSEP = ','", "{12:00:00.000000000: 1,5, 13:00:00.000000000: 2}", "{'12:00:00.000000000': 1.5, '13:00:00.000000000': 2.0}"},
		{"map<int, frozen<list<boolean>>>", " AND BOOLSTYLE = 'yes,no'", "{1: [yes, no], 2:[]}", "{1: [true, false], 2: []}"},
		{"frozen<u>", "", "{a: , B c: 'null', d: 2020-01-02}", `{a: null, "B c": 'null', d: '2020-01-02'}`},
		{"frozen<u>", " AND NULL = 'NIL'", "{a: 1, B c: NIL, d: NIL}", `{a: 1, "B c": null, d: null}`},
		{"frozen<u>", "", "{z: 1}", `!no field "z"`},
		{"tuple<int, text>", "", "(None, 'x')", "(null, 'x')"},
		{"tuple<int>", "", "(1, 2)", "!only 1"},
		{"vector<float, 2>", "", "[1.5]", "!must have 2 elements"},
		{"boolean", "", "yes", "!BOOLSTYLE"},
		{"date", " AND DATETIMEFORMAT = '%d/%m/%Y'", "01/02/2024", "'2024-02-01'"},
		{"date", "", "2029-7-4", "'2029-07-04'"},
		{"date", "", "2029-2-30", "!DATETIMEFORMAT"},
		{"uuid", "", "0123456789AB4DEF8123456789ABCDEF", "01234567-89ab-4def-8123-456789abcdef"},
		{"set<uuid>", "", "{0123456789ab4def8123456789abcdef}", "{01234567-89ab-4def-8123-456789abcdef}"},
		{"uuid", "", "{01234567-89ab-4def-8123-456789abcdef}", "01234567-89ab-4def-8123-456789abcdef"},
		{"timeuuid", "", "0123456789ab4def8123456789abcdef", "!timeuuid"},
		{"date", "", "45000", "!yyyy-mm-dd"},
		{"date", "", "20240229", "!yyyy-mm-dd"},
		{"date", "", "2932897", "'+10000-01-01'"},
		{"timestamp", "", "01/02/2024", "!DATETIMEFORMAT"},
		{"timestamp", dayFirst, "01/02/2024 03:04:05.678", "'2024-02-01 03:04:05.678+0000'"},
		{"timestamp", dayFirst, "30/02/2024 03:04:05.678", "!DATETIMEFORMAT"},
		{"timestamp", dayFirst, "2024-02-01", "'2024-02-01 00:00:00.000+0000'"},
		{"timestamp", " AND DATETIMEFORMAT = '%Y%m%d'", "20241301", "!DATETIMEFORMAT"},
		{"decimal", " AND DECIMALSEP = ',' AND THOUSANDSSEP = '.'", "-1.234.567,50", "-1234567.50"},
	} {
		mustRun(t, c, fmt.Sprintf("CREATE TABLE t%d (k int PRIMARY KEY, v %s)", i, test.typ))
		message := importText(t, c, fmt.Sprintf("COPY t%d FROM 'f' WITH DELIMITER = '|'%s", i, test.options), "1|"+test.text, true)
		actual := selectRows(t, c, fmt.Sprintf("SELECT v FROM t%d", i))
		expected, expectsError := strings.CutPrefix(test.expected, "!")
		if expectsError && (actual != nil || !strings.Contains(message, expected)) || !expectsError && !slices.Equal(actual, []string{expected}) {
			t.Errorf("%s %s: actual %q and the message %q, expected %s", test.typ, test.text, actual, message, test.expected)
		}
	}
}

func TestImportAddsToCounters(t *testing.T) {
	c := openConn(t, "CREATE TABLE t (k int PRIMARY KEY, a counter, b counter)")
	message := importText(t, c, "COPY t FROM 'f'", "1,5,\n1,-2,\n2,,7\n", true)
	if actual := selectRows(t, c, "SELECT * FROM t"); message != "" || !slices.Equal(actual, []string{"1 3 null", "2 null 7"}) {
		t.Errorf("actual %q and the message %q", actual, message)
	}
}

// pipelinedConn reports the results of its rows only at Flush, as a network connection may.
type pipelinedConn struct {
	conn.Conn
	conn.Loader
	results []error
	pending []func(error)
}

func (c *pipelinedConn) Prepare(context.Context, string) (conn.Loader, error) { return c, nil }

func (c *pipelinedConn) Send(_ context.Context, _ [][]byte, _ []bool, done func(error)) {
	c.pending = append(c.pending, done)
}

func (c *pipelinedConn) Flush() error {
	for i, done := range c.pending {
		done(c.results[i])
	}
	c.pending = nil
	return nil
}

func TestImportReportsLineOfPipelinedFailure(t *testing.T) {
	c := &pipelinedConn{Conn: openConn(t, "CREATE TABLE t (k int PRIMARY KEY)"), results: []error{nil, cqlerr.Invalidf("rejected"), errors.New("timeout")}}
	actual := importText(t, c, "COPY t FROM 'f'", "1\n\n2\n3\n", true)
	if expected := "3:1: rejected\nf: stopped at line 4, which may not have been written: timeout"; actual != expected {
		t.Errorf("reported %q, expected %q", actual, expected)
	}
}

func TestImportRejectsOversizedRow(t *testing.T) {
	actual := importText(t, openConn(t, "CREATE TABLE t (k text PRIMARY KEY)"), "COPY t FROM 'f'", "a\n\""+strings.Repeat("x", csv.MaxRecordSize+csv.ChunkSize), true)
	if !strings.Contains(actual, "line 2 is longer than the limit") {
		t.Errorf("reported %.200q", actual)
	}
}

// discardingConn writes nothing, which isolates the cost of reading and converting.
type discardingConn struct {
	conn.Conn
	conn.Loader
}

func (c discardingConn) Prepare(context.Context, string) (conn.Loader, error) { return c, nil }

func (discardingConn) Load(context.Context, [][]byte, []bool) error { return nil }

func BenchmarkImport(b *testing.B) {
	for _, name := range []string{"convert", "load"} {
		b.Run(name, func(b *testing.B) {
			c := openConn(b, "CREATE TABLE t (id int PRIMARY KEY, email text, name text, score double)")
			if name == "convert" {
				c = discardingConn{Conn: c}
			}
			var text strings.Builder
			for i := range b.N {
				fmt.Fprintf(&text, "%d,user%[1]d@example.org,\"Name, %[1]d\",%d.25\n", i, i%1000)
			}
			b.ReportAllocs()
			b.ResetTimer()
			if message := importText(b, c, "COPY t FROM 'f'", text.String(), true); message != "" {
				b.Fatal(message)
			}
			b.StopTimer()
		})
	}
}

func FuzzImport(f *testing.F) {
	f.Add(`1,"a\"b","{'k': [(1, {a: 2})]}"` + "\r\n2,\\=,\n")
	c := discardingConn{Conn: openConn(f, "CREATE TYPE u (a int)", "CREATE TABLE t (k int PRIMARY KEY, a text, b map<text, frozen<list<tuple<int, u>>>>)")}
	f.Fuzz(func(t *testing.T, text string) {
		whole := importText(t, c, "COPY t FROM 'f'", text, true)
		byteByByte := importText(t, c, "COPY t FROM 'f'", text, false)
		if whole != byteByByte {
			t.Errorf("read whole: %s\nread a byte at a time: %s", whole, byteByByte)
		}
	})
}
