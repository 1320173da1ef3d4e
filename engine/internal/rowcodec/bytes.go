package rowcodec

import (
	"encoding/binary"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// cutLengthPrefixed splits data after its first value, which is preceded by its length
// as a uvarint. Both results are nil if data does not start with such a value.
func cutLengthPrefixed(data []byte) (value, rest []byte) {
	size, prefixLength := binary.Uvarint(data)
	if prefixLength <= 0 || size > uint64(len(data)-prefixLength) {
		return nil, nil
	}
	end := prefixLength + int(size)
	return data[prefixLength:end:end], data[end:]
}

// ensureNonNil returns an empty slice for nil, so that a zero-length value is not mistaken for null.
func ensureNonNil(value []byte) []byte {
	if value == nil {
		return []byte{}
	}
	return value
}

// getAppendedValue returns buffer[start:] with no spare capacity. It is never nil.
func getAppendedValue(buffer []byte, start int) []byte {
	return ensureNonNil(buffer[start:len(buffer):len(buffer)])
}

func newCorruptionError(description string) error {
	return cqlerr.New(cqlerr.Damaged, "%s in the store does not decode; run ebb check", description)
}
