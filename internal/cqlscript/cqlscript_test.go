package cqlscript

import (
	"slices"
	"strings"
	"testing"
)

func findTestCommand(firstWord string) (Command, bool) {
	switch firstWord {
	case "HELP":
		return Command{Name: "HELP", EndsAtNewline: true}, true
	case "COPY":
		return Command{Name: "COPY", MayWrite: func(text string) bool { return strings.Contains(text, "FROM") }}, true
	default:
		return Command{}, false
	}
}

func TestReaderDetectsTruncation(t *testing.T) {
	const rejected, readError = "<rejected>", "<read error>"
	stream := Options{IsStream: true, RequireDumpEnd: true, FindCommand: findTestCommand}
	for name, test := range map[string]struct {
		options  Options
		input    string
		expected []string
	}{
		"unterminated write in a file":   {Options{}, "USE a; TRUNCATE t", []string{"USE a", "TRUNCATE t"}},
		"unterminated write in a stream": {stream, "USE a; TRUNCATE t", []string{"USE a", rejected}},
		"unterminated read":              {Options{IsStream: true}, "desc t", []string{"desc t"}},
		"unterminated reading command":   {stream, "HELP\nCOPY t TO 'f'", []string{"HELP", "COPY t TO 'f'"}},
		"unterminated writing command":   {stream, "COPY t FROM 'f'", []string{rejected}},
		"unclosed comment":               {Options{}, "USE a; /*", []string{"USE a", rejected}},
		"complete dump":                  {stream, "-- ebb dump\nUSE a;\n-- end of ebb dump\n", []string{"USE a"}},
		"truncated dump":                 {stream, "-- ebb dump\nUSE a;\n", []string{"USE a", readError}},
		"dump end not required":          {Options{}, "-- ebb dump\nUSE a;\n", []string{"USE a"}},
	} {
		var actual []string
		for statement, err := range NewReader(strings.NewReader(test.input), test.options).All() {
			switch {
			case err != nil:
				actual = append(actual, readError)
			case statement.Err != nil:
				actual = append(actual, rejected)
			default:
				actual = append(actual, statement.Text)
			}
		}
		if !slices.Equal(actual, test.expected) {
			t.Errorf("%s: read %q, expected %q", name, actual, test.expected)
		}
	}
}
