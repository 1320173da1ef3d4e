package write

import (
	"bytes"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
)

var (
	encodedTrue    = types.AppendBool(nil, true)
	encodedFalse   = types.AppendBool(nil, false)
	appliedRows    = [][][]byte{{encodedTrue}}
	notAppliedRows = [][][]byte{{encodedFalse}}
)

// buildResult returns the result of w, which is empty unless w is conditional or has RETURNING.
func (e *conditionEvaluator) buildResult(w *boundWrite, applied bool) (plan.Result, error) {
	if first := &w.statements[0]; first.returning != nil { // never in a batch
		return e.buildReturningResult(first, applied)
	}
	if !w.isConditional {
		return plan.Result{}, nil
	}
	if w.hasIf && !applied {
		return e.buildFailureResult(w)
	}
	index := 0
	for !w.statements[index].isConditional() {
		index++
	}
	return w.statements[index].newAppliedResult(applied), nil
}

// newAppliedResult returns a result whose only column is [applied].
func (s *statement) newAppliedResult(applied bool) plan.Result {
	rows := notAppliedRows
	if applied {
		rows = appliedRows
	}
	return plan.Result{Rows: plan.NewRows(rows...), Columns: s.failureColumns[:1:1], Conditional: true, NotApplied: !applied}
}

// newResultColumns returns the metadata of a result that has [applied] and then the given columns.
func newResultColumns(table *schema.Table, columns []*schema.Column) []plan.Column {
	result := []plan.Column{{Keyspace: table.Keyspace, Table: table.Name, Name: "[applied]", Type: types.Boolean}}
	for _, column := range columns {
		result = append(result, expr.NewColumnReceiver(table, column))
	}
	return result
}

// cloneRow copies values out of pooled buffers, which a result outlives. Null stays null.
func cloneRow(values [][]byte) [][]byte {
	row := make([][]byte, len(values))
	buffer := bytes.Join(values, nil)
	for i, value := range values {
		length := len(value)
		if length > 0 {
			row[i] = buffer[:length:length]
			buffer = buffer[length:]
		} else if value != nil {
			row[i] = []byte{}
		}
	}
	return row
}
