package read

import (
	"bytes"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/where"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// scan yields the rows that match a query. It relies on its spanIterator to return a
// partition's static row, where one is needed, before the partition's other rows.
type scan struct {
	query  *query
	env    *plan.Env
	bound  where.Bound
	cursor cursor
	spans  spanIterator
	// perPartitionLimit bounds the groups of a partition. Without GROUP BY each row is a group.
	perPartitionLimit int64
	// tracksPartitions is set if anything depends on where partitions begin.
	tracksPartitions bool

	// row is the row returned last, and startsGroup says whether it is its group's first.
	row         rowcodec.Row
	startsGroup bool
	// pendingRow is a row of the next partition, read before a static-only row was returned.
	pendingRow *rowdata.Row

	// The rest describes the current partition.
	partition  []byte
	static     *rowdata.Row
	staticCopy rowcodec.RowCopy
	// isPartitionMatched is set once the partition has passed the filters on its key and statics.
	isPartitionMatched bool
	// isStaticOnly is set while the static row would stand alone if the partition ended.
	isStaticOnly bool
	// skippedCount is above zero once no more rows of it are needed, and counts those skipped.
	skippedCount int
	groupCount   int64
	// groupKey is empty before the first row. nextKey is a spare buffer for it.
	groupKey, nextKey []byte

	// filter is the buffer of setColumnFilter, and pointRow for readPoint.
	filter   rowdata.ColumnFilter
	pointRow rowdata.Row
}

func (s *scan) bind(q *query, env *plan.Env) (err error) {
	s.query, s.env = q, env
	s.perPartitionLimit, err = q.perPartitionLimit.eval(env)
	if err != nil {
		return err
	}
	if q.isDistinct {
		s.perPartitionLimit = 1
	}
	s.tracksPartitions = q.table.HasStatics || q.grouping != nil || s.perPartitionLimit != unlimited || q.where.FiltersPartitions()
	if err := s.bound.Bind(q.where, env); err != nil || q.readsEveryElement {
		return err
	}
	return s.setColumnFilter()
}

// start positions the scan at the beginning of the result, or after position.
func (s *scan) start(position *pagingPosition) error {
	s.resume(position)
	return s.spans.start(s, position)
}

// startPartition is start for only the partition with the given index.
func (s *scan) startPartition(partitionIndex int, position *pagingPosition) {
	s.resume(position)
	s.spans.startPartitions(s, partitionIndex, partitionIndex+1, position)
}

func (s *scan) resume(position *pagingPosition) {
	s.pendingRow, s.cursor.isPositioned = nil, false
	if position == nil {
		s.enterPartition(nil)
		return
	}
	s.enterPartition(position.key.Partition())
	// The position's row was in the result, so the static row does not stand alone.
	s.isStaticOnly = false
	s.groupCount = position.groupCount
	if s.groupCount >= s.perPartitionLimit {
		s.skippedCount = 1
	}
}

func (s *scan) enterPartition(partition []byte) {
	s.partition = append(s.partition[:0], partition...)
	s.static, s.isPartitionMatched, s.isStaticOnly = nil, false, s.query.where.AllowsStaticOnlyRows()
	s.skippedCount, s.groupCount, s.groupKey = 0, 0, s.groupKey[:0]
}

// next returns the next matching row, or nil. It is valid until the next call.
func (s *scan) next() (*rowcodec.Row, error) {
	for {
		stored, err := s.nextStored()
		if err != nil {
			return nil, err
		}
		if stored == nil || (s.tracksPartitions && !s.inPartition(stored.Key)) {
			if s.static != nil && s.isStaticOnly && s.skippedCount == 0 {
				s.pendingRow, s.isStaticOnly = stored, false
				if ok, err := s.matchRow(nil); ok || err != nil {
					return &s.row, err
				}
				s.pendingRow = nil
				if stored != nil && s.query.path == expiryPath {
					hasSkipped, err := s.spans.skipToCandidate(s)
					if err != nil {
						return nil, err
					}
					if hasSkipped {
						continue
					}
				}
			}
			if stored == nil {
				return nil, nil
			}
			s.enterPartition(stored.Key.Partition())
			if err := s.joinStatic(); err != nil {
				return nil, err
			}
		}
		if isMatch, err := s.visitStored(stored); isMatch || err != nil {
			return &s.row, err
		}
	}
}

// visitStored takes a row of the current partition, and reports whether it is a regular row that matches.
func (s *scan) visitStored(stored *rowdata.Row) (isMatch bool, err error) {
	switch {
	case s.skippedCount > 0:
		s.skippedCount++
		return false, nil
	case s.tracksPartitions && s.isStatic(stored.Key):
		s.static = s.staticCopy.Copy(stored)
		return false, nil
	}
	s.isStaticOnly = false
	isMatch, err = s.matchRow(stored)
	if !isMatch && err == nil {
		return false, s.spans.recordMiss(s)
	}
	s.spans.recordMatch()
	return isMatch, err
}

// joinStatic reads the new partition's static row if the access path will not return it.
func (s *scan) joinStatic() error {
	if s.spans.path != indexPath || !s.query.readsStatics {
		return nil
	}
	static, err := s.spans.readStaticRow(s)
	if static != nil {
		s.static = s.staticCopy.Copy(static)
	}
	return err
}

// isStatic is for a key of the current partition.
func (s *scan) isStatic(key rowdata.Key) bool {
	return len(key) <= len(s.partition)+1 && isStaticKey(key)
}

func (s *scan) inPartition(key rowdata.Key) bool {
	return len(s.partition) > 0 && bytes.HasPrefix(key, s.partition)
}

// nextStored returns the next row of the access path, or nil.
func (s *scan) nextStored() (*rowdata.Row, error) {
	if row := s.pendingRow; row != nil {
		s.pendingRow = nil
		return row, nil
	}
	if s.skippedCount > 0 {
		if err := s.spans.skipPartition(s); err != nil {
			return nil, err
		}
	}
	for {
		if row, err := s.cursor.next(); row != nil || err != nil {
			return row, err
		}
		if more, err := s.spans.advance(s); !more {
			return nil, err
		}
	}
}

// matchRow makes s.row from a stored row, or from the static row alone, and
// reports whether it is part of the result.
func (s *scan) matchRow(stored *rowdata.Row) (ok bool, err error) {
	s.row.Reset(s.query.table, stored, s.static)
	if s.tracksPartitions && !s.isPartitionMatched {
		s.isPartitionMatched, err = s.bound.MatchPartition(&s.row)
		if !s.isPartitionMatched {
			s.skippedCount = 1
			return false, err
		}
	}
	if !s.query.where.SelectsWholePartitions() {
		ok, err = s.bound.MatchRow(&s.row, s.spans.path == partitionPath)
		if !ok {
			return false, err
		}
	}
	s.startsGroup = true
	if g := s.query.grouping; g != nil && !s.query.isDistinct {
		s.nextKey, err = s.appendGroupKey(s.nextKey[:0], g)
		if err != nil {
			return false, err
		}
		s.startsGroup = !bytes.Equal(s.nextKey, s.groupKey)
		s.groupKey, s.nextKey = s.nextKey, s.groupKey
		if s.startsGroup && s.groupCount >= s.perPartitionLimit {
			s.skippedCount = 1
			return false, nil
		}
	} else if s.groupCount+1 >= s.perPartitionLimit {
		s.skippedCount = 1
	}
	if s.startsGroup {
		s.groupCount++
	}
	return true, nil
}

// appendGroupKey appends bytes, at least one, that the rows of a partition
// share if they are in one group.
func (s *scan) appendGroupKey(dst []byte, g *grouping) ([]byte, error) {
	dst = append(dst, 0)
	if s.row.Regular == nil {
		return dst, nil
	}
	if g.function == nil {
		return s.row.AppendClustering(dst, len(g.columns))
	}
	dst, err := s.row.AppendClustering(dst, len(g.columns)-1)
	if err != nil {
		return dst, err
	}
	value, err := s.row.Value(g.function.Column)
	if err != nil {
		return dst, err
	}
	return g.function.AppendKey(dst, s.env, value)
}

// savePosition sets position to the row returned last.
func (s *scan) savePosition(position *pagingPosition) {
	position.key, position.groupCount = append(position.key[:0], s.row.Key()...), s.groupCount
}

func (s *scan) close() {
	s.cursor.close()
	s.spans.candidates = nil
	s.query, s.env, s.pendingRow = nil, nil, nil
}
