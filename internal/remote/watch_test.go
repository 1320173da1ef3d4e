package remote

import (
	"slices"
	"testing"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
)

func TestWatcherSkipsPurgedRecords(t *testing.T) {
	var yielded []int64
	w := watcher{afterSeq: 1, yield: func(record engine.Expired, _ error) bool {
		yielded = append(yielded, record.Seq)
		return true
	}}
	timestamp := types.Timestamp.AppendInt(nil, 1000)
	requireNoError(t, w.yieldRecord([][]byte{types.Bigint.AppendInt(nil, 2), nil, nil, nil, nil, nil, nil, nil}))
	requireNoError(t, w.yieldRecord([][]byte{types.Bigint.AppendInt(nil, 3), []byte("{}"), nil, nil, nil, timestamp, timestamp, nil}))
	if !slices.Equal(yielded, []int64{3}) || w.afterSeq != 3 {
		t.Errorf("got the records %v and the cursor %d, expected only record 3", yielded, w.afterSeq)
	}
}
