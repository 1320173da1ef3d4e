package system

import (
	"maps"
	"slices"

	"github.com/ebbdb/ebb/engine/types"
)

func encodeBoolean(b bool) []byte { return types.AppendBool(nil, b) }

func encodeInt(n int) []byte { return types.Int.AppendInt(nil, int64(n)) }

func encodeBigint(n int64) []byte { return types.Bigint.AppendInt(nil, n) }

func encodeDouble(f float64) []byte { return types.Double.AppendFloat(nil, f) }

// packList encodes a list of text, or a set if texts is sorted.
func packList(texts []string) []byte {
	elems := make([][]byte, len(texts))
	for i, element := range texts {
		elems[i] = []byte(element)
	}
	return textList.Pack(nil, elems)
}

func packMap(m map[string]string) []byte {
	var elems [][]byte
	for _, key := range slices.Sorted(maps.Keys(m)) {
		elems = append(elems, []byte(key), []byte(m[key]))
	}
	return textMap.Pack(nil, elems)
}
