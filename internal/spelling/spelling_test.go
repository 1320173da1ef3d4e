package spelling

import (
	"slices"
	"testing"
)

func TestDistance(t *testing.T) {
	for word, expected := range map[string]int{"EMAIL": 0, "emial": 1, "emai": 1, "emaill": 1, "gmaik": 2} {
		if actual := Distance(word, "email"); actual != expected {
			t.Errorf("%s: got %d, expected %d", word, actual, expected)
		}
	}
}

func TestFindNearest(t *testing.T) {
	candidates := []string{"users", "user", "used", "email"}
	rejectUsers := func(candidate string) bool { return candidate != "users" }
	for _, testCase := range []struct {
		name, word string
		options    Options
		expected   string
	}{
		{"smallest distance", "usedd", Options{MaxDistance: 2}, "used"},
		{"beyond MaxDistance", "gmaik", Options{MaxDistance: 1}, ""},
		{"first wins a tie", "userz", Options{MaxDistance: 1}, "users"},
		{"prefix wins a tie", "userz", Options{MaxDistance: 1, PreferPrefix: true}, "user"},
		{"prefix beyond MaxDistance", "emails", Options{PreferPrefix: true}, ""},
		{"rejected by Accept", "userz", Options{MaxDistance: 1, Accept: rejectUsers}, "user"},
	} {
		actual := FindNearest(testCase.word, slices.Values(candidates), testCase.options)
		if actual != testCase.expected {
			t.Errorf("%s: got %q, expected %q", testCase.name, actual, testCase.expected)
		}
	}
}
