package exec

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

func (x *Execution) bindNextUnset() {
	if x.env.Unset == nil {
		x.env.Unset = make([]bool, len(x.compiled.Markers))
	}
	x.env.Unset[len(x.env.Values)] = true
	x.env.Values = append(x.env.Values, nil)
}

// chargeRepeatedValue counts each use of a named value after the first as computed,
// since each is validated and copied again. It sets *isUsed.
func (x *Execution) chargeRepeatedValue(isUsed *bool, value []byte) error {
	if !*isUsed {
		*isUsed = true
		return nil
	}
	return x.env.Charge(len(value))
}

// matchNames returns, for each bind marker, the index of its name. Bind markers may share a name.
func matchNames(markers []plan.Column, names []string) ([]int, error) {
	indexByName := make(map[string]int, len(names))
	for i, name := range names {
		if _, isRepeated := indexByName[name]; isRepeated {
			return nil, cqlerr.Invalidf("two values are named %s", schema.Quote(name))
		}
		indexByName[name] = i
	}
	indexes, isUsed := make([]int, len(markers)), make([]bool, len(names))
	for i, marker := range markers {
		index, ok := indexByName[marker.Name]
		if !ok {
			return nil, cqlerr.Invalidf("no value is named for the bind marker %s", schema.Quote(marker.Name))
		}
		indexes[i], isUsed[index] = index, true
	}
	if i := slices.Index(isUsed, false); i >= 0 {
		return nil, cqlerr.Invalidf("the statement has no bind marker named %s", schema.Quote(names[i]))
	}
	return indexes, nil
}

func newValueCountError(markerCount, valueCount int) error {
	return cqlerr.Invalidf("the statement needs a value for each bind marker: it has %d, and was given %d", markerCount, valueCount)
}

func newMarkerError(marker *plan.Column, index int, err error) error {
	return cqlerr.Invalidf("value %d, for %s: %w", index+1, schema.Quote(marker.Name), err)
}
