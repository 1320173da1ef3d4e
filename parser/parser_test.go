package parser

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ebbdb/ebb/parser/ast"
)

func newInteger(text string) *ast.Literal { return &ast.Literal{Kind: ast.Integer, Text: text} }

func newDuration(text string) *ast.Literal { return &ast.Literal{Kind: ast.Duration, Text: text} }

var (
	table    = ast.Name{Name: "t"}
	intType  = &ast.Type{Name: ast.Name{Name: "int"}}
	whereKey = []ast.Relation{{Columns: []string{"k"}, Value: newInteger("1")}}
)

var parseCases = map[string]ast.Statement{
	`SELECT JSON json AS "A""b", TTL(*) FROM Ks.t WHERE (a, b) IN (?, :x) ORDER BY a DESC LIMIT ?;`: &ast.Select{
		JSON:      true,
		Selectors: []ast.Selector{{Expr: &ast.Column{Name: "json"}, Alias: `A"b`}, {Expr: &ast.CellInfo{}}},
		Table:     ast.Name{Keyspace: "ks", Name: "t"},
		Where: []ast.Relation{{
			Kind: ast.TupleRelation, Columns: []string{"a", "b"}, Op: ast.In,
			Values: []ast.Expr{&ast.Marker{}, &ast.Marker{Index: 1, Name: "x"}},
		}},
		OrderBy: []ast.Ordering{{Column: "a", Descending: true}},
		Limit:   &ast.Marker{Index: 2},
	},
	`SELECT 1 - 2 * 3 - 4, m[1..2] FROM t`: &ast.Select{Table: table, Selectors: []ast.Selector{
		{Expr: &ast.Binary{Op: '-', Right: newInteger("4"), Left: &ast.Binary{
			Op: '-', Left: newInteger("1"), Right: &ast.Binary{Op: '*', Left: newInteger("2"), Right: newInteger("3")},
		}}},
		{Expr: &ast.Slice{Value: &ast.Column{Name: "m"}, From: newInteger("1"), To: newInteger("2")}},
	}},
	`UPDATE t USING KEEP TTL SET c = c -1, l = [?] + l, s -= {}, u.f = null WHERE k = 1 IF m[2] != 3`: &ast.Update{
		Table: table, Using: ast.Using{KeepTTL: true}, Where: whereKey,
		Set: []ast.Assignment{
			{Target: ast.Target{Column: "c"}, Op: ast.Add, Value: newInteger("-1")},
			{Target: ast.Target{Column: "l"}, Op: ast.Prepend, Value: &ast.List{Elems: []ast.Expr{&ast.Marker{}}}},
			{Target: ast.Target{Column: "s"}, Op: ast.Subtract, Value: &ast.Set{}},
			{Target: ast.Target{Column: "u", Field: "f"}, Value: &ast.Null{}},
		},
		If: []ast.Condition{{Target: ast.Target{Column: "m", Key: newInteger("2")}, Op: ast.NotEq, Value: newInteger("3")}},
	},
	`BEGIN UNLOGGED BATCH INSERT INTO t JSON ? DEFAULT UNSET; TOUCH a FROM t USING EXPIRY ? WHERE k = 1 RETURNING * APPLY BATCH`: &ast.Batch{
		Kind: ast.UnloggedBatch,
		Statements: []ast.Statement{
			&ast.Insert{Table: table, JSON: &ast.Marker{}, DefaultUnset: true},
			&ast.Touch{Columns: []string{"a"}, Table: table, Using: ast.Using{Expiry: &ast.Marker{Index: 1}}, Where: whereKey, Returning: &ast.Returning{}},
		},
	},
	`CREATE TABLE t (key int, ttl int STATIC DEFAULT TTL 5, PRIMARY KEY ((key), c),) WITH CLUSTERING ORDER BY (c DESC) AND o = {'a': 1}`: &ast.CreateTable{
		Table:       table,
		Columns:     []ast.ColumnDef{{Name: "key", Type: intType}, {Name: "ttl", Type: intType, Static: true, DefaultTTL: newInteger("5")}},
		PrimaryKeys: []ast.PrimaryKey{{Partition: []string{"key"}, Clustering: []string{"c"}}},
		Order:       []ast.Ordering{{Column: "c", Descending: true}},
		Properties:  []ast.Property{{Name: "o", IsMap: true, Map: map[string]string{"a": "1"}}},
	},
	`TOUCH a FROM t USING EXPIRY b + 30d ALLOW FILTERING`: &ast.Touch{
		Columns: []string{"a"}, Table: table, AllowFiltering: true,
		Using: ast.Using{Expiry: &ast.Binary{Op: '+', Left: &ast.Column{Name: "b"}, Right: newDuration("30d")}},
	},
	`TOUCH * FROM t USING MIN TTL ? WHERE k = 1 IF max = 2 RETURNING min`: &ast.Touch{
		AllColumns: true, Table: table, Using: ast.Using{TTL: &ast.Marker{}, TTLMode: ast.MinTTL}, Where: whereKey,
		If:        []ast.Condition{{Target: ast.Target{Column: "max"}, Value: newInteger("2")}},
		Returning: &ast.Returning{Selectors: []ast.Selector{{Expr: &ast.Column{Name: "min"}}}},
	},
	`TOUCH FROM t USING MAX TTL 1h30m WHERE TTL(a) < 5 AND EXPIRY(*) IS NOT NULL`: &ast.Touch{
		Table: table, Using: ast.Using{TTL: newDuration("1h30m"), TTLMode: ast.MaxTTL},
		Where: []ast.Relation{
			{Kind: ast.ExpiryRelation, Property: ast.TTL, Columns: []string{"a"}, Op: ast.Less, Value: newInteger("5")},
			{Kind: ast.ExpiryRelation, Property: ast.Expiry, Op: ast.IsNotNull},
		},
	},
	`UPDATE t USING TTL P1D SET a = 2 WHERE k = 1 IF EXISTS RETURNING *`: &ast.Update{
		Table: table, Using: ast.Using{TTL: newDuration("P1D")}, Where: whereKey, IfExists: true, Returning: &ast.Returning{},
		Set: []ast.Assignment{{Target: ast.Target{Column: "a"}, Value: newInteger("2")}},
	},
	`DELETE FROM t WHERE k = 1 RETURNING purge`: &ast.Delete{
		Table: table, Where: whereKey, Returning: &ast.Returning{Selectors: []ast.Selector{{Expr: &ast.Column{Name: "purge"}}}},
	},
	`ALTER TABLE t ADD a int MAX TTL 1h DEFAULT TTL 5m STATIC`: &ast.AlterTable{
		Table: table, Kind: ast.AlterAdd,
		Add: []ast.ColumnDef{{Name: "a", Type: intType, Static: true, DefaultTTL: newDuration("5m"), MaxTTL: newDuration("1h")}},
	},
	`PURGE FROM t WHERE k = 1`:                  &ast.Purge{Table: table, Where: whereKey},
	`ALTER TABLE t ALTER a SET MAX TTL 5`:       &ast.AlterTable{Table: table, Kind: ast.AlterSetMaxTTL, Column: "a", MaxTTL: newInteger("5")},
	`ALTER TABLE t ALTER a DROP MAX TTL`:        &ast.AlterTable{Table: table, Kind: ast.AlterDropMaxTTL, Column: "a"},
	`ALTER TABLE t ALTER a DROP DEFAULT TTL`:    &ast.AlterTable{Table: table, Kind: ast.AlterDropDefaultTTL, Column: "a"},
	`CREATE INDEX ON t (KEYS(m)) USING 'sai'`:   &ast.CreateIndex{Table: table, Targets: []ast.IndexTarget{{Column: "m", Kind: ast.IndexKeys}}, Class: "sai", HasClass: true},
	`DESC ONLY KEYSPACE k`:                      &ast.Describe{Kind: ast.DescribeKeyspace, Only: true, Name: ast.Name{Keyspace: "k"}},
	`DESC tables`:                               &ast.Describe{Kind: ast.DescribeTables},
	`DESC type`:                                 &ast.Describe{Kind: ast.DescribeAny, Name: ast.Name{Name: "type"}},
	`COMPACT k`:                                 &ast.Compact{Keyspace: "k"},
	`ADVANCE 1h5µs`:                             &ast.Advance{Duration: "1h5µs"},
	`DROP MATERIALIZED VIEW v`:                  &ast.Unsupported{Feature: featureViews},
	`GRANT SELECT ON KEYSPACE k TO r`:           &ast.Unsupported{Feature: featureAccessControl},
	`SELECT * FROM t ORDER BY v ANN OF [1, 2]`:  &ast.Unsupported{Feature: featureANNSearch},
	`ALTER TABLE t ALTER a MASKED WITH DEFAULT`: &ast.Unsupported{Feature: featureMasking},
}

