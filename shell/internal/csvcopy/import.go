package csvcopy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/csv"
	"github.com/ebbdb/ebb/internal/textfile"
)

// Source is CSV to import.
type Source struct {
	// Name and FirstLine locate its rows in errors.
	Name      string
	FirstLine int
	// Open is called after the previous source has been imported.
	Open func() (io.ReadCloser, error)
	// IsRegularFile marks a regular file, which another goroutine may read ahead.
	// Any other source is read by the caller's goroutine.
	IsRegularFile bool
	// IsDecoded marks text that is already UTF-8.
	IsDecoded bool
}

// importer runs one COPY FROM.
type importer struct {
	*options
	db            conn.Conn
	table         *table
	targetColumns []*column // the command's columns, or the table's
	hasColumnList bool      // the command has a column list
	progress      Progress
	// skippedFields has the names in SKIPCOLS, and those of their expiry fields.
	skippedFields []string
	// now is the database's time at the start of an import with EXPIRY = true, in Unix seconds.
	now int64

	// rowsToSkip and rowsToRead count down SKIPROWS and MAXROWS. They belong to the converter while it runs.
	rowsToSkip, rowsToRead int64

	sourceName  string
	staticWrite *preparedWrite // prepared when first needed, for each file
	errFile     errorFile
	report      Report
	// parseErrorCount is the number of rejected rows that were never sent to the database.
	parseErrorCount int64
	// expiredCount is the number of rows of the current source that were skipped because they had expired.
	expiredCount int64
	// bytesRead is the total size of the finished sources.
	bytesRead int64
	limiter   *rate.Limiter // nil without INGESTRATE
	// err is the first error that stops the import.
	err error
}

// Import runs COPY FROM. An invalid row is rejected and reported, and is not an error.
// An error stops the import, and the rows before it stay written.
func (c *Command) Import(ctx context.Context, db conn.Conn, sources []Source, progress Progress) (Report, error) {
	t, targetColumns, err := c.resolveTable(ctx, db)
	if err != nil {
		return Report{}, err
	}
	if err := c.checkSkipColumns(t); err != nil {
		return Report{}, err
	}
	im := &importer{
		options:       &c.options,
		db:            db,
		table:         t,
		targetColumns: targetColumns,
		hasColumnList: c.columns != nil,
		progress:      progress,
		skippedFields: c.options.listSkippedFields(),
		rowsToSkip:    c.options.skipRows,
		rowsToRead:    c.options.maxRows,
		errFile:       errorFile{path: c.ErrFile},
		report:        Report{Table: t.name},
		limiter:       newIngestLimiter(c.options.ingestRate, time.Now()),
	}
	if im.expiry {
		if im.now, err = readCurrentTime(ctx, db); err != nil {
			return Report{}, err
		}
	}
	for _, source := range sources {
		im.sourceName = source.Name
		im.staticWrite, im.expiredCount = nil, 0
		im.stopOnError(im.importSource(ctx, source))
		// Flush also collects the results of the rows in flight, while sourceName is still theirs.
		if err := db.Flush(); err != nil {
			return Report{}, errors.Join(err, im.errFile.close())
		}
		if im.err != nil {
			im.err = fmt.Errorf("%s: %w", source.Name, im.err)
			break
		}
	}
	slices.SortStableFunc(im.report.RowErrors, func(a, b *RowError) int {
		if a.Source != b.Source {
			return 0
		}
		return cmp.Compare(a.Line, b.Line)
	})
	return im.report, errors.Join(im.err, im.errFile.close())
}

// checkSkipColumns rejects a name in SKIPCOLS that is neither a column of t nor in the
// column list. With HEADER, any name may be a header field.
func (c *Command) checkSkipColumns(t *table) error {
	if c.options.header {
		return nil
	}
	names := append(listNames(t.columns), c.columns...)
	for _, name := range c.options.skipColumns {
		if findName(names, name) < 0 {
			return cqlerr.Invalidf("SKIPCOLS has %.48q, which is not among the columns", name)
		}
	}
	return nil
}

// stopOnError stops the import if err is not nil. The first error is kept.
func (im *importer) stopOnError(err error) {
	if im.err == nil {
		im.err = err
	}
}

