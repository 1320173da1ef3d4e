package read

import (
	"bytes"
	"container/heap"

	"github.com/ebbdb/ebb/engine/internal/rowcodec"
)

// merge interleaves the partitions of an IN by their ORDER BY columns. Equal
// rows come in the order of their partitions, and a group goes where its first
// row does.
//
// It holds two keys for each partition and no rows: the one scan reads a
// partition for as long as that has the first row, and then seeks to another.
type merge struct {
	scan    *scan
	sources []*mergeSource
	pending sourceHeap
	current *mergeSource
}

// mergeSource is a partition that has rows in the result.
type mergeSource struct {
	partitionIndex int
	// lastPosition is the row used last. Its key is empty if there is none.
	lastPosition pagingPosition
	// nextSortKey is the encoding of the ORDER BY columns of the row that comes next.
	nextSortKey []byte
}

// mergeSourceSize is about the memory of one partition in a merge, without its keys.
const mergeSourceSize = 128

func newMerge(s *scan, positions []pagingPosition) (*merge, error) {
	m := &merge{scan: s, pending: sourceHeap{isReversed: s.query.isReversed}}
	for partitionIndex := range s.bound.PartitionCount() {
		source := mergeSource{partitionIndex: partitionIndex}
		if len(positions) > 0 && positions[0].partitionIndex == partitionIndex {
			source.lastPosition, positions = positions[0], positions[1:]
		}
		m.seek(&source)
		row, err := s.next()
		if row != nil && err == nil {
			source.nextSortKey, err = row.AppendClustering(nil, s.query.mergeColumnCount)
		}
		if row != nil && err == nil {
			// The row's key will be copied to source.lastPosition, and from there to the paging state.
			err = s.env.Charge(mergeSourceSize + len(source.nextSortKey) + 2*len(row.Key()))
		}
		if err != nil {
			return nil, err
		}
		if row != nil || len(source.lastPosition.key) > 0 {
			m.sources = append(m.sources, new(source))
		}
		if row != nil {
			heap.Push(&m.pending, m.sources[len(m.sources)-1])
		}
	}
	return m, nil
}

func (m *merge) seek(source *mergeSource) {
	if len(source.lastPosition.key) == 0 {
		m.scan.startPartition(source.partitionIndex, nil)
	} else {
		m.scan.startPartition(source.partitionIndex, &source.lastPosition)
	}
}

// next returns the next row, or nil. The caller calls recordUse before it asks for another.
func (m *merge) next() (*rowcodec.Row, error) {
	for {
		if m.current == nil {
			if m.pending.Len() == 0 {
				return nil, nil
			}
			m.current = heap.Pop(&m.pending).(*mergeSource)
			m.seek(m.current)
		}
		row, err := m.scan.next()
		if err != nil {
			return nil, err
		}
		if source := m.current; row != nil {
			if !m.scan.startsGroup || m.pending.Len() == 0 {
				return row, nil
			}
			source.nextSortKey, err = row.AppendClustering(source.nextSortKey[:0], m.scan.query.mergeColumnCount)
			if err != nil {
				return nil, err
			}
			if m.pending.isBefore(source, m.pending.sources[0]) {
				return row, nil
			}
			heap.Push(&m.pending, source)
		}
		m.current = nil
	}
}

// recordUse records that the row returned last is part of the result.
func (m *merge) recordUse() { m.scan.savePosition(&m.current.lastPosition) }

type sourceHeap struct {
	sources    []*mergeSource
	isReversed bool
}

func (h *sourceHeap) isBefore(a, b *mergeSource) bool {
	if order := bytes.Compare(a.nextSortKey, b.nextSortKey); order != 0 {
		return (order < 0) != h.isReversed
	}
	return a.partitionIndex < b.partitionIndex
}

func (h *sourceHeap) Len() int           { return len(h.sources) }
func (h *sourceHeap) Less(i, j int) bool { return h.isBefore(h.sources[i], h.sources[j]) }
func (h *sourceHeap) Swap(i, j int)      { h.sources[i], h.sources[j] = h.sources[j], h.sources[i] }
func (h *sourceHeap) Push(source any)    { h.sources = append(h.sources, source.(*mergeSource)) }

func (h *sourceHeap) Pop() any {
	last := h.sources[len(h.sources)-1]
	h.sources = h.sources[:len(h.sources)-1]
	return last
}
