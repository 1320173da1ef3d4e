package csvcopy

import (
	"bytes"
	stdcsv "encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/csv"
)

// randomSpecialText returns text made of characters that are special to CSV, CQL or a spreadsheet.
func randomSpecialText(random *rand.Rand) []byte {
	parts := []string{`"`, `'`, `\`, ",", ";", "|", "\n", "\r", "\r\n", "\t", " ", "=", "-", "@", ".", "n", "N", "null", "é", "\x00", "\uFEFF", "]", ": ", "0"}
	text := []byte{}
	for range random.IntN(5) {
		text = append(text, parts[random.IntN(len(parts))]...)
	}
	return text
}

func randomValue(random *rand.Rand, t *types.Type, nullable bool) []byte {
	switch {
	case nullable && random.IntN(6) == 0:
		return nil
	case t.Kind == types.KindText:
		return randomSpecialText(random)
	case t.Kind == types.KindBoolean:
		return types.AppendBool(nil, random.IntN(2) == 0)
	case t.Kind == types.KindTime:
		return t.AppendInt(nil, random.Int64N(24*3600e9))
	case t.Kind == types.KindTimestamp:
		return t.AppendInt(nil, random.Int64()>>random.IntN(32)-1e12)
	case t.Kind == types.KindDuration:
		return types.Duration{Months: -random.Int32N(30), Days: -random.Int32N(9), Nanoseconds: -random.Int64N(1e15)}.Append(nil)
	case t.Kind == types.KindDecimal:
		return types.Varint.AppendInt(types.Int.AppendInt(nil, random.Int64N(40)-20), random.Int64()>>random.IntN(64)-5)
	case t.Kind == types.KindInt && random.IntN(4) == 0:
		return make([]byte, 4*random.IntN(2))
	case t.IsScalar():
		for { // any bytes that are valid for the type
			value := make([]byte, 1<<random.IntN(5))
			for i := range value {
				value[i] = byte(random.Uint32())
			}
			if value, err := t.Normalize(value); err == nil {
				return value
			}
		}
	}
	count := len(t.Elems)
	if t.IsCollection() {
		count *= random.IntN(3)
	}
	elements := make([][]byte, max(count, t.Dimension))
	for i := range elements {
		elements[i] = randomValue(random, t.Elems[i%len(t.Elems)], t.Kind == types.KindTuple || t.Kind == types.KindUDT)
	}
	value, _ := t.Build(nil, elements)
	return value
}

func TestRoundTripPreservesValues(t *testing.T) {
	kinds := strings.Split("text;ascii;bigint;blob;boolean;date;decimal;double;duration;float;inet;int;smallint;time;timestamp;timeuuid;tinyint;uuid;varint;"+
		"list<text>;set<date>;map<time, double>;map<text, frozen<list<int>>>;frozen<map<inet, timestamp>>;tuple<text, int, frozen<u>>;u;"+
		"map<frozen<tuple<int, text>>, frozen<set<decimal>>>;vector<float, 2>", ";")
	names, definitions := "", ""
	for i, kind := range kinds {
		names += fmt.Sprintf(", c%d", i)
		definitions += fmt.Sprintf(" c%d %s,", i, kind)
	}
	c := openConn(t, `CREATE TYPE u (a int, "B: 'c'" text, d date)`,
		"CREATE TABLE a (k int,"+definitions+" PRIMARY KEY (k))", "CREATE TABLE b (k int,"+definitions+" PRIMARY KEY (k))")
	loader, err := c.Prepare(t.Context(), "INSERT INTO a (k"+names+") VALUES (?"+strings.Repeat(", ?", len(kinds))+")")
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for k := range int64(150) {
		values := [][]byte{types.Int.AppendInt(nil, k)}
		for _, marker := range loader.BindMarkers()[1:] {
			values = append(values, randomValue(random, marker.Type, true))
		}
		if err := loader.Load(t.Context(), values, nil); err != nil {
			t.Fatal(err)
		}
	}
	expected := selectRows(t, c, "SELECT * FROM a")
	for _, options := range []string{
		"", " WITH HEADER = true AND ENCODING = 'utf-16'", ` WITH NULL = '\N' AND ESCAPE = '"'`, ` WITH NULL = '\N' AND DELIMITER = '\t'`,
		" WITH NULL = '0' AND DELIMITER = ' ' AND QUOTE = '''' AND ESCAPE = '|'", " WITH NULL = 'null' AND THOUSANDSSEP = ','",
		" WITH DELIMITER = ';' AND DECIMALSEP = ',' AND THOUSANDSSEP = '.' AND BOOLSTYLE = '1,0' AND DATETIMEFORMAT = '%d.%m.%Y, %T.%f'",
	} {
		unguarded := " WITH FORMULAGUARD = false" + strings.Replace(options, " WITH ", " AND ", 1)
		for _, exportOptions := range []string{options, unguarded} {
			mustRun(t, c, "TRUNCATE b")
			if message := importText(t, c, "COPY b FROM 'f'"+options, exportText(t, c, "COPY a TO 'f'"+exportOptions), true); message != "" {
				t.Errorf("%s: %.1000s", exportOptions, message)
			} else if diff := cmp.Diff(expected, selectRows(t, c, "SELECT * FROM b")); diff != "" {
				t.Errorf("%s (-expected +actual):\n%.2000s", exportOptions, diff)
			}
		}
	}
}

func TestFormulaGuardOption(t *testing.T) {
	c := openConn(t, "CREATE TABLE t (k text PRIMARY KEY, v text)", `INSERT INTO t (k, v) VALUES ('=1', 'a",-2')`)
	for options, expected := range map[string]string{
		"":                           `\=1,"a\",\-2"`,
		" WITH FORMULAGUARD = true":  `\=1,"a\",\-2"`,
		" WITH FORMULAGUARD = false": `=1,"a\",-2"`,
	} {
		if actual := exportText(t, c, "COPY t TO STDOUT"+options); actual != expected+"\n" {
			t.Errorf("%q: exported %q, expected %q", options, actual, expected)
		}
	}
	for statement, expected := range map[string]string{
		"COPY t TO STDOUT WITH FORMULAGUARD = true AND ESCAPE = ''": "needs an ESCAPE",
		"COPY t FROM STDIN WITH FORMULAGUARD = false":               "COPY TO only",
	} {
		if _, err := Parse(statement); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: error %v, expected %q", statement, err, expected)
		}
	}
}

func TestFormulaGuardEscapesEverySpreadsheetCell(t *testing.T) {
	random, w := rand.New(rand.NewPCG(3, 4)), defaultOptions.newWriter()
	for range 5000 {
		text := slices.Concat(randomSpecialText(random), randomSpecialText(random))
		written := w.AppendField(nil, text, true)
		// A spreadsheet follows RFC 4180 or, after text that follows a closing quote, ends the field at the next comma.
		cells, err := stdcsv.NewReader(bytes.NewReader(written)).Read()
		if err != nil {
			_, after, _ := strings.Cut(string(written), `\"`)
			cells = strings.FieldsFunc(after, func(r rune) bool { return strings.ContainsRune(",;\r\n", r) })
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && strings.IndexByte(csv.FormulaPrefixes, cell[0]) >= 0 }) {
			t.Fatalf("%q is written %q", text, written)
		}
	}
}