func (im *importer) importSource(ctx context.Context, source Source) error {
	file, err := source.Open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	counted := &countingReader{source: file, count: im.bytesRead}
	var text io.Reader = counted
	if !source.IsDecoded {
		text = textfile.NewReader(counted, im.encoding, "ENCODING")
	} else if im.encoding != (textfile.Encoding{}) {
		return errors.New("rows inside a script have the script's encoding; use --encoding instead of ENCODING")
	}
	c := &converter{
		im:        im,
		reader:    csv.NewReader(text, im.dialect, source.FirstLine, source.IsRegularFile),
		writer:    im.newWriter(),
		bytesRead: &counted.count,
		parser:    valueParser{options: im.options},
	}
	c.fieldMapping, err = im.readHeader(c.reader)
	if err != nil {
		return err
	}
	c.reader.SetFieldCount(len(c.columns))
	writer, err := im.newRowWriter(ctx, c.columns)
	if err != nil {
		return err
	}
	if c.labelLine > 0 {
		im.addNotice(fmt.Sprintf("the header in line %d has labels that are not column names, so the fields are loaded in the order (%s)",
			c.labelLine, strings.Join(listQuotedNames(c.columns), ", ")))
	}
	c.valueCount = len(writer.valueColumns)
	for _, column := range c.columns {
		c.valueIndexes = append(c.valueIndexes, slices.Index(writer.valueColumns, column))
	}
	batches := c.readBatches()
	if source.IsRegularFile {
		batches = c.prefetchBatches(ctx)
	}
	for b := range batches {
		im.loadBatch(ctx, writer, b)
		if im.err != nil {
			break
		}
	}
	if notice := c.reader.DescribeMixedEscapes(); notice != "" {
		im.addNotice(notice)
	}
	if im.expiredCount > 0 {
		im.addNotice("skipped " + FormatCount(im.expiredCount, "expired row"))
	}
	im.bytesRead = counted.count
	return ctx.Err()
}

func (im *importer) addNotice(notice string) {
	im.report.Notices = append(im.report.Notices, im.sourceName+": "+notice)
}

func (im *importer) loadBatch(ctx context.Context, writer rowWriter, b *batch) {
	values := b.values
	valueCount := len(writer.valueColumns)
	for i := range b.rows {
		if im.err != nil {
			break
		}
		r := &b.rows[i]
		if r.rowErr != nil {
			im.parseErrorCount++
			im.rejectRow(r, r.rowErr)
			continue
		}
		if im.limiter != nil {
			im.throttle(ctx)
		}
		writer.write(ctx, r, values[:valueCount])
		values = values[valueCount:]
	}
	im.stopOnError(b.err)
	im.progress(im.report.Imported, b.bytesRead)
}

// recordResult handles err, the result of writing r. An invalid request rejects only
// that row, and any other error stops the import.
func (im *importer) recordResult(r *row, err error) {
	if err == nil {
		im.report.Imported++
	} else if cqlErr, ok := errors.AsType[*cqlerr.Error](err); ok && cqlErr.Kind == cqlerr.Invalid {
		im.rejectRow(r, &RowError{Line: r.line, Column: 1, Cause: err})
	} else {
		im.stopOnError(fmt.Errorf("stopped at line %d, which may not have been written: %w", r.line, err))
	}
}

func (im *importer) rejectRow(r *row, rowErr *RowError) {
	report := &im.report
	report.Rejected++
	if len(report.RowErrors) < maxReportedErrors {
		rowErr.Source = im.sourceName
		report.RowErrors = append(report.RowErrors, rowErr)
	}
	im.stopOnError(im.errFile.appendRow(r.raw))
	if im.parseErrorCount > im.maxParseErrors {
		im.stopOnError(fmt.Errorf("stopped at line %d, exceeding MAXPARSEERRORS = %d", r.line, im.maxParseErrors))
	} else if report.Rejected-im.parseErrorCount > im.maxInsertErrors {
		im.stopOnError(fmt.Errorf("stopped at line %d, exceeding MAXINSERTERRORS = %d", r.line, im.maxInsertErrors))
	}
}

type countingReader struct {
	source io.Reader
	count  int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.count += int64(n)
	return n, err
}
