package cqltext

import "testing"

func TestSpanBoundaries(t *testing.T) {
	for _, testCase := range []struct {
		text string
		kind SpanKind
		// span is the start of text up to the end that FindEnd returns, or "" if there is none.
		span string
	}{
		{"", NoSpan, ""},
		{"-1", NoSpan, ""},
		{"$", NoSpan, ""},
		{`'a"--' b`, String, `'a"--'`},
		{"'a''b'", String, "'a'"},
		{"'a", String, ""},
		{`"a'" b`, QuotedName, `"a'"`},
		{"$$a$'$$ b", DollarString, "$$a$'$$"},
		{"-- a\r\nb", LineComment, "-- a"},
		{"// a\nb", LineComment, "// a"},
		{"-- a", LineComment, ""},
		{"/*/* a */ */", BlockComment, "/*/* a */"},
		{"/*/", BlockComment, ""},
	} {
		kind, openerLength := MatchOpener(testCase.text)
		span := ""
		if kind != NoSpan {
			body := testCase.text[openerLength:]
			end := FindEnd(body, kind)
			if bytesEnd := FindEnd([]byte(body), kind); bytesEnd != end {
				t.Errorf("%q: end is %d in a string and %d in a byte slice", testCase.text, end, bytesEnd)
			}
			if end >= 0 {
				span = testCase.text[:openerLength+end]
			}
		}
		if kind != testCase.kind || span != testCase.span {
			t.Errorf("%q: got kind %d and %q, expected kind %d and %q", testCase.text, kind, span, testCase.kind, testCase.span)
		}
	}
}

func TestScanQuoted(t *testing.T) {
	for _, testCase := range []struct {
		text       string
		end        int
		hasEscapes bool
	}{{"''", 2, false}, {"'a' 'b'", 3, false}, {`"a""b" c`, 6, true}, {"''''", 4, true}, {"'a''", -1, false}} {
		end, hasEscapes := ScanQuoted(testCase.text, 0)
		if end != testCase.end || hasEscapes != testCase.hasEscapes {
			t.Errorf("got end %d and hasEscapes %v, expected %+v", end, hasEscapes, testCase)
		}
	}
}

func TestUnquote(t *testing.T) {
	for quoted, expected := range map[string]string{"''": "", `'it''s ""'`: `it's ""`, `"a""b"`: `a"b`, "$$''$$": "''"} {
		if actual := Unquote(quoted); actual != expected {
			t.Errorf("%s: got %q, expected %q", quoted, actual, expected)
		}
	}
}
