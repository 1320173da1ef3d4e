package functions

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"gopkg.in/inf.v0"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/types"
)

func TestDecimalFunctionsAgreeWithFloats(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		d := inf.NewDec(random.Int64N(500_000)+1, inf.Scale(3+random.IntN(12)))
		for name, f := range map[string]transcendental{"exp": exponential, "log": naturalLog, "log10": commonLog} {
			actual, err := f.decimal(d, minPrecision)
			if err != nil {
				t.Fatal(err)
			}
			expected := f.float(decimalToFloat(d, 64))
			if math.Abs(decimalToFloat(actual, 64)-expected) > 1e-10*math.Abs(expected) {
				t.Errorf("%s(%s) = %s, expected %g", name, d, actual, expected)
			}
		}
	}
}

func TestDecimalRemainderLeavesIntegerMultiple(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	decimal := func() *inf.Dec { return inf.NewDec(random.Int64N(2000)*2-1999, inf.Scale(random.IntN(9)-4)) }
	for range 1000 {
		a, b := decimal(), decimal()
		remainder, err := applyDecimalOperator('%', a, b)
		if err != nil {
			t.Fatal(err)
		}
		quotient := new(inf.Dec).QuoRound(new(inf.Dec).Sub(a, remainder), b, 0, inf.RoundExact)
		if quotient == nil || remainder.Sign() == -a.Sign() || new(inf.Dec).Abs(remainder).Cmp(new(inf.Dec).Abs(b)) >= 0 {
			t.Fatalf("%s %% %s = %s", a, b, remainder)
		}
	}
}

func TestAverageOfBigintsDoesNotOverflow(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	average := newAvgFunction(types.Bigint).NewAggregator()
	for count := int64(1); count < 50; count++ {
		sum := new(big.Int)
		for range count {
			n := int64(random.Uint64())
			sum.Add(sum, big.NewInt(n))
			if err := average.Add(types.Bigint.AppendInt(nil, n)); err != nil {
				t.Fatal(err)
			}
		}
		if actual, expected := types.Int64(average.Finish([]byte{})), sum.Quo(sum, big.NewInt(count)).Int64(); actual != expected {
			t.Errorf("average of %d values = %d, expected %d", count, actual, expected)
		}
	}
}

// numericSample is a function argument, and the text that it was parsed from.
type numericSample struct {
	typ   *types.Type
	text  string
	value []byte
}

func (s numericSample) isNonFinite() bool {
	if !isFloat(s.typ) {
		return false
	}
	f := types.Float64(s.value)
	return math.IsNaN(f) || math.IsInf(f, 0)
}

func (s numericSample) hasExtremeScale() bool {
	return s.typ == types.Decimal && strings.HasSuffix(s.text, "999999999")
}

// getExtremeSamples returns null, the zero-length value, and each extreme number that typ can hold.
func getExtremeSamples(typ *types.Type) []numericSample {
	samples := []numericSample{{typ, "null", nil}, {typ, "empty", []byte{}}}
	for _, text := range []string{
		"0", "-1", "127", "-2147483648", "-9223372036854775808", "NaN", "-Infinity", "1e-999999999", "1e999999999",
	} {
		if value, err := typ.ParseText(nil, text); err == nil {
			samples = append(samples, numericSample{typ, text, value})
		}
	}
	return samples
}

// isExpectedError reports whether the arguments justify err. For a unary function, first is last.
func isExpectedError(err error, f *Function, first, last numericSample) bool {
	switch {
	case errors.Is(err, errDivideByZero):
		isZero := last.text == "0" || isFloat(last.typ) && types.Float64(last.value) == 0
		return isZero && (Operator(f.Name) == '/' || Operator(f.Name) == '%')
	case errors.Is(err, errNotFinite):
		return f.Result == types.Decimal && (first.isNonFinite() || last.isNonFinite())
	case errors.Is(err, errLogDomain):
		return strings.HasPrefix(f.Name, "log") && (first.text == "0" || strings.HasPrefix(first.text, "-"))
	case errors.Is(err, errTooManyDigits):
		isLargeExponent := f.Name == "exp" && math.Abs(toFloat(first.typ, first.value, 64)) > types.MaxDigits
		return isLargeExponent || first.hasExtremeScale() || last.hasExtremeScale()
	}
	return false
}

// checkCall applies f, and reports whether it returned a non-null value.
func checkCall(t *testing.T, f *Function, first, last numericSample) bool {
	t.Helper()
	call := fmt.Sprintf("%s of %s, %s", f.signature(), first.text, last.text)
	result, err := f.Apply(new(plan.Env), []byte{}, [][]byte{first.value, last.value}[:len(f.Params)])
	hasNullArgument := len(first.value) == 0 || len(last.value) == 0
	switch {
	case hasNullArgument:
		if result != nil || err != nil {
			t.Errorf("%s = %x, %v; expected null", call, result, err)
		}
	case err != nil:
		if !isExpectedError(err, f, first, last) {
			t.Errorf("%s: unexpected error: %v", call, err)
		}
	case len(result) == 0:
		t.Errorf("%s is null or empty, expected a value", call)
	default:
		if _, err := f.Result.Normalize(result); err != nil {
			t.Errorf("%s = %x, which is invalid: %v", call, result, err)
		}
		return true
	}
	return false
}

// Each call must finish quickly, with a valid value or with an error that its arguments justify.
func TestNumericFunctionsOnExtremeValues(t *testing.T) {
	names := append([]string{"abs", "round", "exp", "log", "log10", Negate, CastName("text")}, operatorNames[:]...)
	samples := map[*types.Type][]numericSample{}
	for _, typ := range numericTypes {
		samples[typ] = getExtremeSamples(typ)
		if typ != types.Counter { // nothing can be cast to a counter
			names = append(names, CastName(typ.String()))
		}
	}
	for _, name := range names {
		overloadCount := 0
		for _, f := range getOverloads(name) {
			if !f.Params[0].IsNumeric() {
				continue
			}
			overloadCount++
			valueCount := 0
			for _, first := range samples[f.Params[0]] {
				lastSamples := []numericSample{first}
				if len(f.Params) == 2 {
					lastSamples = samples[f.Params[1]]
				}
				for _, last := range lastSamples {
					if checkCall(t, f, first, last) {
						valueCount++
					}
				}
			}
			if valueCount == 0 {
				t.Errorf("%s returned no value for any sample", f.signature())
			}
		}
		if overloadCount == 0 {
			t.Errorf("%s has no numeric overload", name)
		}
	}
}

func TestUnknownFunctionErrorSuggestsName(t *testing.T) {
	for unknownName, expected := range map[string]string{
		"totimestmap": "did you mean totimestamp?", "to_tiemstamp": "did you mean to_timestamp?", "mapkeys": "did you mean map_keys?",
		"wrtietime": "did you mean writetime?", "expiry": "one column, in a selection", "dateof": "to_timestamp",
	} {
		if _, err := (&Call{Name: unknownName}).Resolve(); err == nil || !strings.HasSuffix(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %s", unknownName, err, expected)
		}
	}
}
