// Package record encodes a row's cells, merges their versions, and decides which are live.
//
// A row is one record that holds its cells, followed by one record for each element
// of a multi-cell column. A record is a [Header] and then cells in column order.
// docs/format.md gives the bytes.
package record

import (
	"encoding/binary"
	"slices"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// MaxPooledBytes is the capacity of the largest buffer that is kept for reuse.
const MaxPooledBytes = 1 << 20

// An encoded cell starts with a byte of flags, whose two lowest bits are its
// [rowdata.CellKind]. The last five flags announce fields, which follow in this order.
// An omitted field has the value that it had in the previous cell.
const (
	kindMask = 3

	flagExpires    = 1 << (iota + 1) // ExpiresAt is the origin plus the TTL; without this flag both are zero
	flagSkip                         // the number of column ids between the previous cell's and this one's
	flagTimestamp                    // the timestamp
	flagOrigin                       // ExpiresAt minus the TTL, which cells that are written together share
	flagTTL                          // the TTL
	flagTouchCount                   // omitted only if zero
)

// codecState holds the fields that a cell inherits from the earlier cells of its record.
type codecState struct {
	// nextColumn is the lowest id that the next cell can have.
	nextColumn, ttl   uint32
	timestamp, origin int64
}

// AppendRow appends the record of a row. Of the sorted cells, it encodes those that are not elements.
func AppendRow(dst, rawClustering []byte, cells []rowdata.Cell) []byte {
	return appendCells(Header{RawClustering: rawClustering}.appendTo(dst), cells)
}

// AppendElement appends the record of one element.
func AppendElement(dst []byte, cell *rowdata.Cell) []byte {
	return new(codecState).appendCell(Header{PathSize: len(cell.Path)}.appendTo(dst), cell)
}

// AppendWithoutPath appends a row record that holds one element, whose path is not stored.
func AppendWithoutPath(dst []byte, cell *rowdata.Cell) []byte {
	return new(codecState).appendCell(Header{}.appendTo(dst), cell)
}

// appendCells encodes the cells that have no path.
func appendCells(dst []byte, cells []rowdata.Cell) []byte {
	var state codecState
	for i := range cells {
		if !cells[i].IsElement() {
			dst = state.appendCell(dst, &cells[i])
		}
	}
	return dst
}

func (s *codecState) appendCell(dst []byte, cell *rowdata.Cell) []byte {
	flagsOffset, flags := len(dst), byte(cell.Kind)
	dst = append(dst, 0)
	if cell.Column != s.nextColumn {
		flags |= flagSkip
		dst = binary.AppendUvarint(dst, uint64(cell.Column-s.nextColumn))
	}
	s.nextColumn = cell.Column + 1
	if cell.Timestamp != s.timestamp {
		flags |= flagTimestamp
		s.timestamp = cell.Timestamp
		dst = binary.BigEndian.AppendUint64(dst, uint64(cell.Timestamp))
	}
	if cell.ExpiresAt != rowdata.NoExpiration {
		flags |= flagExpires
		if origin := cell.ExpiresAt - int64(cell.TTL); origin != s.origin {
			flags |= flagOrigin
			s.origin = origin
			dst = binary.AppendUvarint(dst, uint64(origin))
		}
		if uint32(cell.TTL) != s.ttl {
			flags |= flagTTL
			s.ttl = uint32(cell.TTL)
			dst = binary.AppendUvarint(dst, uint64(s.ttl))
		}
	}
	if cell.TouchCount != 0 {
		flags |= flagTouchCount
		dst = binary.AppendUvarint(dst, uint64(cell.TouchCount))
	}
	if cell.HasValue() {
		dst = keys.AppendSized(dst, cell.Value)
	}
	dst[flagsOffset] = flags
	return dst
}

// Header is the start of a record. It is encoded as a uvarint whose lowest bit marks an
// element, and whose other bits are PathSize or the length of RawClustering, which follows.
type Header struct {
	RawClustering []byte
	// PathSize is the length of the path that ends an element's key. It is zero for a row's own record.
	PathSize int
}

const elementBit = 1

func (h Header) appendTo(dst []byte) []byte {
	if h.PathSize > 0 {
		return binary.AppendUvarint(dst, uint64(h.PathSize)<<1|elementBit)
	}
	return append(binary.AppendUvarint(dst, uint64(len(h.RawClustering))<<1), h.RawClustering...)
}

// KeySuffixSize returns how much longer the record's key is than its row's.
func (h Header) KeySuffixSize() int {
	if h.PathSize == 0 {
		return 0
	}
	return keys.ColumnIDSize + h.PathSize
}

// DecodeHeader returns a record's header and its encoded cells.
func DecodeHeader(record []byte) (Header, []byte, error) {
	word, offset := readUvarint(record, 0)
	size := word >> 1
	if offset <= len(record) && size <= rowdata.MaxTxnBytes {
		remainder := record[offset:]
		if word&elementBit != 0 && size > 0 {
			return Header{PathSize: int(size)}, remainder, nil
		}
		if word&elementBit == 0 && size <= uint64(len(remainder)) {
			return Header{RawClustering: remainder[:size:size]}, remainder[size:], nil
		}
	}
	return Header{}, nil, rowdata.CorruptionErrorf("a record of %d bytes has the invalid header %d", len(record), word)
}

// Decode returns a record's header, and appends its cells to dst. They point into record.
func Decode(dst []rowdata.Cell, record []byte) (Header, []rowdata.Cell, error) {
	header, body, err := DecodeHeader(record)
	if err != nil {
		return header, dst, err
	}
	dst, err = decodeCells(dst, body)
	return header, dst, err
}

func decodeCells(dst []rowdata.Cell, data []byte) ([]rowdata.Cell, error) {
	var state codecState
	for offset := 0; offset < len(data); {
		flags := data[offset]
		offset++
		// Filling the cell in place is twice as fast as appending a literal.
		if len(dst) == cap(dst) {
			dst = slices.Grow(dst, 1)
		}
		dst = dst[:len(dst)+1]
		cell := &dst[len(dst)-1]
		*cell = rowdata.Cell{}
		if flags&(flagSkip|flagTimestamp|flagOrigin) != 0 {
			offset = state.readRareFields(flags, data, offset)
		}
		var number uint64
		if flags&flagTTL != 0 {
			number, offset = readUvarint(data, offset)
			state.ttl = uint32(number)
		}
		if flags&flagExpires != 0 {
			cell.ExpiresAt, cell.TTL = state.origin+int64(int32(state.ttl)), int32(state.ttl)
		}
		if flags&flagTouchCount != 0 {
			number, offset = readUvarint(data, offset)
			cell.TouchCount = uint32(number)
		}
		var size uint64
		if flags&kindMask == 0 && offset < len(data) && data[offset] < 0x80 {
			size = uint64(data[offset])
			offset++
		} else {
			cell.Kind = rowdata.CellKind(flags & kindMask)
			if cell.HasValue() {
				size, offset = readUvarint(data, offset)
			}
		}
		if offset > len(data) || size > uint64(len(data)-offset) {
			return dst, rowdata.CorruptionErrorf("column %d: value length %d at offset %d exceeds the %d bytes of the record",
				state.nextColumn, size, offset, len(data))
		}
		end := offset + int(size)
		cell.Column, cell.Timestamp, cell.Value = state.nextColumn, state.timestamp, data[offset:end:end]
		state.nextColumn++
		offset = end
	}
	return dst, nil
}

// readRareFields reads the fields that few cells but a record's first have. Like
// readUvarint, it returns an offset past the end of data if they are truncated.
func (s *codecState) readRareFields(flags byte, data []byte, offset int) int {
	var number uint64
	if flags&flagSkip != 0 {
		number, offset = readUvarint(data, offset)
		s.nextColumn += uint32(number)
	}
	if flags&flagTimestamp != 0 {
		offset += 8
		if offset <= len(data) {
			s.timestamp = int64(binary.BigEndian.Uint64(data[offset-8:]))
		}
	}
	if flags&flagOrigin != 0 {
		number, offset = readUvarint(data, offset)
		s.origin = int64(number)
	}
	return offset
}

// readUvarint reads the number at offset, and returns the offset after it. That is past
// the end of data if the number is truncated. Unlike [binary.Uvarint] it is inlined.
func readUvarint(data []byte, offset int) (value uint64, nextOffset int) {
	for shift := 0; offset < len(data); shift += 7 {
		b := data[offset]
		value |= uint64(b&0x7f) << (shift & 63)
		offset++
		if b < 0x80 {
			return value, offset
		}
	}
	return 0, len(data) + 1
}
