package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/server/internal/budget"
	"github.com/ebbdb/ebb/server/internal/frame"
	"github.com/ebbdb/ebb/server/internal/prepared"
	"github.com/ebbdb/ebb/server/internal/recovery"
	"github.com/ebbdb/ebb/server/internal/response"
	"github.com/ebbdb/ebb/server/internal/transport"
)

// conn is a client's connection. After the handshake its workers share reader
// (dispatch.go). A worker may use it while it holds mu, to read a request that is
// already buffered, or while it is the one that has set reading, to block on the socket.
type conn struct {
	server     *Server
	socket     *transport.Socket
	localAddr  netip.AddrPort
	remoteAddr net.Addr
	// rejected is set for a connection over the limit, which only receives an Overloaded error.
	rejected bool
	// ctx is the context of every request. It is canceled when the connection is aborted.
	ctx    context.Context
	cancel context.CancelFunc

	wire      engine.Wire
	reader    *frame.Reader
	responses *response.Queue
	budget    *budget.Budget
	revisions prepared.Revisions
	// version and compression are set by STARTUP, and then constant.
	version     frame.Version
	compression frame.Compression

	// subscribeOnce lets only the first REGISTER subscribe to schema changes, and set unsubscribe.
	subscribeOnce sync.Once
	unsubscribe   func()

	// draining is set during a graceful shutdown.
	draining atomic.Bool
	// extraWorkers counts the goroutines that addWorkers has started.
	extraWorkers sync.WaitGroup
	// inputClosed is closed when no more requests will be read.
	inputClosed chan struct{}

	// mu guards the fields below. It is acquired before the lock of responses.
	mu          sync.Mutex
	workerCount int
	// reading is set while a worker blocks on the socket, and permanently once the input is closed.
	reading bool
	// busyTimer calls checkBusy. It is pending while busyTimerArmed is set.
	busyTimer      *time.Timer
	busyTimerArmed bool
	// readFromSocket and readFromBuffer record whether, since busyTimer was last armed, a
	// worker has completed a blocking read, and whether one has read a buffered request.
	readFromSocket, readFromBuffer bool
}

func newConn(s *Server, raw net.Conn, rejected bool) *conn {
	socket := transport.NewSocket(raw, s.TLS, s.stallTimeout)
	c := &conn{
		server:      s,
		socket:      socket,
		localAddr:   socket.LocalAddrPort(),
		remoteAddr:  raw.RemoteAddr(),
		rejected:    rejected,
		wire:        s.db.Session().Wire(),
		reader:      frame.NewReader(socket),
		budget:      budget.New(connectionBudgetSize),
		inputClosed: make(chan struct{}),
		workerCount: 1,
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.responses = response.NewQueue(frame.NewWriter(socket), &s.committer, c.abortWithError)
	return c
}

// serve runs the handshake and the first worker. It returns when the connection is
// closed and none of its requests is running.
func (c *conn) serve() {
	defer c.abort()
	var loggedIn bool
	c.runIsolated(func() { loggedIn = c.runHandshake() })
	if loggedIn {
		c.runIsolated(c.runWorker)
		select {
		case <-c.inputClosed:
		case <-c.ctx.Done():
			c.closeInput()
		}
		c.extraWorkers.Wait()
		if c.unsubscribe != nil {
			c.unsubscribe()
		}
	}
	c.responses.Drain()
	c.socket.Linger()
}

// drain makes the connection close once it has responded to the requests that have arrived.
func (c *conn) drain() {
	c.draining.Store(true)
	c.socket.Drain()
}

// abort cancels the connection's requests and closes it immediately.
func (c *conn) abort() {
	c.cancel()
	c.server.logPanic(recovery.Run(c.socket.Abort))
}

// abortWithError aborts the connection after a transport error or a panic. It does not panic itself.
func (c *conn) abortWithError(err error) {
	c.server.logPanic(err)
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, response.ErrBacklog) {
		c.logError(slog.LevelWarn, "disconnected a stalled client", err)
	}
	c.abort()
}

// abortIfDisconnected aborts the connection if the client has closed it. It is for
// periods in which no worker reads the socket, and so none would see the EOF.
func (c *conn) abortIfDisconnected() {
	if c.socket.IsDisconnected() {
		c.abort()
	}
}

func (c *conn) logError(level slog.Level, message string, err error) {
	c.server.log(level, message, "client", fmt.Sprint(c.remoteAddr), "error", err)
}

// subscribeToSchemaChanges sends the client an event for every later schema change.
func (c *conn) subscribeToSchemaChanges() {
	c.subscribeOnce.Do(func() {
		c.unsubscribe = c.wire.OnSchemaChange(func(change engine.SchemaChange) {
			c.responses.SendEvent(frame.EncodeEvent(c.version, &change))
		})
	})
}
