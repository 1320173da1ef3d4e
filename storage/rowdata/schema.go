package rowdata

// TableSchema is what the store needs to know of a table. It is not stored: the
// caller supplies it each time that the store is opened.
type TableSchema struct {
	// Columns are the ids of the columns outside the primary key. Cells of any other
	// column are not read, and are garbage collected.
	Columns []uint32
	// MultiCell are those of Columns that hold elements.
	MultiCell []uint32
	// Hidden are those of Columns whose cells are kept, but not read or logged.
	Hidden []uint32
	// DropTimestamps has, for some of Columns, the timestamp up to which cells count as
	// dropped. It applies to later writes too, and must never decrease.
	DropTimestamps map[uint32]int64
	// IsCounter marks a table whose cells are counters.
	IsCounter bool
	// GCGraceSeconds is how long a garbage collected cell still shadows older writes.
	GCGraceSeconds int64
	// PurgeWithinSeconds bounds how long an obsolete value stays in the files. Zero means no bound.
	PurgeWithinSeconds int64
	Indexes            []IndexSchema
	ExpiryLog          LogSchema
}

// IndexSchema defines an index, which maps terms to the rows that hold them. An index has
// one entry for each stored value of its column, so it may lead to a value that has expired.
type IndexSchema struct {
	// ID is never reused within the table.
	ID uint32
	// Column is the indexed column, or RowMarkerColumn for an index on a part of the
	// primary key, which has an entry for each stored row.
	Column uint32
	// AppendTerm appends the term of a cell of the row with the given key, or returns nil
	// to omit the cell. For an index on the primary key, cell is nil. No term may be a
	// prefix of another. It must not call the store.
	AppendTerm func(dst []byte, key Key, cell *Cell) []byte
}

// LogSchema defines a table's expiry log.
type LogSchema struct {
	// RetentionSeconds is how long a record is kept. Zero means that the table has no log.
	RetentionSeconds int64
	// SeqOffset is a lower bound: every new record has a higher sequence number.
	SeqOffset int64
	// AppendPayload appends what the log is to keep of an expired cell or row marker.
	// It runs under the partition's lock, and must not call the store.
	AppendPayload func(dst []byte, key Key, rawClustering []byte, cell *Cell) []byte
	// MarkRowExpired, if not nil, changes in place a payload whose cell was the last live one of its row.
	MarkRowExpired func(payload []byte)
	// NewPartitionMatcher returns a function that reports whether a stored payload is of a cell in one of partitions,
	// which are results of [AppendPartition]. That function is safe for concurrent use, and false for an empty payload.
	NewPartitionMatcher func(partitions []Key) func(payload []byte) bool
}