func TestParse(t *testing.T) {
	for text, expected := range parseCases {
		actual, err := Parse(text)
		if diff := cmp.Diff(expected, actual.Statement, cmpopts.IgnoreFields(ast.Literal{}, "Offset")); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
}

func TestTermsAndTypesRoundTripThroughString(t *testing.T) {
	for _, text := range []string{
		`{'it''s': [1, -2.5e3], 'é': (0xff, NULL)}`, `{a: -NaN, "B": {P1D}}`, `(frozen<k.u>)?`, `(1 + 2) * - -3`, `k.f(token(:a), CAST(1 AS text))`,
	} {
		if actual, err := Parse("INSERT INTO t (a) VALUES (" + text + ")"); err != nil || actual.Statement.(*ast.Insert).Values[0].String() != text {
			t.Errorf("%s: got %v, %v", text, actual, err)
		}
	}
	const text = `map<text, frozen<tuple<set<"U">, vector<float, 3>>>>`
	if actual, err := Parse("ALTER TYPE u ADD a " + text); err != nil || actual.Statement.(*ast.AlterType).Field.Type.String() != text {
		t.Errorf("got %v, %v", actual, err)
	}
}

func TestKeywordQuotingMatchesGrammar(t *testing.T) {
	for _, word := range append(listKeywords(), "true", "nan", "infinity", "columnfamily", "p1d", "enum") {
		word = strings.ToLower(word)
		_, err := Parse("USE " + word)
		if needsQuotes := ast.QuoteName(word) != word; needsQuotes != (err != nil) {
			t.Errorf("%s: quoted is %v, but Parse returned %v", word, needsQuotes, err)
		}
		_, err = Parse("DROP TYPE " + word)
		if needsQuotes := ast.QuoteTypeName(word) != word; needsQuotes != (err != nil) {
			t.Errorf("type %s: quoted is %v, but Parse returned %v", word, needsQuotes, err)
		}
	}
}

func TestParseErrorMessages(t *testing.T) {
	for text, expected := range map[string]string{
		"SELECT * FROM t\nSELECT * FROM u":        "line 2:1: a ; is missing before SELECT",
		"USE a; USE b":                            "1:8: only one statement",
		"SELEC * FROM t":                          "1:1: unexpected SELEC: did you mean SELECT?",
		"SELCET * FROM t":                         "did you mean SELECT?",
		"DESCRIBE TABEL t":                        "1:10: unexpected TABEL: did you mean TABLE?",
		"DELETE FORM t WHERE k = 1":               "did you mean FROM?",
		"SELECT DSITINCT k FROM t":                "did you mean DISTINCT?",
		"SELECT id name FROM t":                   "unexpected name: expected FROM, AS",
		"SELECT a FORM t":                         "did you mean FROM?",
		"CREATE TABEL t (a int)":                  "did you mean TABLE?",
		"CREATE TABLE t (a int, order int)":       `1:24: ORDER is a reserved word: to use it as a name, quote it as "order"`,
		"SELECT FROM t":                           "unexpected FROM: expected a column",
		`INSERT INTO t (a) VALUES ("x")`:          "1:27: expected a value",
		"SELECT * FROM t WHERE a = 1 OR a = 2":    "CQL has no OR",
		"SELECT * FROM t WHERE a = ‘x’":           "1:27: ‘ is a curly quote",
		"SELECT 'é'\u00A0FROM t":                  "1:11: this is a non-breaking space",
		"SELECT 'abc":                             "1:8: this string is never closed",
		"SELECT $$abc":                            "add $$",
		"SELECT /* abc":                           "this comment is never closed",
		"SELECT '\xff'":                           "1:9: byte 0xFF is not valid UTF-8",
		"DELETE FROM t":                           "1:14: a DELETE needs a WHERE",
		"UPDATE t SET a = 1":                      "1:19: unexpected end of the statement: expected WHERE or ','",
		`SELECT a FROM t WHERE b = "x"`:           `1:27: expected a value, and "x" is a name`,
		"SELECT a b FROM t":                       "unexpected b: expected FROM, AS",
		"":                                        "expected a statement",
		"UPDATE t SET a = b + 1 WHERE k = 1":      "only from itself",
		"UPDATE t SET a = 1, a += 1 WHERE k = 1":  "set more than once",
		"ALTER TABLE t WITH a = 1 AND a = 2":      "given more than once",
		"ALTER TABLE t WITH a = {'k': 1, 'k': 1}": "given more than once",
		"DELETE FROM t WHERE a == 1":              "a single =",
		"ALTER TABLE t ADD a frozen<int>":         "can be frozen",

		"TOUCH FROM t USING MIN TTL 1 AND MAX TTL 2": "1:34: USING takes only one of TTL, MAX TTL and MIN TTL",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %s", text, err, expected)
		}
	}
}

