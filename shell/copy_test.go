package shell

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCopyFromStdinReadsInlineRows(t *testing.T) {
	after := "\\.\n" + formatInsert(9, "z") + ";"
	for _, c := range []struct {
		script, stderr string
		stored         []string
	}{
		{"COPY t FROM STDIN;\n1,a\n2,\"b\nb\"\n" + after, "", []string{"a", "b\nb", "z"}},
		{"COPY t FROM STDIN;\n1,.\n.\r\n" + formatInsert(9, "z") + ";", "", []string{".", "z"}},
		{"COPY t FROM STDIN;\n1,\"a\n2,b\n.\n" + formatInsert(9, "z") + ";", "1 invalid row", []string{"b", "z"}},
		{"COPY t FROM STDIN; \r\n1,a\r\n", "", []string{"a"}},
		{"COPY t FROM STDIN; /* rows */\n1,a\n" + after, "", []string{"a", "z"}},
		{"COPY t\nFROM STDIN;\n1,a\nx,b\n" + after, "s.cql:4:1: column k", []string{"a", "z"}},
		{"COPY t FROM STDIN WITH MAXROWS = 1;\n1,a\n2,b\n" + after, "", []string{"a", "z"}},
		{"COPY t FROM STDIN WITH NOPE = 1;\n" + formatInsert(1, "data") + ";\n" + after, "NOPE", []string{"z"}},
		{"COPY t FROM 'f' WITH HEADER = true", "truncated", nil},
		{"COPY t TO STDOUT", "", nil},
	} {
		db := newTableConn(t)
		actual := runPipedScript(t, db, Options{Continue: true}, c.script)
		if (actual.err == nil) != (c.stderr == "") || !strings.Contains(actual.stderr, c.stderr) || !slices.Equal(selectValues(t, db), c.stored) {
			t.Errorf("%q: stored %q, with the result %+v", c.script, selectValues(t, db), actual)
		}
	}
}

func TestCopyFromStandardInput(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "load.cql", "COPY t FROM STDIN; -- from a pipe\n\n-- it's the end\n/* of\nthis */\n")
	writeFile(t, "rows.cql", "COPY t (v, k) FROM STDIN;\n\n--x,1\n//y,2\n\\.\n")
	for script, expected := range map[string][]string{
		"COPY t FROM STDIN WITH MAXROWS = 0; COPY t FROM STDIN": {"c"},
		"SOURCE 'load.cql'": {"a", "b\r\n"},
		"SOURCE 'rows.cql'": {"--x", "//y"},
	} {
		c := newTableConn(t)
		var out bytes.Buffer
		sh := New(c, Options{Stdin: strings.NewReader("1,a\n2,\"b\r\n\"\n\\.\n3,c"), Stdout: &out, Stderr: &out})
		if err := sh.RunText(t.Context(), "-e", script); err != nil || !slices.Equal(selectValues(t, c), expected) {
			t.Errorf("%s: stored %q, printed %q and ended with %v", script, selectValues(t, c), &out, err)
		}
	}
}

func TestCopyKeepsPeriodInPipedData(t *testing.T) {
	var output bytes.Buffer
	sh := New(newTableConn(t), Options{Stdin: strings.NewReader("a\n.\nb\n"), Stdout: &output, Stderr: &output})
	err := sh.RunText(t.Context(), "-e", "CREATE TABLE w (word text PRIMARY KEY); COPY w FROM STDIN; SELECT * FROM w WHERE word = 'b'")
	if err != nil || !strings.Contains(output.String(), "3 rows imported") {
		t.Errorf("printed %q with error %v, expected 3 imported rows", &output, err)
	}
}

func TestCopyPrintsNotices(t *testing.T) {
	for rows, expected := range map[string]string{
		"k,v\n1,a\n":                    "",
		"Id,Value\n1,a\n":               "s.cql: the header in line 2 has labels that are not column names, so the fields are loaded in the order (k, v)\n",
		"k,v\n1,C:\\temp\n2,\\\\host\n": "s.cql: \\ was read as an escape in line 4 and as text in line 3; if \\ is plain text in this file, add ESCAPE = ''\n",
	} {
		actual := runPipedScript(t, newTableConn(t), Options{}, "COPY t FROM STDIN WITH HEADER = true;\n"+rows)
		if actual.err != nil || actual.stderr != expected {
			t.Errorf("%q: result %+v, expected the notice %q", rows, actual, expected)
		}
	}
}

func TestCopyWritesRejectedRowsToErrFile(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "a1.csv", "v,k\na,1\nb,two\n")
	writeFile(t, "a2.csv", "v,k\nc,3\n\"d\nd\",\n")
	c := newTableConn(t)
	actual := runPipedScript(t, c, Options{}, "COPY t FROM 'a*.csv' WITH HEADER = true AND ERRFILE = 'rejected';")
	if !errors.Is(actual.err, ErrFailed) || actual.stdout != "2 rows imported into ks.t.\n" ||
		!strings.HasPrefix(actual.stderr, "a1.csv:3:3: column k: ") || !strings.Contains(actual.stderr, "\na2.csv:4:4: column k: ") {
		t.Errorf("the result is %+v", actual)
	}
	if rejected := readOptionalFile(t, "rejected"); rejected != "v,k\nb,two\n\"d\nd\",\n" {
		t.Errorf("ERRFILE contains %q", rejected)
	}
	if actual := runPipedScript(t, c, Options{}, "COPY t FROM 'rejected' WITH ERRFILE = './rejected';"); !strings.Contains(actual.stderr, "being imported") {
		t.Errorf("the result is %+v", actual)
	}
}

func TestCopyToFailureKeepsExistingFile(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "out", "before")
	c := newTableConn(t)
	actual := runPipedScript(t, c, Options{}, formatInsert(1, "é日")+"; COPY t TO 'out' WITH ENCODING = 'latin1';")
	files, _ := filepath.Glob("*")
	if !strings.Contains(actual.stderr, `latin1 cannot write "日"`) || readOptionalFile(t, "out") != "before" || len(files) != 1 {
		t.Errorf("left %q, with the result %+v", files, actual)
	}
	if os.Symlink("out", "link") != nil {
		return // Windows may forbid it
	}
	if actual := runPipedScript(t, c, Options{}, "COPY t TO 'link';"); actual.stdout != "1 row exported to link.\n" || readOptionalFile(t, "out") != "1,é日\n" {
		t.Errorf("wrote %q, with the result %+v", readOptionalFile(t, "out"), actual)
	}
}

func TestConsistencyAndTracingCommands(t *testing.T) {
	actual := runPipedScript(t, newTableConn(t), Options{}, "consistency quorum\nCONSISTENCY;\nSERIAL CONSISTENCY local_serial;\nSERIAL CONSISTENCY\nTRACING OFF;\nCONSISTENCY MOST\n")
	expected := "Consistency level set to QUORUM.\nCurrent consistency level is QUORUM.\n" +
		"Serial consistency level set to LOCAL_SERIAL.\nCurrent serial consistency level is LOCAL_SERIAL.\nTRACING is already OFF\n"
	if actual.stdout != expected || !strings.HasPrefix(actual.stderr, "s.cql:6:1: ") {
		t.Errorf("the result is %+v", actual)
	}
}
