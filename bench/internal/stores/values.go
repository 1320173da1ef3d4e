package stores

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

// Dimensions of the generated data.
const (
	ColumnCount      = 8
	ValueSize        = 24
	RowsPerPartition = 100
	// RowsPerTag is the number of rows that share an indexed value.
	RowsPerTag = 10
)

// ColumnTTL returns a column's TTL in seconds. Each column's is different, and long enough that no cell expires during a run.
func ColumnTTL(column int) int64 { return 365*86400 + 3600*int64(column) }

func nowSeconds() int64 { return time.Now().Unix() }

// Key identifies a row by its partition key and clustering key, or a map element by its map's ID and its map key.
type Key struct {
	Partition  int64
	Clustering int32
}

// RowKey returns the key of the nth row. Partition keys are uniformly distributed over the non-negative int64 range.
func RowKey(n int) Key {
	return Key{int64(measure.Hash64(uint64(n/RowsPerPartition)) >> 1), int32(n % RowsPerPartition)}
}

// Row holds a row's values. The value of an expired cell is empty.
type Row [ColumnCount][]byte

// Version distinguishes the successive values of a cell.
type Version uint64

// A cell has VersionLoaded after the bulk load, and VersionWritten after a workload writes it.
const (
	VersionLoaded Version = iota
	VersionWritten
)

func cellSeed(k Key, column int) uint64 {
	return measure.Hash64(uint64(k.Partition) + uint64(k.Clustering)*ColumnCount + uint64(column))
}

// GenerateValue overwrites dst with a cell's value: incompressible bytes derived from k, column and v.
func GenerateValue(dst []byte, k Key, column int, v Version) []byte {
	dst = dst[:0]
	for word := cellSeed(k, column) + uint64(v); len(dst) < ValueSize; word = measure.Hash64(word) {
		dst = binary.LittleEndian.AppendUint64(dst, word)
	}
	return dst
}

// CheckValue returns an error unless value is the result of [GenerateValue] for k, column
// and a version in [minVersion, maxVersion].
func CheckValue(value []byte, k Key, column int, minVersion, maxVersion Version) error {
	if len(value) == ValueSize {
		word0 := binary.LittleEndian.Uint64(value)
		word1 := binary.LittleEndian.Uint64(value[8:])
		word2 := binary.LittleEndian.Uint64(value[16:])
		version := Version(word0 - cellSeed(k, column))
		if minVersion <= version && version <= maxVersion && word1 == measure.Hash64(word0) && word2 == measure.Hash64(word1) {
			return nil
		}
	}
	return fmt.Errorf("row %v, column %d: value %x is not the expected value of a version in [%d, %d]", k, column, value, minVersion, maxVersion)
}

// Fill sets every value of the row.
func (r *Row) Fill(k Key, v Version) {
	for i := range r {
		r[i] = GenerateValue(r[i], k, i, v)
	}
}

// Check calls [CheckValue] on every value of the row.
func (r *Row) Check(k Key, minVersion, maxVersion Version) error {
	for i, value := range r {
		if err := CheckValue(value, k, i, minVersion, maxVersion); err != nil {
			return err
		}
	}
	return nil
}

func (r *Row) clear() {
	for i := range r {
		r[i] = r[i][:0]
	}
}
