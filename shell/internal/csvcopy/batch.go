package csvcopy

import (
	"context"
	"iter"

	"github.com/ebbdb/ebb/internal/csv"
)

// batch holds consecutive rows of a file, converted and ready to write.
type batch struct {
	rows []row
	// values holds the values of all valid rows in order. They are slices of data.
	values [][]byte
	data   []byte
	// bytesRead is the number of input bytes read when the batch was complete.
	bytesRead int64
	// isLast is set if no rows follow. err is the error, if any, that ended them.
	isLast bool
	err    error
}

// initialBatchDataSize is the initial capacity of batch.data. The slice must not be
// nil, because an empty value cut from it would then be null.
const initialBatchDataSize = 4 << 10

type row struct {
	raw  string
	line int
	// rowErr is set if the conversion of the row failed.
	rowErr *RowError
	// staticOnly marks a partition that has static values and no rows.
	staticOnly bool
}

// fillBatch replaces the contents of b with the next rows. It reads from the source
// only while b is empty, so a slow source does not delay rows that have arrived.
func (c *converter) fillBatch(b *batch) {
	*b = batch{rows: b.rows[:0], values: b.values[:0], data: b.data[:0]}
	if b.data == nil {
		b.data = make([]byte, 0, initialBatchDataSize)
	}
	defer func() { b.bytesRead = *c.bytesRead }()
	im := c.im
	for im.rowsToRead != 0 {
		mayRead := len(b.rows) == 0
		rec, err := c.reader.Next(mayRead)
		if rec == nil {
			b.isLast = mayRead
			b.err = err
			return
		}
		im.rowsToSkip = max(im.rowsToSkip-rec.PrecedingBlankRows, 0)
		if im.rowsToSkip > 0 {
			im.rowsToSkip--
			continue
		}
		if !c.hasCheckedFirstRow {
			c.hasCheckedFirstRow = true
			if err := im.checkFirstRow(rec, c.labelLine); err != nil {
				b.err = err
				break
			}
			if !im.header && c.isPadded(rec) {
				c.reader.SetSkipPadding(true)
				c.reader.Unread()
				continue
			}
		}
		im.rowsToRead--
		c.appendRow(b, rec)
	}
	b.isLast = true
}

// appendRow converts rec and adds it to b. An invalid row adds no values.
func (c *converter) appendRow(b *batch, rec *csv.Record) {
	r := row{raw: rec.Raw, line: rec.Line}
	start := len(b.values)
	b.values = append(b.values, make([][]byte, c.valueCount)...)
	if offset, err := c.convertRecord(b, rec, &r, b.values[start:]); err != nil {
		r.rowErr = c.newRowError(rec, offset, err)
		b.values = b.values[:start]
	}
	b.rows = append(b.rows, r)
}

// readBatches yields the file's rows, which it converts on the caller's goroutine.
func (c *converter) readBatches() iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		b := new(batch)
		for !b.isLast {
			c.fillBatch(b)
			if !yield(b) {
				return
			}
		}
	}
}

// prefetchBatches is like [converter.readBatches], but converts on another goroutine,
// ahead of the caller. It waits for that goroutine, so the source's reads must not block indefinitely.
func (c *converter) prefetchBatches(ctx context.Context) iter.Seq[*batch] {
	const prefetchDepth = 3
	return func(yield func(*batch) bool) {
		ctx, cancel := context.WithCancel(ctx)
		free := make(chan *batch, prefetchDepth)
		filled := make(chan *batch, prefetchDepth)
		for range prefetchDepth {
			free <- new(batch)
		}
		go c.fillBatches(ctx, free, filled)
		for b := range filled {
			if !yield(b) {
				break
			}
			free <- b
		}
		cancel()
		for range filled { // wait for fillBatches to return
		}
	}
}

// fillBatches moves batches from free to filled until the last one, or until ctx is
// canceled. It then closes filled.
func (c *converter) fillBatches(ctx context.Context, free <-chan *batch, filled chan<- *batch) {
	defer close(filled)
	for {
		select {
		case b := <-free:
			c.fillBatch(b)
			isLast := b.isLast // b belongs to the receiver once it is sent
			filled <- b
			if isLast {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}
