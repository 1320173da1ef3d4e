package write

import (
	"github.com/ebbdb/ebb/engine/internal/functions"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// boundWrite is a statement or batch with its terms evaluated. It is the binder's
// output, and its slices point into the binder's buffers.
type boundWrite struct {
	statements []boundStatement
	// partitions are the partitions to lock.
	partitions []storage.Partition
	isBatch    bool
	// hasTargets is false if there is nothing to write, as with an empty IN list.
	hasTargets bool
	// hasIf and isConditional are set if the method of the same name is true for any statement.
	hasIf, isConditional bool
}

// getEnv returns the Env whose context, time and memory reservation serve the whole write.
func (w *boundWrite) getEnv() *plan.Env { return w.statements[0].env }

// selectTxnMode returns the mode of the write's transaction. A write that reports
// [applied] = true must supersede any stored timestamp, unless it has USING TIMESTAMP.
// TOUCH alone does not need to, because it keeps the stored timestamps.
func (w *boundWrite) selectTxnMode() storage.TxnMode {
	var needsRead, writesValues, hasUsingTimestamp bool
	for i := range w.statements {
		s := &w.statements[i]
		needsRead = needsRead || s.needsReadBeforeWrite || s.returning != nil
		writesValues = writesValues || s.touch == nil
		hasUsingTimestamp = hasUsingTimestamp || s.hasUsingTimestamp
	}
	switch {
	case writesValues && (w.hasIf || w.isConditional && !hasUsingTimestamp):
		return storage.TxnConditional
	case w.isConditional || needsRead:
		return storage.TxnReading
	}
	return storage.TxnBlind
}

// boundStatement is a statement with the values of one execution.
type boundStatement struct {
	*statement
	env *plan.Env
	// writeTimestamp is the timestamp of the statement's cells. The binder sets it and
	// hasTimestamp if the request gives one. Otherwise the builder sets it to the store's.
	writeTimestamp int64
	hasTimestamp   bool
	// hasUsingTimestamp is set if the timestamp is from USING TIMESTAMP, and is not the client's default.
	hasUsingTimestamp bool
	expiration        expirationOption
	// Each of updates applies to each of targets. A conditional statement has exactly one target.
	updates         []cellUpdate
	targets         []target
	boundConditions []boundCondition
	// rowSize estimates the bytes of memory for each target, without its key.
	rowSize int
}

// getConditionKey returns the key of the row that IF EXISTS, IF NOT EXISTS and KEEP TTL
// refer to: the static row for a static-only statement, and otherwise the regular row.
func (s *boundStatement) getConditionKey() rowdata.Key {
	if s.targetKind == targetStaticRow {
		return s.targets[0].staticKey
	}
	return s.targets[0].key
}

// target is a row, or a span of rows, that a statement changes.
type target struct {
	// key and rawClustering are set only for targetRow.
	key           rowdata.Key
	rawClustering []byte
	// span is set only for targetRowRange and targetPartition.
	span rowdata.Span
	// staticKey is the key of the partition's static row, or nil if the table has no static columns.
	staticKey rowdata.Key
}

// getRowKey returns the key and raw clustering of the row that holds columns of the given kind.
func (t *target) getRowKey(kind schema.ColumnKind) (key rowdata.Key, rawClustering []byte) {
	if kind == schema.Static {
		return t.staticKey, nil
	}
	return t.key, t.rawClustering
}

// cellUpdate is a change to one cell: an operation with its terms evaluated. It lacks what
// is decided under the lock: the timestamp, the expiration time and the path of a list element.
type cellUpdate struct {
	kind updateKind
	// listIndex is the index for updateListSet. For updateListAppend it is the element's
	// index if the whole list is assigned, and -1 otherwise.
	listIndex int32
	column    *schema.Column
	// path is nil unless the update is to one element of a set or map, or to one field.
	path, value []byte
	// delta is the amount of updateIncrement.
	delta int64
	// addFunction computes the sum of updateAddToValue.
	addFunction *functions.Function
}

type updateKind uint8

const (
	updateSetCell     updateKind = iota // write value, or a tombstone if it is nil
	updateClearColumn                   // delete the elements that are older than this write
	updateIncrement                     // add delta to a counter
	updateAddToValue                    // add value to the stored number or text
	updateListAppend                    // make value the last element
	updateListPrepend                   // make value the first element
	updateListSet                       // write value, or a tombstone if it is nil, at listIndex
	updateListRemove                    // delete every element that is in the list value
)

// boundCondition is a column condition with its terms evaluated.
type boundCondition struct {
	*condition
	// subscriptValue is the k of IF c[k], or nil.
	subscriptValue []byte
	// values holds the right operand, or any number of them for IN.
	values [][]byte
}
