package rowdata

// Row is the live part of a stored row.
type Row struct {
	Key Key
	// RawClustering is what the row's first writer stored with it: the clustering
	// values that the byte-comparable encoding in Key does not give back exactly.
	RawClustering []byte
	// Cells are sorted by column and path, so a row marker comes first. They are empty
	// if the row is live only through elements that the [ColumnFilter] excluded.
	Cells []Cell
	// Arena owns the bytes of the other fields. The next read into the row reuses it.
	Arena Arena
}

// ColumnFilter limits a read to some of a row's elements. Cells outside multi-cell
// columns are always read. A nil filter reads every element, and an empty one reads none.
type ColumnFilter struct {
	// Elements may overlap and come in any order.
	Elements []ElementRange
}

// ElementRange is the elements of a column with paths from From to To, both
// included. An empty From or To is unbounded.
type ElementRange struct {
	Column   uint32
	From, To []byte
}

// TermRange selects index entries: those with the term Equal if that is not nil, and
// otherwise those from Start up to, but excluding, End. An empty Start or End is unbounded.
type TermRange struct{ Equal, Start, End []byte }

// LogRecord is what the expiry log keeps of one cell.
type LogRecord struct {
	// Seq numbers the table's records consecutively.
	Seq     int64
	Payload []byte
}
