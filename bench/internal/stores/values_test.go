package stores

import "testing"

func TestCheckValueRejectsWrongValues(t *testing.T) {
	k := RowKey(123)
	valid := GenerateValue(nil, k, 3, VersionWritten)
	if err := CheckValue(valid, k, 3, VersionWritten, VersionWritten); err != nil {
		t.Fatal(err)
	}
	invalid := map[string][]byte{
		"null":              nil,
		"truncated value":   valid[:ValueSize-1],
		"stale version":     GenerateValue(nil, k, 3, VersionLoaded),
		"wrong column":      GenerateValue(nil, k, 4, VersionWritten),
		"wrong row":         GenerateValue(nil, RowKey(124), 3, VersionWritten),
		"wrong partition":   GenerateValue(nil, RowKey(223), 3, VersionWritten),
		"corrupt last byte": append(valid[:ValueSize-1:ValueSize-1], ^valid[ValueSize-1]),
	}
	for name, value := range invalid {
		if CheckValue(value, k, 3, VersionWritten, VersionWritten) == nil {
			t.Errorf("%s: CheckValue(%x) returned nil, expected an error", name, value)
		}
	}
}
