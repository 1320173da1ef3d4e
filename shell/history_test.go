package shell

import "testing"

func TestFormatHistoryEntry(t *testing.T) {
	for statement, expected := range map[string]string{
		"SELECT a, -- why\n\tb FROM/**/t":               "SELECT a, b FROM t;",
		"INSERT INTO t (v) VALUES ('a\n-- b')":          "INSERT INTO t (v) VALUES ('a\n-- b');",
		"expand on":                                     "expand on",
		"SELECT password FROM users":                    "SELECT password FROM users;",
		"CREATE ROLE r WITH PassWord = 'secret'":        "",
		"UPDATE u SET passwd = $$secret$$ WHERE id = 1": "",
		"login ada secret":                              "",
	} {
		if actual, ok := formatHistoryEntry(statement); actual != expected || ok != (expected != "") {
			t.Errorf("%q gave %q, %t; expected %q", statement, actual, ok, expected)
		}
	}
}
