package parser

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// repeatingReader repeats text indefinitely.
type repeatingReader struct {
	text string
	pos  int
}

func (repeat *repeatingReader) Read(p []byte) (int, error) {
	n := copy(p, repeat.text[repeat.pos:])
	repeat.pos = (repeat.pos + n) % len(repeat.text)
	return n, nil
}

func isExit(word string) bool { return word == "exit" }

func splitAll(repeat io.Reader) (found []string) {
	s := NewSplitter(repeat)
	s.LineCommand = isExit
	for {
		statement, err := s.Next()
		switch {
		case errors.Is(err, io.EOF):
			return found
		case err != nil:
			statement.Text = err.Error()
		case statement.Terminated:
			statement.Text += ";"
		}
		found = append(found, fmt.Sprintf("%d:%d-%d %s", statement.Line, statement.Column, statement.EndLine, statement.Text))
	}
}

var splitCases = map[string][]string{
	"\uFEFFa;;\r\n 'é;''';\"b;\"\n;c":                       {"1:1-1 a;", "2:2-2 'é;''';", "2:9-3 \"b;\"\n;", "3:2-3 c"},
	"-- ;\n/*/;**/ a $$;$;$$ // ;\r-1/2; -- end":            {"2:9-2 a $$;$;$$ // ;\r-1/2;"},
	"begin batch a; 'apply batch'; xxxxxxapply batch;b":     {"1:1-1 begin batch a; 'apply batch'; xxxxxxapply batch;b"},
	"BEGIN BATCH a;\nAPPLY/**/BATCH; BEGIN; beginning a b;": {"1:1-2 BEGIN BATCH a;\nAPPLY/**/BATCH;", "2:17-2 BEGIN;", "2:24-2 beginning a b;"},
	"exit\nexits\n;":                               {"1:1-1 exit;", "2:1-3 exits\n;"},
	"a;\n /* b;":                                   {"1:1-1 a;", "2:2-2 line 1:1: " + unclosedCommentMessage},
	"#!/bin/ebb\na; # it's; b\r\nc;#":              {"2:1-2 a;", "3:1-3 c;"},
	"a\n\t# it's;\nb # c; '\n# d';":                {"1:1-3 a\n\t       \nb # c;", "3:8-4 '\n# d';"},
	"BEGIN BATCH\n# APPLY BATCH;\na; APPLY BATCH;": {"1:1-3 BEGIN BATCH\n              \na; APPLY BATCH;"},
	"a 'b;": {"1:1-1 a 'b;"},
}

func TestSplitterFindsStatements(t *testing.T) {
	for script, expected := range splitCases {
		if actual := splitAll(strings.NewReader(script)); !slices.Equal(actual, expected) {
			t.Errorf("%q:\n got %q\nexpected %q", script, actual, expected)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for script := range splitCases {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		whole := splitAll(strings.NewReader(script))
		bytewise := splitAll(iotest.OneByteReader(strings.NewReader(script)))
		if !slices.Equal(whole, bytewise) {
			t.Errorf("read whole %q, a byte at a time %q", whole, bytewise)
		}
	})
}

func TestSplitterDoesNotReadAhead(t *testing.T) {
	secondReader := strings.NewReader("c;")
	s := NewSplitter(io.MultiReader(strings.NewReader("a;b;"), secondReader))
	for _, unread := range []int{2, 2, 0} {
		if statement, err := s.Next(); err != nil || secondReader.Len() != unread {
			t.Errorf("%q, %v with %d bytes unread, expected %d", statement.Text, err, secondReader.Len(), unread)
		}
	}
}

func TestSplitterBoundsMemory(t *testing.T) {
	newOversizedText := func() io.Reader {
		return io.LimitReader(&repeatingReader{text: strings.Repeat("x;", 4096)}, MaxStatementSize+readSize)
	}
	s := NewSplitter(io.MultiReader(strings.NewReader("/*"), newOversizedText(), strings.NewReader("*/a;'"), newOversizedText(), strings.NewReader("';b;")))
	if statement, err := s.Next(); statement.Text != "a" || cap(s.buf) > readSize {
		t.Errorf("after a long comment: %q, %v, with a buffer of %d", statement.Text, err, cap(s.buf))
	}
	var e *Error
	if _, err := s.Next(); !errors.As(err, &e) || !e.Limit {
		t.Errorf("a long statement returned %v", err)
	}
	if statement, err := s.Next(); statement.Text != "b" {
		t.Errorf("after a long statement: %q, %v", statement.Text, err)
	}
}

func TestSplitterReadLine(t *testing.T) {
	for _, after := range []string{"", " -- rows", " # rows", " /* rows */", "/*/ a\n; */ /**/ // b"} {
		s := NewSplitter(strings.NewReader("copy;" + after + "\r\n/*1,';\r\n\nb;"))
		first, _ := s.Next()
		data, _ := s.ReadLine()
		blank, _ := s.ReadLine()
		last, _ := s.Next()
		if first.Text != "copy" || data != "/*1,';" || blank != "" || last.Text != "b" || last.Line != 4+strings.Count(after, "\n") {
			t.Errorf("%q: got %v, %q, %q, %v", after, first, data, blank, last)
		}
	}
	s := NewSplitter(strings.NewReader("copy; /* rows\n1\n"))
	_, _ = s.Next()
	if line, err := s.ReadLine(); err == nil || err.Error() != unclosedCommentMessage {
		t.Errorf("an unclosed comment returned %q, %v", line, err)
	}
}

func TestComplete(t *testing.T) {
	for text, expected := range map[string]bool{
		"": true, "a; -- b": true, "# it's": true, "exit": true, "a; b": false, "a ';": false, "/* a;": false, "BEGIN BATCH a;": false,
	} {
		if Complete(text, isExit) != expected {
			t.Errorf("%q: expected %v", text, expected)
		}
	}
}
