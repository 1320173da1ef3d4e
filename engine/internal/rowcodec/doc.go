// Package rowcodec converts between CQL values and the keys and cells of storage, which knows no CQL.
//
// A row's key is its token, its serialized partition key and the byte-comparable encoding of
// each clustering value ([KeyBuilder]). A column's value is one cell, except that a non-frozen
// collection or UDT has one cell for each element, with a path that sorts as the elements do.
// [Row] decodes the columns of a stored row.
//
// A byte-comparable encoding does not always preserve the original bytes: the decimals 1.0 and
// 1.00 have the same key. Those bytes are then stored too, in the row's RawClustering or
// at the start of the element's value.
//
// docs/format.md specifies the encodings.
package rowcodec
