package remote

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

func encodeInt(n int) []byte { return types.Int.AppendInt(nil, int64(n)) }

func preparePipeline(t *testing.T, c *Conn, cql string) conn.Pipeline {
	t.Helper()
	loader, err := c.Prepare(t.Context(), cql)
	requireNoError(t, err)
	return loader.(conn.Pipeline)
}

func TestLoadReportsEachRowInOrder(t *testing.T) {
	_, c := startServer(t)
	loader := preparePipeline(t, c, "INSERT INTO t (k, c, v) VALUES (?, ?, ?)")
	const rows = 2*pageSize + 500
	var reported, rejected []int
	for i := range rows {
		values := [][]byte{encodeInt(i % 7), encodeInt(i), []byte("text")}
		switch i {
		case 100:
			values[2] = []byte{0xff}
		case 2000:
			values[1] = nil
		}
		loader.Send(t.Context(), values, nil, func(err error) {
			reported = append(reported, i)
			if isRejection(err, cqlerr.Invalid) {
				rejected = append(rejected, i)
			} else {
				requireNoError(t, err)
			}
		})
		clear(values[0]) // the caller may reuse its buffers
	}
	requireNoError(t, c.Flush())
	if len(reported) != rows || !slices.IsSorted(reported) || !slices.Equal(rejected, []int{100, 2000}) {
		t.Errorf("%d rows were reported, and %v rejected", len(reported), rejected)
	}
	read := 0
	requireNoError(t, conn.QueryEachRow(t.Context(), c, "SELECT k, c FROM t", func(row [][]byte) {
		if types.Int64(row[0]) == types.Int64(row[1])%7 {
			read++
		}
	}))
	if read != rows-2 {
		t.Errorf("read %d rows over several pages, expected %d", read, rows-2)
	}
}

func TestLoadKeepsLastWriteToCell(t *testing.T) {
	_, c := startServer(t)
	// The values decrease, because on equal timestamps the greater value would win.
	regular := preparePipeline(t, c, "INSERT INTO t (k, c, v) VALUES (?, ?, ?)")
	static := preparePipeline(t, c, "INSERT INTO t (k, c, s) VALUES (?, ?, ?)")
	for i := 500; i >= 0; i-- {
		regular.Send(t.Context(), [][]byte{encodeInt(1), encodeInt(i % 2), fmt.Appendf(nil, "%03d", i)}, nil, func(err error) { requireNoError(t, err) })
	}
	for i := 500; i >= 0; i-- {
		static.Send(t.Context(), [][]byte{encodeInt(2), encodeInt(i), encodeInt(i)}, nil, func(err error) { requireNoError(t, err) })
	}
	checkRows(t, c, "SELECT v FROM t WHERE k = 1", "'000'; '001'")
	checkRows(t, c, "SELECT s FROM t WHERE k = 2 LIMIT 1", "0")
}

func TestLoadBindsAnyValue(t *testing.T) {
	_, c := startServer(t)
	const insert = "INSERT INTO x (k, v) VALUES (?, ?)"
	pair := types.TupleOf(types.Int, types.Int)
	runStatement(t, c, "CREATE TABLE x (k int PRIMARY KEY, v tuple<int, int>)")
	loader := preparePipeline(t, c, insert)
	requireNoError(t, loader.Load(t.Context(), [][]byte{encodeInt(1), pair.Pack(nil, [][]byte{encodeInt(2), nil})}, nil))
	requireNoError(t, loader.Load(t.Context(), [][]byte{encodeInt(1), nil}, []bool{false, true}))
	checkRows(t, c, "SELECT v FROM x", "(2, null)")

	runStatement(t, c, "DROP TABLE x")
	runStatement(t, c, "CREATE TABLE x (k int PRIMARY KEY, v text)")
	loader = preparePipeline(t, c, insert)
	if loader.BindMarkers()[1].Type != types.Text {
		t.Errorf("the bind marker still has type %s", loader.BindMarkers()[1].Type)
	}
	requireNoError(t, loader.Load(t.Context(), [][]byte{encodeInt(1), {}}, nil))
	requireNoError(t, loader.Load(t.Context(), [][]byte{encodeInt(2), nil}, nil))
	checkRows(t, c, "SELECT v FROM x", "''; null")

	counters := preparePipeline(t, c, "UPDATE n SET n = n + ? WHERE k = ?")
	for range 100 {
		counters.Send(t.Context(), [][]byte{types.Counter.AppendInt(nil, 2), encodeInt(1)}, nil, func(err error) { requireNoError(t, err) })
	}
	checkRows(t, c, "SELECT n FROM n", "200")
}
