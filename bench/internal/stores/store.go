// Package stores implements one interface for ebb and the embedded stores that it is compared
// with. All have the same semantics: each cell has its own TTL, and no read returns an expired cell.
package stores

// Backend is a storage engine combined with a data layout.
type Backend struct {
	Name string
	// Load creates a compacted store in an empty directory, using the engine's fastest bulk load.
	Load func(dir string, d Dataset) error
	// Open opens a loaded store.
	Open func(dir string, d Dataset, s Settings) (Store, error)
	// ImmutableExt is the extension of the files that the engine never modifies, which a copy may hard-link.
	ImmutableExt string
	// RowsTableOnly is set if the layout differs from another backend's only for [RowsTable].
	RowsTableOnly bool
}

// Backend names.
const (
	Ebb        = "ebb"
	Badger     = "badger"
	BadgerRows = "badger-rows"
	SQLite     = "sqlite"
	Pebble     = "pebble"
)

// Backends lists every backend, in the order of the result columns.
var Backends = []Backend{
	{Name: Ebb, Load: loadEbb, Open: openEbb, ImmutableExt: ".sst"},
	{Name: Badger, Load: badgerCells.load, Open: badgerCells.open},
	{Name: BadgerRows, Load: badgerRows.load, Open: badgerRows.open, RowsTableOnly: true},
	{Name: SQLite, Load: loadSQLite, Open: openSQLite},
	{Name: Pebble, Load: loadPebble, Open: openPebble, ImmutableExt: ".sst"},
}

// Settings are the options that every backend is opened with.
type Settings struct {
	// Sync makes each write durable before it returns.
	Sync bool
	// CacheBytes is the memory budget of the store's cache.
	CacheBytes int64
	// ReadBeforeWrite is set if the workload's writes depend on a read of the same row.
	ReadBeforeWrite bool
	// PartialUpdates is set if the workload's writes change only some of a row's cells.
	PartialUpdates bool
}

// Store is an open store.
type Store interface {
	// NewClients returns a client for each of n concurrent callers. The clients are valid until Close.
	NewClients(n int) ([]Client, error)
	// Close flushes the memtable or checkpoints the WAL, and closes the store.
	Close() error
}

// Cell is a value with its row key and column index.
type Cell struct {
	Key    Key
	Column int
	Value  []byte
}

// RowVisitor receives a row that is valid only during the call. It returns false to stop the iteration.
type RowVisitor func(Key, *Row) bool

// Client is one caller's handle on a store. Each method is atomic. The methods are
// grouped by the [Table] that they require. A write gives a cell the [ColumnTTL] of its
// column. A read returns a copy of the value.
type Client interface {
	// RowsTable

	Insert(k Key, row *Row) error
	Update(c Cell) error
	UpdateBatch(cells []Cell) error
	// UpdateIf sets column 1 if column 0 is live and equals expected.
	UpdateIf(k Key, expected, value []byte) (applied bool, err error)
	// Touch gives a row's live cells a new TTL.
	Touch(k Key, ttl int64) error
	ReadRow(k Key, row *Row) error
	// ReadTTL returns a cell's remaining TTL in seconds.
	ReadTTL(k Key, column int) (int64, error)
	// ReadSlice visits the rows of partition with a clustering key in [first, last], in descending order if reverse is set.
	ReadSlice(partition int64, first, last int32, reverse bool, visit RowVisitor) error
	// Scan visits the rows in the store's own order, after skipping about skipFraction of the partitions.
	Scan(skipFraction float64, visit RowVisitor) error

	// MapsTable

	SetElement(k Key, value []byte) error
	ReadElement(k Key, dst []byte) ([]byte, error)

	// CountersTable

	Increment(id int64) error
	ReadCounter(id int64) (int64, error)

	// TaggedTable

	LookupTag(tag int64, visit func(id int64, value []byte)) error
}

func newClients(n int, newClient func() Client) ([]Client, error) {
	clients := make([]Client, n)
	for i := range clients {
		clients[i] = newClient()
	}
	return clients, nil
}
