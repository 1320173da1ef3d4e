package expr_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
)

var point = types.UDTOf("ks", "point", []string{"x", "y"}, []*types.Type{types.Int, types.Int})

// compileValue compiles text as the value of a column c in an INSERT. If
// extractLiterals is set, the returned env holds the extracted literals.
func compileValue(tb testing.TB, text string, t *types.Type, extractLiterals bool) (expr.Term, *expr.Scope, *plan.Env, error) {
	tb.Helper()
	statement := "INSERT INTO t (c) VALUES (" + text + ")"
	parsed, err := parser.Parse(statement)
	if err != nil {
		tb.Fatalf("%.40s: %v", text, err)
	}
	env := &plan.Env{Time: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), UUIDs: new(types.TimeUUIDGenerator)}
	var fingerprint parser.Fingerprint
	var offsets []int
	if extractLiterals && fingerprint.ExtractLiterals(statement) {
		for _, literal := range fingerprint.Literals {
			offsets = append(offsets, literal.Offset)
			env.Literals = append(env.Literals, literal.Text)
		}
	}
	scope := expr.NewScope(schema.New(nil), "", parsed.Markers, offsets)
	term, err := scope.Compile(parsed.Statement.(*ast.Insert).Values[0], plan.Column{Name: "c", Type: t})
	return term, scope, env, err
}

func evaluateValue(tb testing.TB, text string, t *types.Type, extractLiterals bool) (string, error) {
	tb.Helper()
	term, _, env, err := compileValue(tb, text, t, extractLiterals)
	if err != nil {
		return "", err
	}
	value, err := term.Eval(env)
	return string(t.AppendCQL(nil, value)), err
}

func getErrorKind(err error) cqlerr.Kind {
	if cqlErr, ok := errors.AsType[*cqlerr.Error](err); ok {
		return cqlErr.Kind
	}
	return cqlerr.Internal
}

func TestLiteralExtractionPreservesValues(t *testing.T) {
	for _, c := range []struct {
		text      string
		t         *types.Type
		expected  string
		shareable bool
	}{
		{"''", types.Text, "''", true},
		{"(int) 7", types.Varint, "7", true},
		{"{3, 1, 3}", types.SetOf(types.Int), "{1, 3}", true},
		{"{'b': [1], 'a': []}", types.MapOf(types.Text, types.ListOf(types.Int).Freeze()), "{'a': [], 'b': [1]}", true},
		{"{y: 2}", point, "{x: null, y: 2}", true},
		{"(1, 'a')", types.TupleOf(types.Int, types.Text), "(1, 'a')", true},
		{"blob_as_int(0x00000102)", types.Int, "258", true},
		{"from_json('[2, 1]')", types.SetOf(types.Int), "{1, 2}", true},
		{"current_date()", types.Date, "'2030-01-02'", true},
		// The size of these literals chooses the overload.
		{"2147483647 + 1", types.Int, "-2147483648", false},
		{"2147483647 + 1", types.Bigint, "2147483648", false},
		{"abs(blob_as_int(0xffffffff))", types.Int, "1", false},
		{"1" + strings.Repeat(" + 1", 500), types.Bigint, "501", false},
	} {
		for _, extractLiterals := range []bool{false, true} {
			if actual, err := evaluateValue(t, c.text, c.t, extractLiterals); err != nil || !strings.EqualFold(actual, c.expected) {
				t.Errorf("%.40s as %s (extractLiterals %t) = %s, %v; expected %s", c.text, c.t, extractLiterals, actual, err, c.expected)
			}
		}
		if _, scope, _, _ := compileValue(t, c.text, c.t, true); scope.IsShareable() != c.shareable {
			t.Errorf("%.40s: shareable = %t", c.text, !c.shareable)
		}
	}
}

