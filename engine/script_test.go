package engine

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestScriptStopsAtFirstError(t *testing.T) {
	for _, testCase := range []struct {
		invalidCQL, position string
		kind                 ErrorKind
	}{
		{"  INSERT INTO t (k, c)\nVALUES (1 1);", "3:11", Syntax},
		{"  INSERT INTO t (k, c) VALUES (1, 3000000000);", "2:3", Invalid},
		{"  /* never closed", "2:3", Syntax},
	} {
		db, _ := openInMemory(t)
		err := db.RunScript(background, strings.NewReader("INSERT INTO t (k, c) VALUES (1, 1);\n"+testCase.invalidCQL+"\nINSERT INTO t (k, c) VALUES (1, 2);"))
		expectErrorKind(t, err, testCase.kind, "line "+testCase.position+": ")
		e, ok := errors.AsType[*ScriptError](err)
		if !ok || fmt.Sprint(e.Line, ":", e.Column) != testCase.position {
			t.Errorf("%q: got error %#v, expected a ScriptError at %s", testCase.invalidCQL, err, testCase.position)
		}
		expectRows(t, db, `SELECT c FROM t`, "1")
	}
}

func TestScriptLastStatementWithoutSemicolon(t *testing.T) {
	db, _ := openInMemory(t)
	newStream := func(text string) io.Reader { return io.MultiReader(strings.NewReader(text)) }
	requireNoError(t, db.RunScript(background, strings.NewReader("\uFEFFUSE system;; INSERT INTO ks.t (k, c) VALUES (1, 1)")))
	requireNoError(t, db.RunScript(background, newStream("select * FROM t")))
	expectErrorKind(t, db.RunScript(background, newStream("DELETE FROM t WHERE k = 1")), Syntax, "truncated")
	expectRows(t, db, `SELECT c FROM t`, "1")
}

func TestScriptBatchedWritesKeepOrder(t *testing.T) {
	db, _ := openInMemory(t)
	const writeCount = 6000
	var script strings.Builder
	for i := range writeCount {
		fmt.Fprintf(&script, "INSERT INTO t (k, c, n) VALUES (1, %d, %d);\n", i%3, -i)
	}
	script.WriteString(`DELETE FROM t WHERE k = 1 AND c < 2; INSERT INTO t (k, c, n) VALUES (1, 1, 7) USING TTL 9;
		UPDATE t SET v = 'seen' WHERE k = 1 AND c = 1 IF n = 7; INSERT INTO t (k, c) VALUES (1, 1) IF NOT EXISTS;
		ADVANCE 4s; UPDATE t USING TTL 9 SET n = 8 WHERE k = 1 AND c = 3;`)
	requireNoError(t, db.RunScript(background, strings.NewReader(script.String())))
	expectRows(t, db, `SELECT c, v, n, TTL(n) FROM t`, fmt.Sprintf("1 'seen' 7 5; 2 null %d null; 3 null 8 9", 1-writeCount))
}

// hookReader is an empty reader that calls the function when it is read.
type hookReader func()

func (f hookReader) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func TestScriptCommitsAndUnlocksBeforeReadingInput(t *testing.T) {
	db, _ := openInMemory(t)
	isHookCalled := false
	hook := hookReader(func() {
		isHookCalled = true
		requireNoError(t, db.Exec(background, `INSERT INTO t (k, c) VALUES (1, 2)`))
		expectRows(t, db, `SELECT c FROM t`, "1; 2")
	})
	requireNoError(t, db.RunScript(background, io.MultiReader(strings.NewReader("INSERT INTO t (k, c) VALUES (1, 1);\n"), hook)))
	if !isHookCalled {
		t.Error("RunScript did not read past the first statement")
	}
}

func TestScriptLoadAllowsBufferReuseAndSkipsInvalidRows(t *testing.T) {
	db, _ := openInMemory(t)
	wire := db.Session().Wire()
	insert, err := wire.Prepare(background, `INSERT INTO t (k, c, v) VALUES (1, ?, ?)`, "")
	requireNoError(t, err)
	script := wire.Script()
	values := [][]byte{make([]byte, 4), make([]byte, 1)}
	for i, v := range []byte("a\xffb") {
		values[0][3] = byte(i)
		values[1][0] = v
		err := script.Load(background, insert, values, nil)
		isInvalidUTF8 := v == 0xff
		if (err != nil) != isInvalidUTF8 {
			t.Errorf("row %d: got error %v, expected an error: %t", i, err, isInvalidUTF8)
		}
	}
	requireNoError(t, script.Flush())
	expectRows(t, db, `SELECT c, v FROM t`, "0 'a'; 2 'b'")
}
