package rowcodec

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// keyDecoder decodes the values of a row's key. They point into its buffers or into the row's raw clustering.
type keyDecoder struct {
	partition, clustering [][]byte
	// partition was decoded from partitionPrefix, and is reused for each key that starts with that.
	partitionPrefix, serializedKey []byte
	// hasPartition is set once the current key is known to start with partitionPrefix.
	hasPartition bool
	arena        rowdata.Arena
}

func (d *keyDecoder) isInCachedPartition(key rowdata.Key) bool {
	return d.hasPartition || (len(d.partitionPrefix) > 0 && bytes.HasPrefix(key, d.partitionPrefix))
}

// decodePartition sets d.partition to the partition key values of key.
func (d *keyDecoder) decodePartition(table *schema.Table, key rowdata.Key) (err error) {
	if !d.isInCachedPartition(key) {
		prefix := key.Partition()
		d.partitionPrefix = d.partitionPrefix[:0]
		d.serializedKey = prefix.AppendPartitionKey(d.serializedKey[:0])
		d.partition, err = types.SplitPartitionKey(d.partition[:0], getAppendedValue(d.serializedKey, 0), len(table.PartitionKey))
		if err != nil {
			return newCorruptionError("a partition key of table " + table.String())
		}
		d.partitionPrefix = append(d.partitionPrefix, prefix...)
	}
	d.hasPartition = true
	return nil
}

// decodeClustering appends the clustering values of key to d.clustering. rawClustering may be empty.
func (d *keyDecoder) decodeClustering(table *schema.Table, key rowdata.Key, rawClustering []byte) error {
	var encoded []byte
	if d.isInCachedPartition(key) {
		// One byte after the prefix distinguishes the static row from the others.
		encoded = key[len(d.partitionPrefix)+1:]
	} else {
		_, _, encoded = key.Split()
	}
	values := d.clustering
	for _, column := range table.Clustering {
		extended, remaining, err := column.Type.DecodeKey(d.arena, encoded, column.Descending)
		if err != nil {
			return newClusteringCorruptionError(table, column)
		}
		encoded = remaining
		value := ensureNonNil(d.arena.Adopt(extended))
		if len(rawClustering) > 0 && !column.Type.IsKeyLossless() {
			value, rawClustering = cutLengthPrefixed(rawClustering)
			if value == nil {
				return newClusteringCorruptionError(table, column)
			}
		}
		values = append(values, value)
	}
	d.clustering = values
	return nil
}

func newClusteringCorruptionError(table *schema.Table, column *schema.Column) error {
	return newCorruptionError("a value of clustering column " + schema.Quote(column.Name) + " of table " + table.String())
}

// ValidateKey reports whether key, which is untrusted input such as a paging state, is a
// valid key for a row of the table. If so, it returns the values of its partition key.
func ValidateKey(table *schema.Table, key rowdata.Key) (partition [][]byte, ok bool) {
	if !key.IsRow() {
		return nil, false
	}
	var decoder keyDecoder
	if decoder.decodePartition(table, key) != nil {
		return nil, false
	}
	_, isStatic, _ := key.Split()
	if !isStatic && decoder.decodeClustering(table, key, nil) != nil {
		return nil, false
	}
	for i, value := range slices.Concat(decoder.partition, decoder.clustering) {
		if _, err := table.Columns[i].Type.Normalize(value); err != nil {
			return nil, false
		}
	}
	var builder KeyBuilder
	if builder.SetPartition(table, decoder.partition) != nil {
		return nil, false
	}
	if isStatic {
		return decoder.partition, bytes.Equal(key, builder.StaticKey())
	}
	rebuilt, _, err := builder.RowKey(decoder.clustering)
	return decoder.partition, err == nil && bytes.Equal(key, rebuilt)
}
