package keys

import (
	"encoding/binary"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// indexPrefixSize is the length of what [AppendIndexPrefix] appends.
const indexPrefixSize = PrefixSize + 4

// AppendIndexPrefix appends the start of the keys of one index. A term follows it.
func AppendIndexPrefix(dst []byte, tableID, indexID uint32) []byte {
	return binary.BigEndian.AppendUint32(AppendPrefix(dst, tableID, IndexSpace), indexID)
}

// AppendIndexEntry completes an index entry. keyWithTerm is an index prefix and a term.
// coveredRecord is the copy of the row's record that a covering entry holds, or nil.
func AppendIndexEntry(keyWithTerm, valueDst []byte, row rowdata.Key, path, coveredRecord []byte) (key, value []byte) {
	value = binary.AppendUvarint(valueDst, uint64(len(keyWithTerm)-indexPrefixSize))
	value = binary.AppendUvarint(value, uint64(len(row)))
	return append(append(keyWithTerm, row...), path...), append(value, coveredRecord...)
}

// DecodeIndexEntry returns the row that an entry leads to, and the copy of its record, which may be empty.
func DecodeIndexEntry(key, value []byte) (row rowdata.Key, coveredRecord []byte, err error) {
	termSize, remainder := ReadUvarint(value)
	rowSize, coveredRecord := ReadUvarint(remainder)
	available := uint64(max(len(key)-indexPrefixSize, 0))
	if coveredRecord == nil || available == 0 || termSize > available || rowSize > available-termSize {
		return nil, nil, malformedError("an index entry", key)
	}
	row = key[indexPrefixSize+termSize:][:rowSize]
	if !row.IsRow() {
		return nil, nil, malformedError("an index entry", key)
	}
	return row, coveredRecord, nil
}
