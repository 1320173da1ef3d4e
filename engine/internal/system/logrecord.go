package system

import (
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// LogEntry is a record of the expiry log. A nil field is null.
type LogEntry struct {
	Seq int64
	// PrimaryKey is a JSON object of the key columns, without the clustering
	// columns for a static cell.
	PrimaryKey []byte
	// Column is null for a row marker.
	Column []byte
	// Element is the JSON of a set's element, a map's key or a field's name, and
	// Value that of the cell's value. A set's element and a row marker have no value.
	Element, Value []byte
	// WrittenAt is the write timestamp, in microseconds, and ExpiredAt the expiration time, in Unix seconds.
	WrittenAt, ExpiredAt int64
	// RowExpired is a boolean that says whether the cell was the last live one
	// of its row. It is null in a record of format version 1 or 2.
	RowExpired []byte
	// IsPurged marks a record that PURGE has erased. Only Seq is set.
	IsPurged bool
}

// The fields of a stored payload. Format versions 1 and 2 end before partitionField, so the rest unpack as null.
const (
	primaryKeyField = iota
	columnField
	elementField
	valueField
	writtenAtField
	expiredAtField
	// partitionField is the prefix that the keys of the cell's partition share.
	partitionField
	// rowExpiredField is last, so that its value is the payload's last byte.
	rowExpiredField
	payloadFieldCount
)

// payloadType is the stored encoding of a record, unless that is purged and so empty. The fields are
// encoded when the cell expires, so a record stays readable after schema changes to its table.
var payloadType = types.TupleOf(text, text, text, text, types.Bigint, types.Bigint, types.Blob, types.Boolean)

// LogRowColumns describes the rows of [NewLogRow], which hold the fields of a [LogEntry] in order.
var LogRowColumns = []plan.Column{
	{Name: "seq", Type: types.Bigint}, {Name: "primary_key", Type: text}, {Name: "column_name", Type: text}, {Name: "element", Type: text},
	{Name: "value", Type: text}, {Name: "write_timestamp", Type: types.Bigint}, {Name: "expiration_second", Type: types.Bigint},
	{Name: "row_expired", Type: types.Boolean},
}

// NewLogRow returns a stored record as a row, whose values alias stored.Payload.
// The row of a purged record is null except for its sequence number.
func NewLogRow(stored rowdata.LogRecord) ([][]byte, error) {
	row := make([][]byte, len(LogRowColumns))
	row[0] = encodeBigint(stored.Seq)
	if IsPurged(stored) {
		return row, nil
	}
	var buffer [payloadFieldCount][]byte
	fields, err := payloadType.Unpack(buffer[:0], stored.Payload)
	if err != nil || !isValidPayload(fields) {
		return nil, cqlerr.New(cqlerr.Damaged, "record %d of the expiry log is corrupt", stored.Seq)
	}
	copy(row[1:], fields[:partitionField])
	row[len(row)-1] = fields[rowExpiredField]
	return row, nil
}

func isValidPayload(fields [][]byte) bool {
	isEarlierFormat := fields[partitionField] == nil && fields[rowExpiredField] == nil
	return len(fields[writtenAtField]) == 8 && len(fields[expiredAtField]) == 8 && (isEarlierFormat || len(fields[rowExpiredField]) == 1)
}

// IsPurged reports whether PURGE has erased a record, which leaves only its sequence number.
func IsPurged(stored rowdata.LogRecord) bool { return len(stored.Payload) == 0 }

// DecodeLogRow returns the entry in a row of [NewLogRow].
func DecodeLogRow(row [][]byte) LogEntry {
	return LogEntry{
		Seq: types.Int64(row[0]), PrimaryKey: row[1], Column: row[2], Element: row[3], Value: row[4],
		WrittenAt: types.Int64(row[5]), ExpiredAt: types.Int64(row[6]), RowExpired: row[7], IsPurged: row[6] == nil,
	}
}

// NewLogSchema returns the definition of a table's expiry log for storage.
func NewLogSchema(table *schema.Table) rowdata.LogSchema {
	return rowdata.LogSchema{
		RetentionSeconds:    int64(table.ExpiryLog),
		SeqOffset:           table.ExpiryLogAfter,
		AppendPayload:       newLogEncoder(table),
		MarkRowExpired:      func(payload []byte) { payload[len(payload)-1] = 1 },
		NewPartitionMatcher: func(partitions []rowdata.Key) func([]byte) bool { return newPartitionMatcher(table, partitions) },
	}
}

// newLogEncoder returns the function with which storage records an expired cell of table.
func newLogEncoder(table *schema.Table) func(dst []byte, key rowdata.Key, rawClustering []byte, cell *rowdata.Cell) []byte {
	return func(dst []byte, key rowdata.Key, rawClustering []byte, cell *rowdata.Cell) []byte {
		fields := [payloadFieldCount][]byte{
			primaryKeyField: encodeKeyJSON(table, key, rawClustering),
			writtenAtField:  encodeBigint(cell.Timestamp),
			expiredAtField:  encodeBigint(cell.ExpiresAt),
			partitionField:  key.Partition(),
			rowExpiredField: types.AppendBool(nil, false),
		}
		if column := table.ColumnByID(cell.Column); column != nil {
			fields[columnField] = []byte(column.Name)
			element, value := encodeCellJSON(column.Type, cell)
			if table.ExpiryLogValues {
				fields[valueField] = value
			}
			// A set's element is its value.
			if table.ExpiryLogValues || column.Type.Kind != types.KindSet {
				fields[elementField] = element
			}
		}
		return payloadType.Pack(dst, fields[:])
	}
}

// encodeKeyJSON returns nil for a key that does not decode: storage's callback cannot
// return an error, and reading or checking the table reports the corruption.
func encodeKeyJSON(table *schema.Table, key rowdata.Key, rawClustering []byte) []byte {
	var row rowcodec.Row
	stored := &rowdata.Row{Key: key, RawClustering: rawClustering}
	columns := table.PrimaryKey()
	_, isStatic, _ := key.Split()
	if isStatic {
		row.Reset(table, nil, stored)
		columns = table.PartitionKey
	} else {
		row.Reset(table, stored, nil)
	}
	json := []byte{'{'}
	for i, column := range columns {
		value, err := row.Value(column)
		if err != nil {
			return nil
		}
		if i > 0 {
			json = append(json, ", "...)
		}
		json = types.AppendJSONName(json, column.Name)
		json = append(json, ": "...)
		json = column.Type.AppendJSON(json, value)
	}
	return append(json, '}')
}

// encodeCellJSON, like encodeKeyJSON, omits what does not decode.
func encodeCellJSON(t *types.Type, cell *rowdata.Cell) (element, value []byte) {
	switch {
	case !t.IsMultiCell():
		return nil, t.AppendJSON(nil, cell.Value)
	case t.Kind == types.KindList:
		return nil, t.Elems[0].AppendJSON(nil, rowcodec.GetElementValue(t, cell))
	case t.Kind == types.KindUDT:
		fieldIndex := rowcodec.DecodeFieldIndex(cell.Path)
		if fieldIndex < 0 || fieldIndex >= len(t.Elems) {
			return nil, nil
		}
		return types.AppendJSONName(nil, t.FieldNames[fieldIndex]), t.Elems[fieldIndex].AppendJSON(nil, rowcodec.GetElementValue(t, cell))
	case t.Kind == types.KindMap:
		value = t.Elems[1].AppendJSON(nil, rowcodec.GetElementValue(t, cell))
	}
	_, key, err := rowcodec.DecodeElementKey(nil, t, cell)
	if err == nil {
		element = t.Elems[0].AppendJSON(nil, key)
	}
	return element, value
}
