package csvcopy

import (
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/engine/types"
)

// cellGroup is cells of one column that expire together, as the value of one assignment of an UPDATE.
type cellGroup struct {
	column *column
	// fieldIndex selects the field of a non-frozen user-defined type. It is 0 for any other column.
	fieldIndex int
	value      []byte
	expiresAt  int64
	// isOrdered marks one of several parts of a list, which must be appended in order.
	isOrdered bool
}

// appendCellGroups appends the cells of a column's value, grouped by their expiration times.
func appendCellGroups(groups []cellGroup, c *column, value []byte, expirations expirationList) ([]cellGroup, error) {
	isUDT := c.typ.Kind == types.KindUDT
	if !c.isMultiCell || !isUDT && expirations.getCount() <= 1 {
		return append(groups, cellGroup{column: c, value: value, expiresAt: expirations.get(0)}), nil
	}
	elements, err := c.typ.Unpack(nil, value)
	if err != nil {
		return nil, err
	}
	if !isUDT {
		return appendElementGroups(groups, c, elements, expirations), nil
	}
	for i, field := range elements {
		if field != nil {
			groups = append(groups, cellGroup{column: c, fieldIndex: i, value: field, expiresAt: expirations.get(i)})
		}
	}
	return groups, nil
}

// appendElementGroups appends a collection's elements. In a list, only consecutive ones can share a group.
func appendElementGroups(groups []cellGroup, c *column, elements [][]byte, expirations expirationList) []cellGroup {
	isList := c.typ.Kind == types.KindList
	var groupElements [][][]byte
	groupIndexes := map[int64]int{}
	firstGroup, cellIndex := len(groups), 0
	for cell := range slices.Chunk(elements, getElementsPerCell(c.typ)) {
		expiresAt := expirations.get(cellIndex)
		cellIndex++
		index, isFound := groupIndexes[expiresAt]
		if !isFound || isList && index != len(groupElements)-1 {
			index = len(groupElements)
			groupIndexes[expiresAt] = index
			groupElements = append(groupElements, nil)
			groups = append(groups, cellGroup{column: c, expiresAt: expiresAt, isOrdered: isList})
		}
		groupElements[index] = append(groupElements[index], cell...)
	}
	for i, elements := range groupElements {
		groups[firstGroup+i].value = c.typ.Pack(nil, elements)
	}
	return groups
}

// splitIntoUpdates divides groups among UPDATE statements, each of which has one expiration time. It reorders groups.
func splitIntoUpdates(groups []cellGroup) (updates [][]cellGroup) {
	// Each ordered group has a statement of its own, and those come last.
	slices.SortStableFunc(groups, func(a, b cellGroup) int {
		switch {
		case a.isOrdered && b.isOrdered:
			return 0
		case a.isOrdered:
			return 1
		case b.isOrdered:
			return -1
		}
		return cmp.Compare(a.expiresAt, b.expiresAt)
	})
	for len(groups) > 0 {
		count := 1
		for count < len(groups) && !groups[count].isOrdered && groups[count].expiresAt == groups[0].expiresAt {
			count++
		}
		updates, groups = append(updates, groups[:count]), groups[count:]
	}
	return updates
}
