package rowcodec

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// AppendPath appends the cell path of a set's element or a map's key. t is the type of the collection.
func AppendPath(dst []byte, t *types.Type, key []byte) []byte {
	return t.Elems[0].AppendKey(dst, key, false)
}

// AppendElement returns the path and stored value of the cell for a map entry, or for a set
// element if value is nil. Both point into extended, which is dst after appending, or stored is value itself.
func AppendElement(dst []byte, t *types.Type, key, value []byte) (extended, path, stored []byte) {
	extended = AppendPath(dst, t, key)
	pathEnd := len(extended)
	stored = value
	if !t.Elems[0].IsKeyLossless() {
		// The path does not preserve the key's bytes, so they precede the value.
		extended = binary.AppendUvarint(extended, uint64(len(key)))
		extended = append(extended, key...)
		extended = append(extended, value...)
		stored = nil
	}
	if stored == nil {
		stored = slices.Clip(extended[pathEnd:])
	}
	return extended, extended[len(dst):pathEnd:pathEnd], stored
}

// DecodeElementKey returns the original bytes of the set element or map key of a cell. key
// points into extended, which is dst after appending, or into the cell.
func DecodeElementKey(dst []byte, t *types.Type, cell *rowdata.Cell) (extended, key []byte, err error) {
	if !t.Elems[0].IsKeyLossless() {
		key, _ = cutLengthPrefixed(cell.Value)
		if key == nil {
			return dst, nil, newCorruptionError("an element of a " + t.String())
		}
		return dst, key, nil
	}
	extended, _, err = t.Elems[0].DecodeKey(dst, cell.Path, false)
	if err != nil {
		return dst, nil, newCorruptionError("an element of a " + t.String())
	}
	return extended, getAppendedValue(extended, len(dst)), nil
}

// GetElementValue returns a map's value, a list's element or a UDT's field.
func GetElementValue(t *types.Type, cell *rowdata.Cell) []byte {
	if t.Kind == types.KindMap && !t.Elems[0].IsKeyLossless() {
		_, value := cutLengthPrefixed(cell.Value)
		return value
	}
	return ensureNonNil(cell.Value)
}

// AppendFieldPath appends the path of the UDT field with the given index.
func AppendFieldPath(dst []byte, index int) []byte { return appendOrdinal(dst, index) }

// DecodeFieldIndex returns the index of the UDT field with the given path, or -1
// if it is not the path of a field.
func DecodeFieldIndex(path []byte) int {
	switch len(path) {
	case 1:
		return int(path[0])
	case 5:
		return int(binary.BigEndian.Uint32(path[1:]))
	}
	return -1
}

// AppendListPath appends the path of a new list element. sequence is positive, and greater for
// each later transaction. ordinal increases in list order among that transaction's elements. The
// path sorts after all those of earlier transactions, or before them if prepend is set.
func AppendListPath(dst []byte, sequence int64, ordinal int, prepend bool) []byte {
	if prepend {
		sequence = -sequence
	}
	return appendOrdinal(binary.BigEndian.AppendUint64(dst, uint64(sequence)^(1<<63)), ordinal)
}

// appendOrdinal appends ordinal in a byte-comparable encoding: one byte below 255, and otherwise five.
func appendOrdinal(dst []byte, ordinal int) []byte {
	if ordinal < math.MaxUint8 {
		return append(dst, byte(ordinal))
	}
	return binary.BigEndian.AppendUint32(append(dst, math.MaxUint8), uint32(ordinal))
}

// AppendCells appends the cells that hold a column's whole value, with only
// Column, Path and Value set. A null value has no cells.
func AppendCells(cells []rowdata.Cell, column *schema.Column, value []byte) ([]rowdata.Cell, error) {
	t := column.Type
	if value == nil {
		return cells, nil
	}
	if !t.IsMultiCell() {
		return append(cells, rowdata.Cell{Column: column.ID, Value: value}), nil
	}
	elements, err := t.Unpack(nil, value)
	for i := 0; i < len(elements); i++ {
		cell := rowdata.Cell{Column: column.ID, Value: elements[i]}
		switch t.Kind {
		case types.KindList:
			cell.Path = AppendListPath(nil, 1, i, false)
		case types.KindSet:
			_, cell.Path, cell.Value = AppendElement(nil, t, elements[i], nil)
		case types.KindMap:
			_, cell.Path, cell.Value = AppendElement(nil, t, elements[i], elements[i+1])
			i++
		default:
			cell.Path = AppendFieldPath(nil, i)
		}
		if cell.Value != nil {
			cells = append(cells, cell)
		}
	}
	return cells, err
}

// appendMultiCellValue appends the serialized collection or UDT that consists of the given live cells.
func appendMultiCellValue(dst []byte, t *types.Type, cells []rowdata.Cell) ([]byte, error) {
	if t.Kind == types.KindUDT {
		for fieldIndex := range t.Elems {
			var value []byte
			if len(cells) > 0 && DecodeFieldIndex(cells[0].Path) == fieldIndex {
				value = ensureNonNil(cells[0].Value)
				cells = cells[1:]
			}
			dst = types.AppendElement(dst, value)
		}
		return dst, nil
	}
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(cells)))
	for i := range cells {
		if t.Kind != types.KindList {
			// The key is decoded directly into dst, after 4 bytes that are reserved for its length.
			keyStart := len(dst) + 4
			extended, key, err := DecodeElementKey(append(dst, 0, 0, 0, 0), t, &cells[i])
			if err != nil {
				return nil, err
			}
			dst = extended
			if len(dst) == keyStart {
				// ElementKey appended nothing, so key points into the cell or is empty.
				dst = append(dst, key...)
			}
			binary.BigEndian.PutUint32(dst[keyStart-4:], uint32(len(key)))
		}
		if t.Kind != types.KindSet {
			dst = types.AppendElement(dst, GetElementValue(t, &cells[i]))
		}
	}
	return dst, nil
}