func TestSuggestionsMatchTheirExamples(t *testing.T) {
	examples := []string{ // in the order of suggestions
		"SELECT a FROM t WHERE a <> 1", "SELECT a FROM t WHERE a == 1", "SELECT a FROM t WHERE a BETWEEN 1 AND 2",
		"SELECT a FROM t WHERE a NOT IN (1)", "SELECT a FROM t WHERE a IS NULL", "SELECT a FROM t WHERE a IN (SELECT a FROM u)",
		"INSERT INTO t (a) VALUES (.5)", "INSERT INTO t (a) VALUES (1) USING TTL 1.5", "UPDATE t USING CONSISTENCY ONE SET a = 1",
		"SELECT a FROM t LEFT JOIN u", "SELECT a FROM t LIMIT 1 OFFSET 2", "SELECT a FROM t GROUP BY a HAVING a > 1",
		"SELECT count(DISTINCT a) FROM t", "INSERT INTO t VALUES (1)", "INSERT INTO t (a) VALUES (1), (2)",
		"INSERT INTO t (a) VALUES (1) USING TTL 5 IF NOT EXISTS", "INSERT INTO t (a) USING TTL 5 VALUES (1)",
		"UPDATE t SET a = 1 WHERE k = 1 USING TTL 5", "DELETE * FROM t", "delete from k.t;", "CREATE DATABASE d",
		"CREATE TABLE t (a varchar(20))", "CREATE TABLE t (a int NOT NULL)", "CREATE TYPE date (a int)", "CREATE INDEX k.i ON t (a)",
		"ALTER TABLE t ADD COLUMN a int", "ALTER TABLE t ADD a int, b int", "ALTER TABLE t RENAME TO u",
		"ALTER TABLE t WITH CLUSTERING ORDER BY (a DESC)", `CREATE KEYSPACE k WITH replication = {"class": 'x'}`,
		"INSERT INTO t (a) VALUES ([1, ])", "SELECT a -1 FROM t", "CREATE TABLE t (a int TTL 5)", "ALTER TABLE t ALTER a DEFAULT TTL 5",
		"ALTER TABLE t ALTER a MAX TTL 5", "SELECT a FROM t WHERE WRITETIME(a) < 5", "INSERT INTO t (a) VALUES (1) RETURNING a",
		"TOUCH m[1] FROM t", "TOUCH t USING TTL 5 WHERE k = 1",
	}
	for i, suggestion := range suggestions {
		if _, err := Parse(examples[i]); err == nil || !strings.HasSuffix(err.Error(), suggestion.message) {
			t.Errorf("%s: got %v, expected %s", examples[i], err, suggestion.message)
		}
	}
}