func TestErrorKinds(t *testing.T) {
	for _, c := range []struct {
		text     string
		t        *types.Type
		expected cqlerr.Kind
	}{
		{"1 / 0", types.Int, cqlerr.FunctionFailure},
		{"(decimal) 1 % 0", types.Decimal, cqlerr.FunctionFailure},
		{"(decimal) 1e999999999 + (decimal) 1", types.Decimal, cqlerr.FunctionFailure},
		{"exp((decimal) 1e20)", types.Decimal, cqlerr.FunctionFailure},
		{"(date) '2030-01-01' + 1h", types.Date, cqlerr.FunctionFailure},
		{"from_json('{')", types.Int, cqlerr.FunctionFailure},
		{"from_json('true')", types.Int, cqlerr.FunctionFailure},
		{"blob_as_int(0x01)", types.Int, cqlerr.Invalid},
		{"[?]", types.ListOf(types.Int), cqlerr.Invalid},
		{"{(1, ?)}", types.SetOf(types.TupleOf(types.Int, types.Int)), cqlerr.Invalid},
		{"[from_json('null')]", types.ListOf(types.Int), cqlerr.Invalid},
		{"? + ?", types.Int, cqlerr.Invalid},
		{"mask_null(1)", types.Int, cqlerr.Invalid},
	} {
		if _, err := evaluateValue(t, c.text, c.t, false); getErrorKind(err) != c.expected {
			t.Errorf("%.40s as %s: got %v, expected %s", c.text, c.t, err, c.expected)
		}
	}
}

func TestExtractedLiteralFailsLikeConstant(t *testing.T) {
	list := types.ListOf(types.Tinyint)
	term, _, env, err := compileValue(t, "[1]", list, true)
	if err != nil {
		t.Fatal(err)
	}
	env.Literals[0] = "300"
	_, actual := term.Eval(env)
	if _, expected := evaluateValue(t, "[300]", list, false); actual == nil || actual.Error() != expected.Error() {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func TestExtractedLiteralDoesNotAllocate(t *testing.T) {
	term, _, env, err := compileValue(t, "12345", types.Int, true)
	if err != nil {
		t.Fatal(err)
	}
	allocations := testing.AllocsPerRun(100, func() {
		env.Scratch = env.Scratch[:0]
		_, err = term.Eval(env)
	})
	if err != nil || allocations > 0 {
		t.Errorf("%v allocations, error %v", allocations, err)
	}
}

func TestBindMarkerNamesAndTypes(t *testing.T) {
	for _, c := range []struct {
		text     string
		t        *types.Type
		expected []string
	}{
		{"?", types.Int, []string{"c int"}},
		{"(?, :second)", types.TupleOf(types.Int, types.Text), []string{"c[0] int", "second text"}},
		{"{y: ?, x: ?, y: ?}", point, []string{"c.y int", "c.x int", "c.y int"}},
		{"min_timeuuid(?)", types.TimeUUID, []string{"arg0(system.min_timeuuid) timestamp"}},
		{"(int) ? + 1", types.Int, []string{"arg0(system._add) int"}},
	} {
		_, scope, _, err := compileValue(t, c.text, c.t, false)
		if err != nil {
			t.Fatalf("%s: %v", c.text, err)
		}
		var actual []string
		for _, marker := range scope.Markers {
			actual = append(actual, marker.Name+" "+marker.Type.String())
		}
		if !slices.Equal(actual, c.expected) {
			t.Errorf("%s: got %q, expected %q", c.text, actual, c.expected)
		}
	}
}

func TestUnsetFieldAllowedOnlyInMultiCellValue(t *testing.T) {
	for _, udt := range []*types.Type{point, point.Freeze()} {
		term, _, env, err := compileValue(t, "{x: ?, y: 1}", udt, false)
		if err != nil {
			t.Fatal(err)
		}
		env.Values, env.Unset = [][]byte{nil}, []bool{true}
		if _, err := term.Eval(env); (err == nil) != udt.IsMultiCell() {
			t.Errorf("%s: error %v", udt, err)
		}
	}
}

func TestNowIncreasesWithFixedClock(t *testing.T) {
	term, _, env, err := compileValue(t, "now()", types.TimeUUID, false)
	if err != nil {
		t.Fatal(err)
	}
	var last []byte
	for range 100 {
		next, err := term.Eval(env)
		if err != nil || types.TimeUUID.Compare(last, next) >= 0 {
			t.Fatalf("%x follows %x, error %v", next, last, err)
		}
		last = next
	}
}
