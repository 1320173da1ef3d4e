package read

import "github.com/ebbdb/ebb/engine/internal/rowcodec"

// isPointRead reports whether the result is at most one stored row, with no filter and no aggregate.
func (q *query) isPointRead() bool {
	w := q.where
	namesOneRow := w.HasPartitionKey() && w.HasFullClusteringKey() && !w.HasPartitionIn() && !w.HasClusteringIn()
	return q.stored != nil && namesOneRow && !w.FiltersCells() && !q.readsStatics && !q.combinesRows()
}

// readPoint returns the row of a point read, or nil. It needs no cursor, and can be served by the row cache.
func (s *scan) readPoint() (*rowcodec.Row, error) {
	isInRange, err := s.bound.SelectPartition(0)
	if !isInRange {
		return nil, err
	}
	key, _, err := s.bound.RowKey(0)
	if err != nil {
		return nil, err
	}
	isLive, err := s.query.stored.Get(s.env.Ctx, key, s.env.Now, s.cursor.filter, &s.pointRow)
	if !isLive || err != nil {
		return nil, err
	}
	s.row.Reset(s.query.table, &s.pointRow, nil)
	return &s.row, nil
}
