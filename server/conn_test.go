package server

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"testing"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/server/internal/frame"
)

// manualSyncServer serves a store on disk. Each sync signals syncStarted, and then
// blocks until the test sends its result on syncResult.
type manualSyncServer struct {
	*testServer
	syncStarted chan struct{}
	syncResult  chan error
}

func startManualSyncServer(t *testing.T, configure ...func(*Server)) manualSyncServer {
	d := manualSyncServer{syncStarted: make(chan struct{}, 100), syncResult: make(chan error)}
	d.testServer = serveStore(t, openStore(t, t.TempDir()), append(configure, func(s *Server) {
		s.committer.Sync = func() error {
			d.syncStarted <- struct{}{}
			return <-d.syncResult
		}
	})...)
	t.Cleanup(func() { close(d.syncResult) })
	return d
}

func encodeInsert(stream int) []byte {
	return encodeQuery(frame.V5, stream, fmt.Sprintf("INSERT INTO ks.t (k, c) VALUES (1, %d)", stream))
}

func TestWriteResponseWaitsForNextSync(t *testing.T) {
	d := startManualSyncServer(t)
	c := d.connect(frame.V5)
	c.send(encodeInsert(10))
	receiveWithTimeout(t, d.syncStarted)
	c.requireUsable() // a read does not wait for the sync, and the write has no response yet

	// This write arrives after the sync began, so it needs the next one.
	c.send(encodeQuery(frame.V5, 11, "INSERT INTO ks.t (k, c) VALUES (1, 11) IF NOT EXISTS"))
	c.requireUsable()
	d.syncResult <- nil
	requireEqual(t, c.receive().Stream, 10)
	receiveWithTimeout(t, d.syncStarted)
	c.requireUsable()
	d.syncResult <- nil
	requireEqual(t, c.receive().Stream, 11)
}

func TestSyncErrorFailsItsWrites(t *testing.T) {
	log := make(logLines, 10)
	d := startManualSyncServer(t, log.attach)
	c := d.connect(frame.V5)
	c.send(encodeInsert(7))
	d.syncResult <- errors.New("the disk is full")
	r := c.receive()
	c.requireError(r, protocol.ServerError, "the disk is full")
	requireEqual(t, r.Stream, 7)
	log.requireLine(t, "the disk is full")
}

func TestPipelinedWritesGetOneResponseEach(t *testing.T) {
	s := serveStore(t, openStore(t, t.TempDir()))
	c := s.connect(frame.V5)
	const n = 12_000 // more responses than can wait for one sync
	var writes []byte
	for stream := range n {
		writes = append(writes, encodeInsert(stream)...)
	}
	sent := make(chan error, 1)
	go func() { sent <- c.writer.Write(writes) }()
	responded := map[int16]bool{}
	for range n {
		r := c.receive()
		c.requireResult(r)
		responded[r.Stream] = true
	}
	requireNoError(t, receiveWithTimeout(t, sent))
	var stored int
	requireNoError(t, s.db.QueryRow(t.Context(), "SELECT COUNT(*) FROM ks.t").Scan(&stored))
	requireEqual(t, []int{len(responded), stored}, []int{n, n})
}

// blockDDL makes schema changes block until release is called. entered is closed when one does.
func blockDDL(s *testServer) (entered <-chan struct{}, release func()) {
	in, released := make(chan struct{}), make(chan struct{})
	signalEntered := sync.OnceFunc(func() { close(in) })
	s.db.Session().Wire().OnSchemaChange(func(engine.SchemaChange) {
		signalEntered()
		<-released
	})
	release = sync.OnceFunc(func() { close(released) })
	s.tb.Cleanup(release)
	return in, release
}

func encodeCreateTable(stream int) []byte {
	return encodeQuery(frame.V5, stream, fmt.Sprintf("CREATE TABLE ks.t%d (k int PRIMARY KEY)", stream))
}

func TestSlowRequestsDoNotBlockOthers(t *testing.T) {
	s := startServer(t)
	_, release := blockDDL(s)
	c := s.connect(frame.V5)
	frames := [][]byte{encodeQuery(frame.V5, 1, "SELECT * FROM ks.t")}
	for stream := range maxWorkers - 1 {
		frames = append(frames, encodeCreateTable(100+stream))
	}
	c.send(append(frames, encodeQuery(frame.V5, 2, "SELECT * FROM ks.t"))...)
	requireEqual(t, c.receive().Stream+c.receive().Stream, 1+2)
	c.requireUsable()
	release()
	for range maxWorkers - 1 {
		c.requireResult(c.receive())
	}
	c.requireUsable()
}

func TestConcurrentRequestLimit(t *testing.T) {
	s := startServer(t)
	_, release := blockDDL(s)
	c := s.connect(frame.V5)
	var frames [][]byte
	for stream := range maxWorkers - 1 {
		frames = append(frames, encodeCreateTable(100+stream))
	}
	c.send(append(frames, encodeQuery(frame.V5, 1, "USE ks"), encodeCreateTable(2), encodeCreateTable(3), encodeCreateTable(4))...)
	requireEqual(t, c.receive().Stream, 1)
	s.mu.Lock()
	for conn := range s.conns {
		conn.checkBusy()
		conn.checkBusy()
		conn.mu.Lock()
		requireEqual(t, conn.workerCount, maxWorkers)
		conn.mu.Unlock()
	}
	s.mu.Unlock()
	release()
	for range maxWorkers + 2 {
		c.requireResult(c.receive())
	}
}

func TestDisconnectCancelsRequests(t *testing.T) {
	s := startServer(t)
	entered, release := blockDDL(s)
	c := s.connect(frame.V5)
	c.send(encodeCreateTable(1))
	receiveWithTimeout(t, entered)
	s.mu.Lock()
	var canceled <-chan struct{}
	for conn := range s.conns {
		canceled = conn.ctx.Done()
	}
	s.mu.Unlock()
	requireNoError(t, c.socket.Close())
	receiveWithTimeout(t, canceled)
	release()
	s.connect(frame.V5).requireUsable()
}

func TestShutdownCompletesInFlightRequests(t *testing.T) {
	d := startManualSyncServer(t)
	entered, release := blockDDL(d.testServer)
	idle := d.connect(frame.V4)
	handshaking := d.dial(frame.V4)
	busy := d.connect(frame.V5)
	handshaking.roundTrip(frame.OpOptions, nil)
	busy.send(encodeInsert(1))
	receiveWithTimeout(t, d.syncStarted)
	busy.send(encodeCreateTable(2))
	receiveWithTimeout(t, entered)

	stopped := make(chan error, 1)
	go func() { stopped <- d.Shutdown(t.Context()) }()
	for _, c := range []*rawClient{idle, handshaking} {
		c.requireClosed()
		requireNoError(t, c.socket.Close())
	}
	if _, err := net.Dial("tcp", d.address); err == nil {
		t.Error("connected during a shutdown")
	}
	release()
	requireEqual(t, busy.requireResult(busy.receive()), encodeFields(int32(5), "CREATED", "TABLE", "ks", "t2"))
	requireEqual(t, len(stopped), 0)
	d.syncResult <- nil
	requireEqual(t, busy.requireResult(busy.receive()), encodeFields(int32(1)))
	busy.requireClosed()
	requireNoError(t, busy.socket.Close())
	requireNoError(t, receiveWithTimeout(t, stopped))
}

func TestClosedStoreFailsRequests(t *testing.T) {
	s := startServer(t)
	c := s.connect(frame.V5)
	requireNoError(t, s.db.Close())
	c.requireError(c.query("SELECT * FROM ks.t"), protocol.ServerError, engine.ErrClosed.Error())
}
