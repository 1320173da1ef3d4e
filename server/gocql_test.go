package server

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"github.com/apache/cassandra-gocql-driver/v2/lz4"
	"github.com/apache/cassandra-gocql-driver/v2/snappy"

	"github.com/ebbdb/ebb/server/internal/prepared"
)

// forEachProtocol runs a test with every version and compression, each on a new server.
func forEachProtocol(t *testing.T, test func(*testing.T, *testServer, *gocql.Session)) {
	for _, p := range []struct {
		name       string
		version    int
		compressor gocql.Compressor
	}{
		{"default", 0, nil}, {"v5-lz4", 5, lz4.LZ4Compressor{}},
		{"v4", 4, nil}, {"v4-lz4", 4, lz4.LZ4Compressor{}}, {"v4-snappy", 4, snappy.SnappyCompressor{}},
	} {
		t.Run(p.name, func(t *testing.T) {
			s := startServer(t)
			test(t, s, s.newSession(func(c *gocql.ClusterConfig) { c.ProtoVersion, c.Compressor = p.version, p.compressor }))
		})
	}
}

func scanColumn[T any](t *testing.T, q *gocql.Query) (values []T) {
	t.Helper()
	iter := q.Iter()
	var value T
	for iter.Scan(&value) {
		values = append(values, value)
	}
	requireNoError(t, iter.Close())
	return values
}

const insertCQL = "INSERT INTO t (k, c, v) VALUES (?, ?, ?)"

func TestBoundValuesRoundTrip(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, _ *testServer, s *gocql.Session) {
		requireNoError(t, s.Query(insertCQL, 1, 1, "one").WithTimestamp(42).Exec())
		requireNoError(t, s.Query(insertCQL, 1, 1, gocql.UnsetValue).Exec())
		requireNoError(t, s.Query(insertCQL, 1, 2, nil).Exec())
		requireNoError(t, s.Query("INSERT INTO t (k, c, v) VALUES (:k, :c, :v)", gocql.NamedValue("k", 1), gocql.NamedValue("c", 3), gocql.NamedValue("v", "")).Exec())
		requireEqual(t, scanColumn[*string](t, s.Query("SELECT v FROM t WHERE k = ?", 1)), []*string{new("one"), nil, new("")})
		requireEqual(t, scanColumn[int64](t, s.Query("SELECT WRITETIME(v) FROM t WHERE k = 1 AND c = 1")), []int64{42})

		// These values span several buffers and segments. The random ones compress poorly, and the last one very well.
		var randomText strings.Builder
		for randomText.Len() < 400_000 {
			randomText.WriteString(rand.Text())
		}
		for _, large := range []string{randomText.String(), randomText.String()[:40_000], strings.Repeat("x", 2<<20)} {
			requireNoError(t, s.Query(insertCQL, 2, 1, large).Exec())
			requireEqual(t, scanColumn[string](t, s.Query("SELECT v FROM t WHERE k = 2"))[0] == large, true)
		}
	})
}

func TestCQLTypesRoundTrip(t *testing.T) {
	type point struct {
		X int    `cql:"x"`
		Y string `cql:"y"`
	}
	id := gocql.TimeUUID()
	values := map[string]any{
		"ascii": "a", "bigint": int64(1 << 40), "blob": []byte{0, 1}, "boolean": true, "date": testStartTime, "double": 1.5, "float": float32(2.5),
		"duration": gocql.Duration{Months: 1, Days: 2, Nanoseconds: 3}, "inet": net.IP{10, 0, 0, 1}, "int": 7, "smallint": int16(-3), "text": "é",
		"time": time.Hour, "timestamp": testStartTime, "timeuuid": id, "tinyint": int8(4), "uuid": id, "varint": big.NewInt(9),
		"list<int>": []int{2, 1}, "set<text>": []string{"a"}, "map<text, frozen<list<int>>>": map[string][]int{"a": {1}},
		"point": map[string]any{"x": 1, "y": "b"}, "vector<float, 2>": []float32{1, 2}, "vector<text, 2>": []string{"a", "bc"},
	}
	for _, version := range []int{4, 5} {
		server := startServer(t)
		server.exec("CREATE TYPE ks.point (x int, y text)")
		s := server.newSession(func(c *gocql.ClusterConfig) { c.ProtoVersion = version })
		i := 0
		for cqlType, value := range values {
			i++
			server.exec(fmt.Sprintf("ALTER TABLE ks.t ADD v%d %s", i, cqlType))
			requireNoError(t, s.Query(fmt.Sprintf("UPDATE t SET v%d = ? WHERE k = 1 AND c = 1", i), value).Exec())
			row := map[string]any{}
			requireNoError(t, s.Query(fmt.Sprintf("SELECT v%d AS v FROM t", i)).MapScan(row))
			requireEqual(t, fmt.Sprint(cqlType, row["v"]), fmt.Sprint(cqlType, value))
		}
		server.exec("ALTER TABLE ks.t ADD pair tuple<int, frozen<point>>")
		requireNoError(t, s.Query("UPDATE t SET pair = (?, ?) WHERE k = 1 AND c = 1", 5, point{1, "b"}).Exec())
		var n int
		var p point
		requireNoError(t, s.Query("SELECT pair FROM t").Scan(&n, &p))
		requireEqual(t, []any{n, p}, []any{5, point{1, "b"}})
	}
}

