package read

import (
	"bytes"
	"encoding/binary"

	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// pagingStateVersion starts a paging state. Then comes the number of result rows that
// LIMIT still allows, and for each position its group count, the length of its key
// and the key. Numbers are uvarints. There is one position, or in a merge one for
// each partition that has returned a row.
const pagingStateVersion = 1

// pagingPosition is a row after which a scan can resume. It is the last of its group.
type pagingPosition struct {
	key rowdata.Key
	// groupCount counts the groups of the partition up to this row.
	groupCount int64
	// partitionIndex is the index of the key's partition in a query that names its partitions.
	partitionIndex int
}

func (r *resultRows) encodeState() []byte {
	state := binary.AppendUvarint([]byte{pagingStateVersion}, uint64(r.limitRemaining))
	if r.merge == nil {
		return r.lastPosition.appendTo(state)
	}
	for _, source := range r.merge.sources {
		if len(source.lastPosition.key) > 0 {
			state = source.lastPosition.appendTo(state)
		}
	}
	return state
}

func (p *pagingPosition) appendTo(state []byte) []byte {
	state = binary.AppendUvarint(state, uint64(p.groupCount))
	return append(binary.AppendUvarint(state, uint64(len(p.key))), p.key...)
}

var errInvalidPagingState = cqlerr.Invalidf("the paging state is not one that this query returned; run the query again without it")

// decodeState validates a state from a client against the query, and returns at least one position.
func (s *scan) decodeState(state []byte) (limitRemaining int64, positions []pagingPosition, err error) {
	if state[0] != pagingStateVersion || s.query.isTotalAggregate() {
		return 0, nil, errInvalidPagingState
	}
	limitRemaining, state = cutPositive(state[1:])
	if limitRemaining == 0 || len(state) == 0 {
		return 0, nil, errInvalidPagingState
	}
	for len(state) > 0 {
		var position pagingPosition
		var ok bool
		position, state, ok = s.cutPosition(state)
		if ok && len(positions) > 0 {
			ok = s.query.mergeColumnCount > 0 && position.partitionIndex > positions[len(positions)-1].partitionIndex
		}
		if !ok {
			return 0, nil, errInvalidPagingState
		}
		positions = append(positions, position)
	}
	return limitRemaining, positions, nil
}

// cutPosition decodes the position at the start of state, and reports whether it is one of the query's.
func (s *scan) cutPosition(state []byte) (position pagingPosition, remainder []byte, ok bool) {
	position.groupCount, state = cutPositive(state)
	keyLength, state := cutPositive(state)
	if position.groupCount == 0 || keyLength == 0 || keyLength > int64(len(state)) {
		return position, nil, false
	}
	position.key = bytes.Clone(state[:keyLength])
	partition, ok := rowcodec.ValidateKey(s.query.table, position.key)
	if ok && s.query.where.HasPartitionKey() {
		position.partitionIndex, ok = s.bound.FindPartition(partition)
	}
	return position, state[keyLength:], ok
}

// cutPositive decodes the uvarint at the start of data. It returns 0 unless that is a positive int64.
func cutPositive(data []byte) (value int64, remainder []byte) {
	decoded, length := binary.Uvarint(data)
	if length <= 0 || int64(decoded) <= 0 {
		return 0, nil
	}
	return int64(decoded), data[length:]
}
