// Package server serves an open store over Cassandra's native protocol, v4 and
// v5, so that stock drivers, cqlsh and ebb --host can use it.
//
//	srv := server.New(db)
//	defer srv.Close()
//	go srv.ListenAndServe("127.0.0.1:9042")
//
// The program can keep using the store directly. For tests, package ebbtest does
// all of this in one call.
//
// # Design
//
// After its handshake (handshake.go) a connection has one worker: a goroutine that
// reads a request (worker.go), executes it (execute.go) and queues the response. It
// flushes the queue only when no whole request is buffered, so a burst of requests
// costs one read and one write, and no goroutine switch. If no worker has read from
// the socket for a few milliseconds, a timer adds workers, which exit once another
// worker is blocked on the socket (dispatch.go).
//
// A write is applied immediately, and its response is deferred until a sync that all
// connections share has completed (package response). Workers do not wait for that sync.
//
// Large requests and results, parsing, and the values that a statement computes reserve
// their memory from the connection's budget and from the server's (memory.go).
//
// Every goroutine recovers from a panic, which closes at most one connection (panic.go).
//
// The packages under internal each own one structure:
//
//   - frame: the encoding of requests and responses
//   - transport: the socket, with TLS and timeouts
//   - response: the response queue and group commit
//   - prepared: the cache of prepared statements
//   - budget and bufferpool: memory accounting and buffer reuse
//   - recovery: panics as errors
package server
