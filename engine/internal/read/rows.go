package read

import (
	"sync"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/selector"
)

// resultRows is one run of a query. It keeps its buffers from run to run.
type resultRows struct {
	scan      scan
	merge     *merge
	projector *selector.Projector
	// limitRemaining and pageRemaining count the result rows that LIMIT and the page still allow.
	limitRemaining, pageRemaining int64
	// nextRow is the row that the next result row starts with, if it has been read.
	nextRow *rowcodec.Row
	isDone  bool
	// lastPosition is where the next page resumes, unless partitions are merged.
	lastPosition pagingPosition
	pagingState  []byte
}

var rowsPool = sync.Pool{New: func() any { return new(resultRows) }}

func (r *resultRows) start(q *query, env *plan.Env) (err error) {
	r.pageRemaining = unlimited
	if env.PageSize > 0 {
		r.pageRemaining = int64(env.PageSize)
	}
	r.limitRemaining, err = q.limit.eval(env)
	if err != nil {
		return err
	}
	if err := r.scan.bind(q, env); err != nil {
		return err
	}
	if err := q.selection.CheckElementKeys(env); err != nil {
		return err
	}
	r.projector = q.selection.NewProjector(env)
	if q.path == pointPath && len(env.PagingState) == 0 {
		r.limitRemaining = 1
		r.nextRow, err = r.scan.readPoint()
		r.isDone = r.nextRow == nil
		return err
	}

	var positions []pagingPosition
	if len(env.PagingState) > 0 {
		var limitRemaining int64
		limitRemaining, positions, err = r.scan.decodeState(env.PagingState)
		if err != nil {
			return err
		}
		r.limitRemaining = min(r.limitRemaining, limitRemaining)
	}
	if err := r.scan.cursor.open(q, env); err != nil {
		return err
	}
	switch {
	case q.mergeColumnCount > 0:
		r.merge, err = newMerge(&r.scan, positions)
		return err
	case len(positions) > 0:
		return r.scan.start(&positions[0])
	}
	return r.scan.start(nil)
}

func (r *resultRows) Next() ([][]byte, error) {
	if r.isDone {
		return nil, nil
	}
	var result [][]byte
	row, err := r.readRow()
	q := r.scan.query
	switch {
	case err != nil:
	case q.isTotalAggregate():
		r.limitRemaining = 1
		result, err = r.aggregateGroup(row)
	case row == nil:
	case q.grouping != nil:
		result, err = r.aggregateGroup(row)
	default:
		r.recordUse(r.pageRemaining == 1 && r.limitRemaining > 1)
		result, err = r.projector.Project(row)
	}
	if result == nil || err != nil {
		r.isDone = true
		return nil, err
	}
	r.limitRemaining--
	r.pageRemaining--
	r.isDone = r.isDone || r.limitRemaining == 0
	if r.pageRemaining == 0 && !r.isDone {
		r.isDone, r.pagingState = true, r.encodeState()
	}
	return result, nil
}

// readRow returns the next matching row, or nil.
func (r *resultRows) readRow() (*rowcodec.Row, error) {
	if row := r.nextRow; row != nil {
		r.nextRow = nil
		return row, nil
	}
	if r.merge != nil {
		return r.merge.next()
	}
	return r.scan.next()
}

// recordUse records that the row read last is part of the result. mayEndPage is set
// if the next page may have to resume after it.
func (r *resultRows) recordUse(mayEndPage bool) {
	if r.merge != nil {
		r.merge.recordUse()
	} else if mayEndPage {
		r.scan.savePosition(&r.lastPosition)
	}
}

// aggregateGroup aggregates the group that starts with row.
func (r *resultRows) aggregateGroup(row *rowcodec.Row) (result [][]byte, err error) {
	grouped := r.scan.query.grouping != nil
	for row != nil {
		r.recordUse(grouped && r.pageRemaining == 1)
		if err := r.projector.AddToGroup(row); err != nil {
			return nil, err
		}
		row, err = r.readRow()
		if err != nil {
			return nil, err
		}
		if grouped && r.scan.startsGroup {
			break
		}
	}
	r.nextRow, r.isDone = row, row == nil
	return r.projector.FinishGroup()
}

func (r *resultRows) PagingState() []byte { return r.pagingState }

func (r *resultRows) Close() {
	if r.projector != nil {
		r.projector.Close()
	}
	r.scan.close()
	r.merge, r.projector, r.nextRow = nil, nil, nil
	r.pagingState, r.isDone = nil, false
	rowsPool.Put(r)
}
