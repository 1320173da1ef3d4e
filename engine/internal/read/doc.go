// Package read compiles and runs SELECT.
//
// Compiling chooses an access path (accesspath.go). A point read (point.go) gets one row by its
// key. Any other run is a short pipeline that holds one row at a time:
//
//   - a spanIterator moves a cursor over the spans of the access path: those of the named
//     partitions (partition.go), a token range (tokenrange.go), or an index's (index.go).
//     A token range skips the rows that the expiry index rules out (expiry.go).
//     The cursor reads one snapshot of a stored table, or a system table (cursor.go);
//   - a scan joins each row to its partition's static row, applies the filters
//     and PER PARTITION LIMIT, and notes where groups begin;
//   - a merge interleaves partitions, for ORDER BY with IN;
//   - resultRows projects or aggregates, and ends at LIMIT or with the page.
//
// A paging state (paging.go) is the key of the last row used. It only narrows
// the spans that the query itself names, so no state can reach other rows.
package read
