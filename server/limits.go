package server

import (
	"time"

	"github.com/ebbdb/ebb/server/internal/bufferpool"
)

// The limits that docs/server.md states, except those of packages prepared, response
// and transport. Sizes are in bytes.
const (
	// maxRejectedConnections bounds the connections over the limit that stay open to receive an Overloaded error.
	maxRejectedConnections = 64
	// reservedDescriptors is the number of file descriptors left free in addition to the store's file cache.
	reservedDescriptors = 64

	// maxRequestSize bounds a request's body, before and after decompression.
	maxRequestSize = 16 << 20
	// maxHandshakeSize bounds a request's body before login.
	maxHandshakeSize = 16 << 10
	// maxTokens bounds the CQL text of a request. Each token takes up to memoryPerToken to parse and compile.
	maxTokens      = 500_000
	memoryPerToken = 1 << 10
	// textCopyCount is the approximate number of copies of its text that parsing and executing a statement make.
	textCopyCount = 8
	// maxResultSize bounds a response. A page ends early at maxPageSize.
	maxResultSize = 128 << 20
	maxPageSize   = 16 << 20

	// maxWorkers bounds the concurrent requests of a connection. Further ones stay unread in the socket.
	maxWorkers = 64
	// smallBufferSize is the size up to which a request or response needs no reservation.
	smallBufferSize = bufferpool.SmallSize
	// connectionBudgetSize and serverBudgetSize are the memory budgets for larger ones.
	connectionBudgetSize = 32 << 20
	serverBudgetSize     = 256 << 20
	// smallParseMemory and smallStatementMemory are what parsing and executing a request may use without a reservation.
	smallParseMemory     = 1 << 20
	smallStatementMemory = 64 << 10
	// statementMemoryFactor accounts for the garbage that a statement leaves as its buffers grow.
	statementMemoryFactor = 3
	// maxBatchMemory bounds what the engine reserves for all the statements of a BATCH request.
	maxBatchMemory = 256 << 20
)

const (
	// defaultStallTimeout is how long a client may take to log in, or to send or
	// read each transport.ChunkSize bytes of a frame.
	defaultStallTimeout = 30 * time.Second
	// failedLoginDelay is the delay before the response to a failed login.
	failedLoginDelay = time.Second
	// busyCheckInterval is how long requests can block others before a worker is added.
	busyCheckInterval = 2 * time.Millisecond
	// acceptRetryDelay is the delay after a temporary error of Accept.
	acceptRetryDelay = 100 * time.Millisecond
)
