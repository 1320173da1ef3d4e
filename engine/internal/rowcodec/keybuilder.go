package rowcodec

import (
	"encoding/binary"
	"math"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// maxKeySize bounds the bytes of a serialized partition key, and the total bytes of a row's clustering values.
const maxKeySize = math.MaxUint16

// KeyBuilder builds the keys of one partition at a time, and reuses its buffers. The result
// of a method is valid until the next call of that method or of SetPartition.
type KeyBuilder struct {
	table *schema.Table
	token int64
	// partitionPrefix starts every key of the partition.
	partitionPrefix rowdata.Key

	serializedKey, rawClustering    []byte
	staticKey, rowKey, partitionEnd rowdata.Key
}

// SetPartition sets the current partition. values has one value for each partition key column.
func (k *KeyBuilder) SetPartition(table *schema.Table, values [][]byte) error {
	size, err := computeKeySize(table.PartitionKey, values)
	if err != nil {
		return err
	}
	key := values[0]
	if len(values) > 1 {
		// Each component of a composite key has a 2-byte length and an end-of-component byte.
		size += 3 * len(values)
	}
	switch {
	case size == 0:
		return cqlerr.Invalidf("the partition key %s may not be empty", schema.Quote(table.PartitionKey[0].Name))
	case size > maxKeySize:
		return newKeyTooLongError("partition", size)
	case len(values) > 1:
		k.serializedKey = types.AppendPartitionKey(k.serializedKey[:0], values)
		key = k.serializedKey
	}
	k.table = table
	k.token = types.Token(key)
	k.partitionPrefix = rowdata.AppendPartition(k.partitionPrefix[:0], k.token, key)
	return nil
}

// SetPartitionOf sets the partition to that of a stored row.
func (k *KeyBuilder) SetPartitionOf(table *schema.Table, key rowdata.Key) {
	k.table = table
	k.token = key.Token()
	k.partitionPrefix = append(k.partitionPrefix[:0], key.Partition()...)
}

// Token returns the partition's token.
func (k *KeyBuilder) Token() int64 { return k.token }

// StaticKey returns the key of the static row.
func (k *KeyBuilder) StaticKey() rowdata.Key {
	k.staticKey = append(k.staticKey[:0], k.partitionPrefix...).Static()
	return k.staticKey
}

// PartitionSpan returns the span of the whole partition, static row included.
func (k *KeyBuilder) PartitionSpan() rowdata.Span {
	k.partitionEnd = rowdata.AppendPrefixEnd(k.partitionEnd[:0], k.partitionPrefix)
	return rowdata.Span{Start: k.partitionPrefix, End: k.partitionEnd}
}

// RowKey returns the key of the row with the given clustering values, and its raw clustering,
// which is nil if the key preserves the bytes of every value. If clustering has only the
// first values, key is the prefix that the keys of those rows share.
func (k *KeyBuilder) RowKey(clustering [][]byte) (key rowdata.Key, rawClustering []byte, err error) {
	if err := CheckClustering(k.table.Clustering, clustering); err != nil {
		return nil, nil, err
	}
	k.rowKey = append(k.rowKey[:0], k.partitionPrefix...).Rows()
	k.rawClustering = k.rawClustering[:0]
	for i, value := range clustering {
		column := k.table.Clustering[i]
		k.rowKey = AppendClustering(k.rowKey, column, value)
		if !column.Type.IsKeyLossless() {
			k.rawClustering = append(binary.AppendUvarint(k.rawClustering, uint64(len(value))), value...)
			rawClustering = k.rawClustering
		}
	}
	return k.rowKey, rawClustering, nil
}

// AppendClustering appends a clustering value as it appears in a key.
func AppendClustering(dst []byte, column *schema.Column, value []byte) []byte {
	return column.Type.AppendKey(dst, value, column.Descending)
}

// CheckClustering rejects clustering values that include null or exceed the size limit. values[i] is for columns[i].
func CheckClustering(columns []*schema.Column, values [][]byte) error {
	size, err := computeKeySize(columns, values)
	if size > maxKeySize {
		return newKeyTooLongError("clustering", size)
	}
	return err
}

// computeKeySize returns the total length of values, or an error if one of them is null.
func computeKeySize(columns []*schema.Column, values [][]byte) (size int, err error) {
	for i, value := range values {
		if value == nil {
			return 0, cqlerr.Invalidf("%s is part of the primary key and cannot be null", schema.Quote(columns[i].Name))
		}
		size += len(value)
	}
	return size, nil
}

func newKeyTooLongError(keyKind string, size int) error {
	return cqlerr.Invalidf("the %s key is %d bytes long, and the limit is %d", keyKind, size, maxKeySize)
}
