package ddl

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// rule validates one value of an option's map. expected describes the valid values for error messages.
type rule struct {
	expected string
	accepts  func(value string) bool
}

// rules holds a rule for each name that an option's map may have.
type rules map[string]rule

// checkEntries rejects an entry that has no rule in sets, or that its rule does not accept.
func checkEntries(objectKind string, entries map[string]string, sets ...rules) error {
	all := rules{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		rule, ok := all[name]
		if !ok {
			known := slices.Values(slices.Sorted(maps.Keys(all)))
			return cqlerr.Configf("%s has no option %.64q%s", objectKind, name, schema.Suggest(name, known))
		}
		if !rule.accepts(entries[name]) {
			return cqlerr.Configf("%s option %s must be %s, not %.64q", objectKind, name, rule.expected, entries[name])
		}
	}
	return nil
}

var anyTextRule = rule{"text", func(string) bool { return true }}

func newEnumRule(keywords ...string) rule {
	return rule{"one of " + strings.Join(keywords, ", "), func(value string) bool { return slices.Contains(keywords, value) }}
}

func newCaseInsensitiveEnumRule(keywords ...string) rule {
	return rule{newEnumRule(keywords...).expected, func(value string) bool {
		return slices.ContainsFunc(keywords, func(word string) bool { return strings.EqualFold(word, value) })
	}}
}

func newMinIntegerRule(minValue int64) rule {
	return rule{"an integer of at least " + strconv.FormatInt(minValue, 10), func(value string) bool {
		n, err := strconv.ParseInt(value, 10, 64)
		return err == nil && n >= minValue
	}}
}

func newIntegerRangeRule(minValue, maxValue int) rule {
	return rule{fmt.Sprintf("an integer from %d to %d", minValue, maxValue), func(value string) bool {
		n, err := strconv.Atoi(value)
		return err == nil && n >= minValue && n <= maxValue
	}}
}

func newNumberRule(expected string, accepts func(float64) bool) rule {
	return rule{expected, func(value string) bool {
		f, err := strconv.ParseFloat(value, 64)
		return err == nil && accepts(f)
	}}
}