func TestPaging(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, server *testServer, s *gocql.Session) {
		server.fillPartition(1, 7, 10)
		const cql = "SELECT c FROM t WHERE k = 1"
		for _, size := range []int{0, 1, 3, 7, 8} {
			requireEqual(t, scanColumn[int](t, s.Query(cql).PageSize(size)), []int{0, 1, 2, 3, 4, 5, 6})
		}
		first := s.Query(cql).PageSize(3).PageState(nil).Iter()
		state := first.PageState()
		requireNoError(t, first.Close())
		requireEqual(t, scanColumn[int](t, s.Query(cql).PageSize(3).PageState(state)), []int{3, 4, 5})

		// A forged paging state is rejected, or at most moves the position within the query's own rows.
		server.fillPartition(2, 3, 10)
		err := s.Query("SELECT c FROM t WHERE k = 2").PageState(state).Exec()
		requireEqual(t, getErrorCode(err), gocql.ErrCodeInvalid)
		for i := range state {
			forged := append([]byte(nil), state...)
			forged[i] ^= 0x81
			for _, state := range [][]byte{forged, forged[:i+1]} {
				iter := s.Query("SELECT k FROM t WHERE k = 1").PageState(state).Iter()
				var k int
				for iter.Scan(&k) {
					requireEqual(t, k, 1)
				}
				if err := iter.Close(); err != nil {
					requireEqual(t, getErrorCode(err), gocql.ErrCodeInvalid)
				}
			}
		}
	})
}

func getErrorCode(err error) int {
	if e, ok := errors.AsType[gocql.RequestError](err); ok {
		return e.Code()
	}
	return -1
}

func TestBatchesAndConditions(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, _ *testServer, s *gocql.Session) {
		requireNoError(t, s.Batch(gocql.LoggedBatch).Query(insertCQL, 1, 1, "a").Query(insertCQL, 1, 2, gocql.UnsetValue).
			Query("INSERT INTO t (k, c, v) VALUES (1, 3, 'c')").WithTimestamp(7).Exec())
		requireEqual(t, scanColumn[string](t, s.Query("SELECT v FROM t")), []string{"a", "", "c"})
		requireEqual(t, scanColumn[int64](t, s.Query("SELECT WRITETIME(v) FROM t")), []int64{7, 0, 7})

		err := s.Batch(gocql.UnloggedBatch).Query(insertCQL, 1, 4, "d").Query(insertCQL, nil, 5, "e").Exec()
		requireEqual(t, getErrorCode(err), gocql.ErrCodeInvalid)
		requireEqual(t, scanColumn[int](t, s.Query("SELECT c FROM t")), []int{1, 2, 3})

		for _, v := range []string{"won", "lost"} {
			row := map[string]any{}
			applied, err := s.Query(insertCQL+" IF NOT EXISTS", 2, 1, v).MapScanCAS(row)
			requireNoError(t, err)
			requireEqual(t, []any{applied, row["v"] == "won"}, []any{v == "won", v == "lost"})

			applied, iter, err := s.Batch(gocql.LoggedBatch).Query(insertCQL+" IF NOT EXISTS", 3, 1, v).Query(insertCQL, 3, 2, v).MapExecCAS(map[string]any{})
			requireNoError(t, errors.Join(err, iter.Close()))
			requireEqual(t, applied, v == "won")
		}
		requireEqual(t, scanColumn[string](t, s.Query("SELECT v FROM t WHERE k = 3")), []string{"won", "won"})
	})
}

