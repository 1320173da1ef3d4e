package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/server/internal/budget"
	"github.com/ebbdb/ebb/server/internal/prepared"
	"github.com/ebbdb/ebb/server/internal/recovery"
	"github.com/ebbdb/ebb/server/internal/response"
)

// DefaultMaxConnections is the limit on open connections, unless [Server.MaxConnections] is set.
const DefaultMaxConnections = 1024

// ErrClosed is what Serve returns after Shutdown or Close.
var ErrClosed = errors.New("the server is closed")

// Server serves one store. Set its fields before serving.
type Server struct {
	// Password, if not empty, is required of every client, with any
	// user name. Without one, only loopback addresses and Unix sockets are served.
	Password string
	// TLS, if not nil, is required of every connection.
	TLS *tls.Config
	// MaxConnections bounds the open connections. Zero means [DefaultMaxConnections].
	// It is lowered if it would leave the store too few file descriptors.
	MaxConnections int
	// Logger receives failed logins, dropped connections and failures of the store. Nil discards them.
	Logger *slog.Logger

	db           *engine.DB
	statements   *prepared.Cache
	committer    response.GroupCommitter
	budget       *budget.Budget
	stallTimeout time.Duration
	// after is [time.After], for the delays after a failed login and a failed Accept.
	after func(time.Duration) <-chan time.Time

	// limits is set by the first Serve, from MaxConnections and getDescriptorLimit.
	limits             connectionLimits
	limitsOnce         sync.Once
	getDescriptorLimit func() int

	// connGoroutines counts the goroutines that run [conn.serve].
	connGoroutines sync.WaitGroup

	// mu guards the fields below.
	mu        sync.Mutex
	closed    bool
	listeners map[net.Listener]struct{}
	conns     map[*conn]struct{}
	// rejectedCount is the number of conns that are over the limit.
	rejectedCount int
}

// New returns a server of db. It never closes db: close the server first, and then the store.
func New(db *engine.DB) *Server {
	s := &Server{
		db:                 db,
		statements:         prepared.NewCache(prepared.MaxCount, prepared.MaxBytes),
		budget:             budget.New(serverBudgetSize),
		stallTimeout:       defaultStallTimeout,
		after:              time.After,
		getDescriptorLimit: getDescriptorLimit,
		listeners:          map[net.Listener]struct{}{},
		conns:              map[*conn]struct{}{},
	}
	s.committer.Sync = db.Sync
	s.committer.OnError = func(err error) {
		s.logPanic(err)
		s.log(slog.LevelError, "a sync failed", "error", err)
	}
	return s
}

// ListenAndServe serves a TCP address, or [DefaultAddress] if that is empty. See [Server.Serve].
func (s *Server) ListenAndServe(address string) error {
	l, err := Listen(address, s.Password != "")
	if err != nil {
		return err
	}
	return s.Serve(l)
}

// Serve accepts connections until the server is closed, and then returns
// [ErrClosed]. It closes l. A server can serve several listeners at once.
func (s *Server) Serve(l net.Listener) error {
	defer l.Close()
	if err := checkPasswordRequirement(l.Addr(), s.Password != ""); err != nil {
		return err
	}
	if !s.runIfOpen(func() { s.listeners[l] = struct{}{} }) {
		return ErrClosed
	}
	defer s.runIfOpen(func() { delete(s.listeners, l) })
	s.limitsOnce.Do(s.initConnectionLimits)
	retrying := false
	for {
		raw, err := l.Accept()
		isOpen := s.runIfOpen(func() {
			if err == nil {
				s.acceptConn(raw)
			}
		})
		switch {
		case !isOpen:
			if err == nil {
				_ = raw.Close()
			}
			return ErrClosed
		case isTemporary(err):
			if !retrying {
				s.log(slog.LevelWarn, "cannot accept a connection; retrying", "error", err)
			}
			<-s.after(acceptRetryDelay)
		case err != nil:
			return err
		}
		retrying = err != nil
	}
}

// isTemporary reports whether Accept should be retried after err, such as when file descriptors are exhausted.
func isTemporary(err error) bool {
	var netErr interface{ Temporary() bool }
	if errors.As(err, &netErr) && netErr.Temporary() {
		return true
	}
	return slices.ContainsFunc(resourceExhaustionErrors, func(target error) bool { return errors.Is(err, target) })
}

// runIfOpen calls function with s.mu held, unless the server is closed. It reports whether the server is open.
func (s *Server) runIfOpen(function func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		function()
	}
	return !s.closed
}

// acceptConn starts the goroutine of a new connection, or closes raw if both connection
// limits are reached. The caller holds s.mu.
func (s *Server) acceptConn(raw net.Conn) {
	rejected := len(s.conns)-s.rejectedCount >= s.limits.served
	if rejected {
		if s.rejectedCount == s.limits.rejected {
			_ = raw.Close()
			return
		}
		s.rejectedCount++
	}
	c := newConn(s, raw, rejected)
	s.conns[c] = struct{}{}
	s.connGoroutines.Go(func() {
		c.runIsolated(c.serve)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c)
		if rejected {
			s.rejectedCount--
		}
	})
}

// Shutdown stops accepting connections and requests, responds to the requests that
// it has received, and closes the connections. If ctx is done first, it behaves like
// [Server.Close] and returns the context's error.
func (s *Server) Shutdown(ctx context.Context) error {
	s.closeListenersAndConns((*conn).drain)
	cancelAbort := context.AfterFunc(ctx, func() { s.closeListenersAndConns((*conn).abort) })
	s.connGoroutines.Wait()
	if !cancelAbort() {
		return ctx.Err()
	}
	return nil
}

// Close aborts every connection and cancels its requests. When it returns, the
// server no longer uses the store. The error is always nil.
func (s *Server) Close() error {
	s.closeListenersAndConns((*conn).abort)
	s.connGoroutines.Wait()
	return nil
}

func (s *Server) closeListenersAndConns(closeConn func(*conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for l := range s.listeners {
		s.logPanic(recovery.Call(l.Close)) // only a panic is logged: Serve reports the listener's errors
	}
	for c := range s.conns {
		c.runIsolated(func() { closeConn(c) })
	}
}

func (s *Server) log(level slog.Level, message string, args ...any) {
	if s.Logger != nil {
		// A panic in the log handler cannot be logged.
		_ = recovery.Run(func() { s.Logger.Log(context.Background(), level, message, args...) })
	}
}
