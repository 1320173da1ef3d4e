package types

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// sizeLimiter is a Limiter with a limit in bytes.
type sizeLimiter int

func (limit sizeLimiter) CheckSize(size int) error {
	if size > int(limit) {
		return ErrTooLarge
	}
	return nil
}

func TestLimitedJSONRejectsNestedMapKeys(t *testing.T) {
	// Each level doubles the backslashes of the one inside it.
	mapType, value := Text, []byte("a")
	for range 60 {
		mapType = MapOf(mapType, Text).Freeze()
		value = mapType.Pack(nil, [][]byte{value, {}})
	}
	if _, err := mapType.AppendLimitedJSON(nil, value, sizeLimiter(1<<20)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got error %v, expected ErrTooLarge", err)
	}
}

func TestLimitedJSONCountsEscapes(t *testing.T) {
	text := bytes.Repeat([]byte("a\"\n\x01"), 100)
	size := len(Text.AppendJSON(nil, text))
	if _, err := Text.AppendLimitedJSON([]byte("prefix"), text, sizeLimiter(size)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := Text.AppendLimitedJSON(nil, text, sizeLimiter(size-1)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("over the limit: got error %v, expected ErrTooLarge", err)
	}
}

func TestJSONDecoderCountsValues(t *testing.T) {
	for valueCount, expected := range map[int]error{100: nil, 101: ErrTooLarge} {
		decoder := JSONDecoder{Limiter: sizeLimiter(100 * jsonNodeSize)}
		if _, err := decoder.Parse("[1" + strings.Repeat(",1", valueCount-2) + "]"); !errors.Is(err, expected) {
			t.Errorf("%d values: got error %v, expected %v", valueCount, err, expected)
		}
	}
}

func TestLongDecimalOrderMatchesKeyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var values [][]byte
	for range 300 {
		// Few choices give many equal and nearly equal numbers of different scales.
		text := []string{"-1", "1", "0", "3"}[random.IntN(4)] + "." + strings.Repeat("0", random.IntN(200)) + strconv.Itoa(random.IntN(2)) +
			"e" + []string{"0", "0", "1", "2000000000", "-2000000000"}[random.IntN(5)]
		value, err := Decimal.ParseText(nil, text)
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	for _, a := range values {
		for _, b := range values {
			expected := bytes.Compare(Decimal.AppendKey(nil, a, false), Decimal.AppendKey(nil, b, false))
			if actual := Decimal.Compare(a, b); actual != expected {
				t.Fatalf("Compare(%s, %s) = %d, expected %d", Decimal.AppendText(nil, a), Decimal.AppendText(nil, b), actual, expected)
			}
		}
	}
}