func TestErrorCodes(t *testing.T) {
	server := startServer(t)
	server.fillPartition(0, 1, 1)
	s := server.newSession()
	for cql, code := range map[string]int{
		"SELEC 1":               gocql.ErrCodeSyntax,
		"SELECT * FROM nowhere": gocql.ErrCodeInvalid,
		"CREATE KEYSPACE other WITH replication = {'class': 'Nothing'}": gocql.ErrCodeConfig,
		"DROP TABLE system.local": gocql.ErrCodeUnauthorized,
	} {
		requireEqual(t, getErrorCode(s.Query(cql).Exec()), code)
	}
	exists, _ := errors.AsType[*gocql.RequestErrAlreadyExists](s.Query("CREATE TABLE t (k int PRIMARY KEY)").Exec())
	requireEqual(t, []string{exists.Keyspace, exists.Table}, []string{"ks", "t"})
	failure, _ := errors.AsType[*gocql.RequestErrFunctionFailure](s.Query("SELECT c / k FROM t").Exec())
	requireEqual(t, failure.ArgTypes, []string{"int", "int"})
}

func TestConcurrentClientsOnDisk(t *testing.T) {
	server := serveStore(t, openStore(t, t.TempDir()))
	server.exec("CREATE TABLE ks.hits (k int PRIMARY KEY, n counter)")
	s := server.newSession()
	const clientCount, iterationCount = 64, 20
	var wg sync.WaitGroup
	for k := range clientCount {
		wg.Go(func() {
			for c := range iterationCount {
				var actual string
				expected := strings.Repeat(fmt.Sprint(k, c), 1+c*c*30)
				err := errors.Join(s.Query(insertCQL, k, c, expected).Exec(), s.Query("UPDATE hits SET n = n + 1 WHERE k = 0").Exec(),
					s.Query("SELECT v FROM t WHERE k = ? AND c = ?", k, c).Scan(&actual))
				if err != nil || actual != expected {
					t.Errorf("client %d, iteration %d: got %.20q and %v", k, c, actual, err)
					return
				}
			}
		})
	}
	wg.Wait()
	requireEqual(t, scanColumn[int](t, s.Query("SELECT n FROM hits")), []int{clientCount * iterationCount})
}

func TestPreparedStatementsAfterSchemaChange(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, server *testServer, s *gocql.Session) {
		read := func() map[string]any {
			row := map[string]any{}
			requireNoError(t, s.Query("SELECT * FROM t WHERE k = ?", 1).MapScan(row))
			return row
		}
		requireNoError(t, s.Query(insertCQL, 1, 2, "v").Exec())
		requireEqual(t, read(), map[string]any{"k": 1, "c": 2, "v": "v"})
		server.exec("ALTER TABLE ks.t ADD added int")
		requireEqual(t, read(), map[string]any{"k": 1, "c": 2, "added": 0, "v": "v"})
		server.exec("DROP TABLE ks.t")
		requireEqual(t, getErrorCode(s.Query(insertCQL, 1, 2, "v").Exec()), gocql.ErrCodeInvalid)
	})
}

func TestEvictedStatementsArePreparedAgain(t *testing.T) {
	for _, cache := range []*prepared.Cache{prepared.NewCache(3, 1<<20), prepared.NewCache(1000, 8000)} {
		server := startServer(t, func(s *Server) { s.statements = cache })
		s := server.newSession()
		for range 2 {
			for k := range 10 {
				cql := fmt.Sprintf("INSERT INTO t (k, c) VALUES (%d, ?)", k)
				requireNoError(t, s.Query(cql, 1).Exec())
			}
			requireNoError(t, s.Batch(gocql.LoggedBatch).Query(insertCQL, 0, 2, "v").Exec())
		}
		requireEqual(t, scanColumn[int](t, s.Query("SELECT COUNT(*) FROM t")), []int{11})
		requireEqual(t, cache.Len() <= 3, true)
	}
}

