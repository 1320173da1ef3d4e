package system

import (
	"errors"
	"sort"

	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// LogBatchSize is the number of expiry log records in one read from storage.
const LogBatchSize = 256

// listLogPartitions lists the partitions of system.expiry_log.
func listLogPartitions(state *State) []partition {
	var partitions []partition
	for table := range state.Schema.UserTables() {
		if table.ExpiryLog > 0 {
			partitions = append(partitions, partition{
				key:      [][]byte{[]byte(table.Keyspace), []byte(table.Name)},
				scanRows: func(request scanRequest) rowSeq { return scanLogRows(state.GetStorageTable(table), request) },
			})
		}
	}
	return partitions
}

func scanLogRows(table *storage.Table, request scanRequest) rowSeq {
	return func(yield func(rowValues, error) bool) {
		err := visitLog(table, request, func(entry LogEntry) bool { return yield(entry.toRowValues(), nil) })
		if err != nil && !errors.Is(err, rowdata.ErrTableDropped) {
			yield(nil, err)
		}
	}
}

// visitLog calls visit for the entries in the request's span, until visit returns false.
func visitLog(table *storage.Table, request scanRequest, visit func(LogEntry) bool) error {
	oldestSeq, newestSeq, err := table.CatchUpLog(request.env.Ctx)
	if err != nil {
		return err
	}
	findFirst := func(matches func(seq []byte) bool) int64 {
		recordCount := int(newestSeq - oldestSeq + 1)
		offset := sort.Search(recordCount, func(i int) bool { return matches(encodeBigint(oldestSeq + int64(i))) })
		return oldestSeq + int64(offset)
	}
	firstSeq := findFirst(func(seq []byte) bool { return !request.startsAfter(seq) })
	lastSeq := findFirst(request.endsBefore) - 1
	for {
		batch, err := table.ReadLog(firstSeq, lastSeq, request.isReversed, LogBatchSize)
		if err != nil || len(batch) == 0 {
			return err
		}
		for _, stored := range batch {
			row, err := NewLogRow(stored)
			if err != nil || !visit(DecodeLogRow(row)) {
				return err
			}
		}
		if request.isReversed {
			lastSeq = batch[len(batch)-1].Seq - 1
		} else {
			firstSeq = batch[len(batch)-1].Seq + 1
		}
	}
}

func (e LogEntry) toRowValues() rowValues {
	if e.IsPurged {
		return rowValues{"seq": encodeBigint(e.Seq)}
	}
	return rowValues{
		"seq": encodeBigint(e.Seq), "primary_key": e.PrimaryKey, "column_name": e.Column, "element": e.Element, "value": e.Value,
		"written_at": encodeBigint(e.WrittenAt / 1000), "expired_at": encodeBigint(e.ExpiredAt * 1000), "row_expired": e.RowExpired,
	}
}