func TestExportFormat(t *testing.T) {
	c := openConn(t, "CREATE TABLE t (k int, c int, z text STATIC, l list<int>, v text, PRIMARY KEY (k, c))",
		`INSERT INTO t (k, c, v) VALUES (1, -1, '=1+1')`, `INSERT INTO t (k, c, v, l) VALUES (1, 2, '', [1, 2])`,
		`INSERT INTO t (k, c, v) VALUES (1, 3, 'a"b\')`, "INSERT INTO t (k, z) VALUES (2, 'alone')")
	expected := "k,c,l,v,z\n1,-1,,\\=1+1,\n1,2,\"[1, 2]\",\"\",\n1,3,,\"a\\\"b\\\\\",\n2,,,,alone\n"
	if actual := exportText(t, c, "COPY t TO STDOUT WITH HEADER = true"); actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
	if actual := exportText(t, c, "COPY t (z) TO STDOUT WITH BEGINTOKEN = -4069959284402364209 AND ENDTOKEN = 0"); actual != "alone\n" {
		t.Errorf("the token range after key 1 contains %q", actual)
	}
	mustRun(t, c, "TRUNCATE t")
	if message := importText(t, c, "COPY t FROM 'f' WITH HEADER = true AND TTL = 60", expected, true); message != "" {
		t.Error(message)
	}
	if diff := cmp.Diff([]string{"-1 60 null", "2 60 null", "3 60 null", "null null 60"}, selectRows(t, c, "SELECT c, TTL(v), TTL(z) FROM t")); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}
