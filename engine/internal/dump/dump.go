// Package dump writes keyspaces and tables as CQL that recreates them.
//
// A source (store.go, server.go) yields a schema and then rows of cells, each with its
// write timestamp and expiration time. rows.go groups the cells into statements, which
// statements.go formats in ebb's CQL or in Cassandra's. Package dumpfile defines the
// marker comments that a loader recognizes.
//
// Memory is bounded by the largest row.
package dump

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/dumpfile"
)

// failedLine ends a dump that failed.
const failedLine = "THE DUMP FAILED HERE AND IS INCOMPLETE;"

// Options selects what to dump, and the CQL dialect.
type Options struct {
	// Names are keyspaces and tables in CQL syntax: KEYSPACE or KEYSPACE.TABLE. If
	// it is empty, every user keyspace is dumped.
	Names []string
	// Cassandra restricts the dump to standard CQL, which can set a TTL but not an expiration time.
	Cassandra bool
	// Note, if not nil, is called for each thing that the dump cannot preserve. The
	// dump contains the same notes as comments.
	Note func(string)
}

// source supplies the schema and rows.
type source interface {
	// loadSchema returns a loadSchema that contains at least the selected objects.
	loadSchema(ctx context.Context, selected selection) (*schema.Schema, error)
	// scanRows calls visit for each row of table. A row is valid only during that call.
	scanRows(ctx context.Context, table *schema.Table, visit func(*row) error) error
	// findLogPosition returns the sequence number from which the table's expiry log is to continue.
	findLogPosition(ctx context.Context, table *schema.Table) (int64, error)
	// now returns the source's current time, against which its cells expire.
	now() time.Time
}

// row is a regular or a static row.
type row struct {
	// key holds the primary key's values, or for a static row the partition key's.
	key [][]byte
	// marker is the row marker's liveness, if marked is set.
	marker    liveness
	hasMarker bool
	// cells is grouped by column, with a list's elements in list order.
	cells []cell
}

func (r *row) reset() {
	r.key = r.key[:0]
	r.hasMarker = false
	r.cells = r.cells[:0]
}

// cell is a column's value, or one element or field of it.
type cell struct {
	column *schema.Column
	// key is a set's element or a map's key, and field is the index of a UDT's field.
	key   []byte
	field int
	value []byte
	liveness
}

// liveness is a cell's liveness: its write timestamp in microseconds, and the Unix
// second from which it is expired, or [rowdata.NoExpiration].
type liveness struct{ timestamp, expiresAt int64 }

// dumper is one dump in progress.
type dumper struct {
	Options
	// out retains its first error, which row writes and the final flush report.
	out      *bufio.Writer
	rowCount int64
	// omittedValues counts the values that exceed the maximum statement size.
	omittedValues int
	// omittedRows counts the rows whose expiration time the source cannot report.
	omittedRows int64
}

func newDumper(w io.Writer, options Options) *dumper {
	return &dumper{Options: options, out: bufio.NewWriterSize(w, 32<<10)}
}

// run writes the dump. On failure it ends the output with a line that is not
// valid CQL, so that any loader fails too.
func (d *dumper) run(ctx context.Context, src source) error {
	d.printf("%s\n", dumpfile.StartMarker)
	err := d.writeContents(ctx, src)
	if err == nil {
		d.printf("\n%s\n", dumpfile.EndMarker)
	} else {
		d.printf("\n%s\n", failedLine)
	}
	if flushErr := d.out.Flush(); flushErr != nil {
		return fmt.Errorf("cannot write the dump: %w", flushErr)
	}
	return err
}

func (d *dumper) writeContents(ctx context.Context, src source) error {
	selected, err := parseSelection(d.Names)
	if err != nil {
		return err
	}
	fullSchema, err := src.loadSchema(ctx, selected)
	if err != nil {
		return err
	}
	keyspaces, err := selected.apply(fullSchema)
	if err != nil {
		return err
	}
	d.printf("-- Taken at %s.\n", src.now().UTC().Format(time.RFC3339))
	for _, keyspace := range keyspaces {
		if err := d.writeSchema(ctx, src, keyspace); err != nil {
			return err
		}
	}
	for _, keyspace := range keyspaces {
		for table := range keyspace.Tables() {
			if err := d.writeTable(ctx, src, table); err != nil {
				return fmt.Errorf("cannot dump table %s: %w", table, err)
			}
		}
	}
	if d.omittedRows > 0 {
		return fmt.Errorf("the dump is incomplete: it lacks %s with only a key, whose expiration time is unknown without protocol v5; "+
			"connect to a node that accepts v5, or export the keys without their TTLs with COPY TO", formatCount(d.omittedRows, "row"))
	}
	if d.omittedValues > 0 {
		return errors.New("the dump is incomplete: it lacks " + formatCount(int64(d.omittedValues), "value") + " too large for a statement")
	}
	return nil
}

func (d *dumper) writeTable(ctx context.Context, src source, table *schema.Table) error {
	w := newRowWriter(d, table, src.now)
	d.printf("\n")
	err := src.scanRows(ctx, table, func(r *row) error {
		d.rowCount++
		if d.rowCount%256 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		return w.writeRow(r)
	})
	if err != nil {
		return err
	}
	w.writeNotes()
	d.restoreMaxTTL(table)
	return ctx.Err()
}

func (d *dumper) printf(format string, args ...any) { _, _ = fmt.Fprintf(d.out, format, args...) }

// writeNote reports something that the dump does not preserve. The text may contain user-defined
// names and keys, so any character that could end the comment is escaped.
func (d *dumper) writeNote(format string, args ...any) {
	var text []byte
	for _, r := range fmt.Sprintf(format, args...) {
		if needsEscaping(r) {
			quoted := strconv.QuoteRuneToASCII(r)
			text = append(text, quoted[1:len(quoted)-1]...)
		} else {
			text = append(text, string(r)...)
		}
	}
	d.printf("-- Note: %s.\n", text)
	if d.Note != nil {
		d.Note(string(text))
	}
}

func formatCount(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