func TestPerRequestKeyspace(t *testing.T) {
	server := startServer(t)
	server.exec("CREATE KEYSPACE other WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	s := server.newSession()
	requireNoError(t, s.Query("CREATE TABLE t (k int, c int, v text, PRIMARY KEY (k, c))").SetKeyspace("other").Exec())
	requireNoError(t, s.Query(insertCQL, 1, 1, "in ks").Exec())
	requireNoError(t, s.Query(insertCQL, 1, 1, "in other").SetKeyspace("other").Exec())
	requireNoError(t, s.Batch(gocql.LoggedBatch).SetKeyspace("other").Query("INSERT INTO t (k, c, v) VALUES (1, 2, 'batch')").Exec())
	requireEqual(t, scanColumn[string](t, s.Query("SELECT v FROM t")), []string{"in ks"})
	requireEqual(t, scanColumn[string](t, s.Query("SELECT v FROM t").SetKeyspace("other")), []string{"in other", "batch"})
}

func TestNowInSecondsAndAdvance(t *testing.T) {
	s := startServer(t).newSession()
	now := int(testStartTime.Unix())
	requireNoError(t, s.Query(insertCQL+" USING TTL 10", 1, 1, "brief").Exec())
	const cql = "SELECT TTL(v) FROM t"
	requireEqual(t, scanColumn[int](t, s.Query(cql).WithNowInSeconds(now+9)), []int{1})
	requireEqual(t, scanColumn[int](t, s.Query(cql).WithNowInSeconds(now+10)), nil)
	requireEqual(t, scanColumn[int](t, s.Query(cql)), []int{10})
	requireNoError(t, s.Query("ADVANCE 10s").Exec())
	requireEqual(t, scanColumn[int](t, s.Query(cql)), nil)

	s = serveStore(t, openStore(t, t.TempDir())).newSession()
	requireEqual(t, getErrorCode(s.Query(cql).WithNowInSeconds(now).Exec()), gocql.ErrCodeInvalid)
	requireEqual(t, getErrorCode(s.Query("ADVANCE 10s").Exec()), gocql.ErrCodeInvalid)
}

type createdTables chan *gocql.TableMetadata

func (c createdTables) OnTableCreated(e gocql.OnTableCreatedEvent) { c <- e.Table }
func (createdTables) OnTableUpdated(gocql.OnTableUpdatedEvent)     {}
func (createdTables) OnTableDropped(gocql.OnTableDroppedEvent)     {}

func TestSchemaEventReachesDriver(t *testing.T) {
	t.Parallel() // the driver debounces events for a second or two
	server := startServer(t)
	created := make(createdTables, 100)
	server.newSession(func(c *gocql.ClusterConfig) { c.Metadata.SchemaListener.TableChangeListener = created })
	server.exec("CREATE TABLE ks.made (a text, b int, PRIMARY KEY (a, b)) WITH CLUSTERING ORDER BY (b DESC)")
	table := receiveWithTimeout(t, created)
	requireEqual(t, []string{table.Name, table.PartitionKey[0].Name, table.ClusteringColumns[0].ClusteringOrder}, []string{"made", "a", "desc"})
}

func TestLogin(t *testing.T) {
	server := startServer(t, func(s *Server) { s.Password = "sésame" })
	for _, version := range []int{4, 5} {
		withPassword := func(password string) func(*gocql.ClusterConfig) {
			return func(c *gocql.ClusterConfig) {
				c.ProtoVersion = version
				c.Compressor = lz4.LZ4Compressor{}
				c.Authenticator = gocql.PasswordAuthenticator{Username: "anyone", Password: password}
			}
		}
		requireNoError(t, server.newSession(withPassword("sésame")).Query(insertCQL, 1, 1, "v").Exec())
		for _, wrong := range []string{"", "sésam", "sésame "} {
			if _, err := server.newCluster(withPassword(wrong)).CreateSession(); err == nil || !strings.Contains(err.Error(), "the password is wrong") {
				t.Errorf("v%d with %q: %v", version, wrong, err)
			}
		}
	}
	if _, err := server.newCluster().CreateSession(); err == nil {
		t.Error("connected with no password")
	}
}

func TestTLS(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	requireNoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	requireNoError(t, err)
	certificate, err := x509.ParseCertificate(der)
	requireNoError(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(certificate)

	server := startServer(t, func(s *Server) {
		s.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	})
	s := server.newSession(func(c *gocql.ClusterConfig) {
		c.SslOpts = &gocql.SslOptions{Config: &tls.Config{RootCAs: roots}, EnableHostVerification: true}
	})
	large := strings.Repeat("secret", 100_000)
	requireNoError(t, s.Query(insertCQL, 1, 1, large).Exec())
	requireEqual(t, scanColumn[string](t, s.Query("SELECT v FROM t"))[0] == large, true)
	if _, err := server.newCluster().CreateSession(); err == nil {
		t.Error("connected without TLS")
	}
	requireNoError(t, server.Shutdown(t.Context()))
}
