package parser

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/parser/ast"
)

const typicalInsert = `INSERT INTO shop.clicks (userid, url, hits, name) VALUES (5b6962dd-3f90-4c93-8f61-eabfa4a803e2, 'http://example.org/a', 12345, 'Ada') USING TTL 60`

// collectLiterals returns the literals of an AST in source order.
func collectLiterals(statement ast.Statement) (literals []*ast.Literal) {
	var walk func(reflect.Value)
	walk = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Pointer, reflect.Interface:
			walk(v.Elem())
		case reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i))
			}
		case reflect.Struct:
			if literal, ok := v.Addr().Interface().(*ast.Literal); ok {
				literals = append(literals, literal)
			}
			for i := range v.NumField() {
				walk(v.Field(i))
			}
		}
	}
	walk(reflect.ValueOf(statement))
	slices.SortFunc(literals, func(a, b *ast.Literal) int { return a.Offset - b.Offset })
	return literals
}

func TestExtractLiteralsAgreesWithParse(t *testing.T) {
	templates := []string{
		"INSERT INTO t (a, b) VALUES (@, @) USING TTL @", "UPDATE t SET c = c @ WHERE k=@", "UPDATE t SET c = @@ WHERE k = -@",
		`update "T'1" set m[@] = {f: @}, l = [@] + l where k in (@)`, "SELECT a FROM t WHERE a<@ LIMIT @", "SELECT @ FROM t",
		"INSERT INTO t (a) VALUES ([@,@,@])", "DELETE FROM t WHERE k = -@", "DELETE FROM t WHERE k = (@)@", "TOUCH FROM t USING EXPIRY f(@) WHERE k = {@:@}", "UPDATE t SET a = (vector<int, @>)[] WHERE k = 1",
		"BEGIN BATCH DELETE FROM t WHERE k = @; DELETE FROM t WHERE k = @ APPLY BATCH",
	}
	values := []string{
		"1", "42", "-7", "1.5", "-1.", "1e5", "2E-3", "1e", ".5", "0x", "0XaB", "-0x1", "1h", "-30D", "1mo2ms", "1m5", "1hr", "1us", "P1D", "P0001-02-03T04:05:06", "NaN", "-Infinity",
		"''", "'a'", "'it''s'", "'é; --'", "$$x$$", "true", "FALSE", "null", "?", ":x", "/*1*/2", "a1",
		"5b6962dd-3f90-4c93-8f61-eabfa4a803e2", "Eb6962dd-3f90-4c93-8f61-eabfa4a803e2", "12345678-1234-1234-1234-1234567890123",
	}
	random := rand.New(rand.NewPCG(1, 2))
	byKey, comparedCount := map[string]ast.Statement{}, 0
	var fingerprint Fingerprint
	var template string
	var baseValues [3]string
	for i := range 30_000 {
		// Runs of statements that differ in one value exercise matchPreviousKey.
		if i%30 == 0 {
			template = templates[random.IntN(len(templates))]
			for j := range baseValues {
				baseValues[j] = values[random.IntN(len(values))]
			}
		}
		text, changed := template, baseValues
		changed[random.IntN(len(changed))] = values[random.IntN(len(values))]
		for _, value := range changed {
			text = strings.Replace(text, "@", value, 1)
		}
		if !fingerprint.ExtractLiterals(text) {
			continue
		}
		result, err := Parse(text)
		parsed := result.Statement
		if err == nil {
			var expected []ast.Literal
			for _, literal := range collectLiterals(parsed) {
				isISODuration := literal.Kind == ast.Duration && strings.Contains(literal.Text, "P")
				if !isISODuration && literal.Text != "NaN" && literal.Text != "-NaN" && literal.Text != "-Infinity" {
					expected = append(expected, *literal)
					literal.Text = ""
				}
				literal.Offset = 0
			}
			if !slices.Equal(fingerprint.Literals, expected) {
				t.Fatalf("%s: extracted %v, parsed %v", text, fingerprint.Literals, expected)
			}
		}
		if earlier, ok := byKey[string(fingerprint.Key)]; ok {
			comparedCount++
			if !reflect.DeepEqual(earlier, parsed) {
				t.Fatalf("%s: differs from an earlier statement with its key", text)
			}
		}
		byKey[string(fingerprint.Key)] = parsed
	}
	if comparedCount < 1000 {
		t.Errorf("only %d statements shared a key", comparedCount)
	}
}

func TestExtractLiteralsDoesNotAllocate(t *testing.T) {
	var fingerprint Fingerprint
	if n := testing.AllocsPerRun(10, func() { fingerprint.ExtractLiterals(typicalInsert) }); n != 0 || len(fingerprint.Literals) != 5 {
		t.Errorf("%v allocations, literals %v", n, fingerprint.Literals)
	}
}

func BenchmarkSplitAndExtractLiterals(b *testing.B) {
	s := NewSplitter(&repeatingReader{text: strings.Repeat(typicalInsert+";\n", 1000)})
	var fingerprint Fingerprint
	b.ReportAllocs()
	for b.Loop() {
		if statement, err := s.Next(); err != nil || !fingerprint.ExtractLiterals(statement.Text) {
			b.Fatal(statement, err)
		}
	}
}