func TestErrorExcerpt(t *testing.T) {
	_, err := Parse("SELECT '" + strings.Repeat("x", 500) + "\x1b語' # " + strings.Repeat("y", 500))
	var e *Error
	if !errors.As(err, &e) {
		t.Fatal(err)
	}
	expected := "..." + strings.Repeat("x", 44) + "\uFFFD語' # " + strings.Repeat("y", 26) + "...\n" + strings.Repeat(" ", 52) + "^"
	if actual := e.Excerpt(); actual != expected {
		t.Errorf("got\n%s\nexpected\n%s", actual, expected)
	}
	if line, column := e.Position(7, 3); line != 7 || column != 515 {
		t.Errorf("at %d:%d", line, column)
	}
}

func TestParseLimits(t *testing.T) {
	repeat := strings.Repeat
	const insert = "INSERT INTO t (a) VALUES ("
	for name, c := range map[string]struct {
		limit int
		text  func(n int) string
	}{
		"lists":        {MaxNesting, func(n int) string { return insert + repeat("[", n) + "1" + repeat("]", n) + ")" }},
		"tuples":       {MaxNesting, func(n int) string { return "SELECT " + repeat("(", n) + "a" + repeat(")", n) + " FROM t" }},
		"type hints":   {MaxNesting, func(n int) string { return insert + repeat("(int)", n) + "1)" }},
		"types":        {MaxNesting, func(n int) string { return "ALTER TABLE t ADD a " + repeat("list<", n) + "int" + repeat(">", n) }},
		"relations":    {MaxNesting + clauseBrackets, func(n int) string { return "DELETE FROM t WHERE " + repeat("(", n) + "a = 1" + repeat(")", n) }},
		"operators":    {maxChainLength, func(n int) string { return insert + "1" + repeat(" + 1", n) + ")" }},
		"selections":   {maxChainLength, func(n int) string { return "SELECT a" + repeat(".b", n) + " FROM t" }},
		"signs":        {maxChainLength, func(n int) string { return "SELECT " + repeat("- ", n) + "a FROM t" }},
		"bind markers": {MaxBindMarkers, func(n int) string { return insert + repeat("?,", n) + "1)" }},
	} {
		if _, err := Parse(c.text(c.limit)); err != nil {
			t.Errorf("%s at the limit: %v", name, err)
		}
		var e *Error
		if _, err := Parse(c.text(c.limit + 1)); !errors.As(err, &e) || !e.Limit {
			t.Errorf("%s past the limit: %v", name, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range parseCases {
		f.Add(text)
	}
	f.Add(typicalInsert)
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(text)
		var fingerprint Fingerprint
		extracted := fingerprint.ExtractLiterals(text)
		var reused Fingerprint
		reused.ExtractLiterals(typicalInsert)
		if reused.ExtractLiterals(text) && extracted && (string(reused.Key) != string(fingerprint.Key) || !slices.Equal(reused.Literals, fingerprint.Literals)) {
			t.Fatalf("extracted %q after another statement, and %q alone", reused.Key, fingerprint.Key)
		}
		var e *Error
		if errors.As(err, &e) {
			if e.Offset > len(text) || strings.Count(e.Excerpt(), "\n") != 1 {
				t.Fatalf("offset %d, excerpt %q", e.Offset, e.Excerpt())
			}
			return
		}
		for _, inTree := range collectLiterals(parsed.Statement) {
			for _, literal := range fingerprint.Literals {
				if extracted && literal.Offset == inTree.Offset && literal != *inTree {
					t.Fatalf("extracted %v, parsed %v", literal, *inTree)
				}
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, c := range []struct{ name, text string }{
		{"insert", typicalInsert},
		{"list of 100,000", "UPDATE t SET l = [" + strings.Repeat("12345, ", 100_000) + "0] WHERE k = 1"},
		{"string of 15 MiB", "UPDATE t SET s = '" + strings.Repeat("aé", 5<<20) + "' WHERE k = 1"},
		{"type hint or element", "SELECT " + strings.Repeat("(a)[", 49) + "1" + strings.Repeat("]", 49) + " FROM t"},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse(c.text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
