package expiry

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

// key is a row's primary key.
type key struct{ partition, clustering int64 }

// noRow is the clustering key that readFirstRow returns for an empty partition.
const noRow = -1

// generatePayload overwrites dst with size incompressible bytes derived from k. size must be a multiple of 8.
func generatePayload(dst []byte, k key, size int) []byte {
	dst = dst[:0]
	word := measure.Hash64(uint64(k.partition)) + uint64(k.clustering)
	for len(dst) < size {
		word = measure.Hash64(word)
		dst = binary.LittleEndian.AppendUint64(dst, word)
	}
	return dst
}

func checkPayload(value []byte, k key, size int) error {
	if !bytes.Equal(value, generatePayload(make([]byte, 0, size), k, size)) {
		return fmt.Errorf("row %v: value is %x, expected %x", k, value, generatePayload(nil, k, size))
	}
	return nil
}

// writeRows writes the rows keyAt(0) to keyAt(rowCount-1), in that order.
func writeRows(s store, rowCount int, keyAt func(int) key, valueSize int, ttl time.Duration) error {
	var value []byte
	for i := range rowCount {
		k := keyAt(i)
		value = generatePayload(value, k, valueSize)
		if err := s.putRow(k, value, ttl); err != nil {
			return err
		}
	}
	return nil
}

// hashedKey returns the key of row i, in a partition of its own with a pseudorandom key.
func hashedKey(i int) key { return key{partition: int64(measure.Hash64(uint64(i)) >> 1)} }
