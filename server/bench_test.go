package server

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ebbdb/ebb/server/internal/frame"
)

const benchKeyCount = 10_000

var benchCell = strings.Repeat("x", 24)

// benchWorkloads each bind a partition key, and then benchCell to every other bind marker.
var benchWorkloads = []struct {
	name, cql string
	keys      int
}{
	{"read", "SELECT a, b, c, d FROM ks.wide WHERE k = ? AND seq = 0", benchKeyCount},
	{"scan", "SELECT seq, a, b, c, d FROM ks.wide WHERE k = ?", 100},
	{"update", "UPDATE ks.wide USING TTL 3600 SET a = 'xxxxxxxxxxxxxxxxxxxxxxxx' WHERE k = ? AND seq = 0", benchKeyCount},
	{"insert", "INSERT INTO ks.wide (k, seq, a, b, c, d) VALUES (?, -1, ?, ?, ?, ?)", 1 << 30},
	{"conditional", "INSERT INTO ks.wide (k, seq, a, b, c, d) VALUES (?, -2, ?, ?, ?, ?) IF NOT EXISTS", 1 << 30},
}

// startPopulatedServer serves a store on disk whose first 100 partitions have 100 rows, and the rest one.
func startPopulatedServer(b *testing.B) *testServer {
	s := serveStore(b, openStore(b, b.TempDir()))
	s.exec("CREATE TABLE ks.wide (k int, seq int, a text, b text, c text, d text, PRIMARY KEY (k, seq))")
	var script strings.Builder
	appendInsert := func(k, seq int) {
		fmt.Fprintf(&script, "INSERT INTO ks.wide (k, seq, a, b, c, d) VALUES (%d, %d, '%[3]s', '%[3]s', '%[3]s', '%[3]s');", k, seq, benchCell)
	}
	for i := range benchKeyCount {
		appendInsert(i, 0)
		appendInsert(i/100, i%100)
	}
	requireNoError(b, s.db.RunScript(b.Context(), strings.NewReader(script.String())))
	s.exec("COMPACT")
	return s
}

// BenchmarkPipelined uses a client with negligible overhead, which sends 32 requests at a time.
func BenchmarkPipelined(b *testing.B) {
	for _, workload := range benchWorkloads {
		b.Run(workload.name, func(b *testing.B) {
			const window, skipMetadata = 32, 0x02
			c := startPopulatedServer(b).connect(frame.V5)
			bindMarkerCount := strings.Count(workload.cql, "?")
			start := encodeFields(c.prepare(workload.cql), encodeOptions(frame.V5, 1|skipMetadata, uint16(bindMarkerCount), int32(4)))
			one := encodeRequest(frame.V5, 0, 1, frame.OpExecute, encodeFields(start, int32(0), bytes.Repeat(encodeFields(longString(benchCell)), bindMarkerCount-1)))
			burst := bytes.Repeat(one, window)
			in := make([]byte, 1<<20)
			b.ReportAllocs()
			b.ResetTimer()
			for sent := 0; sent < b.N; sent += window {
				for i := range window {
					binary.BigEndian.PutUint32(burst[i*len(one)+frame.HeaderSize+len(start):], uint32((sent+i)%workload.keys))
				}
				if err := c.writer.Write(burst); err != nil {
					b.Fatal(err)
				}
				for range window {
					_, err := io.ReadFull(c, in[:frame.HeaderSize])
					if err == nil {
						_, err = io.ReadFull(c, in[frame.HeaderSize:frame.Size(in)])
					}
					if err != nil || frame.ParseHeader(in).Op != frame.OpResult {
						b.Fatalf("got %.200q and %v", in, err)
					}
				}
			}
		})
	}
}

// BenchmarkGocql uses 64 concurrent goroutines, and the driver takes most of the time.
func BenchmarkGocql(b *testing.B) {
	for _, workload := range benchWorkloads {
		b.Run(workload.name, func(b *testing.B) {
			s := startPopulatedServer(b).newSession()
			var next atomic.Int64
			b.SetParallelism(max(1, 64/runtime.GOMAXPROCS(0)))
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				values := slices.Repeat([]any{benchCell}, strings.Count(workload.cql, "?"))
				for pb.Next() {
					values[0] = int(next.Add(1)) % workload.keys
					if err := s.Query(workload.cql, values...).Exec(); err != nil {
						b.Error(err)
						return
					}
				}
			})
		})
	}
}
