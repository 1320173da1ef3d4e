package commit

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"
)

// minRadixSortCount is the number of mutations from which a radix sort is faster.
const minRadixSortCount = 1024

// sort orders the mutations by key, and those of one key as they were added.
func (b *mutationBuffer) sort() {
	compare := func(x, y mutation) int {
		if x.order != y.order {
			return cmp.Compare(x.order, y.order)
		}
		return cmp.Or(bytes.Compare(b.getKey(&x), b.getKey(&y)), int(x.start-y.start))
	}
	if len(b.list) < minRadixSortCount {
		slices.SortFunc(b.list, compare)
		return
	}
	// Tokens are uniform, so distributing by table and top bits leaves short runs to sort.
	minOrder, maxOrder := b.list[0].order, b.list[0].order
	for i := range b.list {
		minOrder, maxOrder = min(minOrder, b.list[i].order), max(maxOrder, b.list[i].order)
	}
	shift := max(bits.Len64(maxOrder-minOrder)-bits.Len(uint(len(b.list))), 0)
	offsets := make([]int32, (maxOrder-minOrder)>>shift+2)
	for i := range b.list {
		offsets[(b.list[i].order-minOrder)>>shift+1]++
	}
	for i := 1; i < len(offsets); i++ {
		offsets[i] += offsets[i-1]
	}
	sorted := slices.Grow(b.spareList[:0], len(b.list))[:len(b.list)]
	for i := range b.list {
		offset := &offsets[(b.list[i].order-minOrder)>>shift]
		sorted[*offset] = b.list[i]
		*offset++
	}
	// Each offset is now the end of its run.
	var start int32
	for _, end := range offsets {
		if end-start > 1 {
			slices.SortFunc(sorted[start:end], compare)
		}
		start = end
	}
	b.list, b.spareList = sorted, b.list
}

// hasRow reports whether the sorted buffer has a mutation of the row.
func (b *mutationBuffer) hasRow(rowKey []byte) bool {
	_, found := slices.BinarySearchFunc(b.list, rowKey, func(m mutation, rowKey []byte) int {
		return bytes.Compare(b.getRowKey(&m), rowKey)
	})
	return found
}
