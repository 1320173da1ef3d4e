// Package rowscan copies result rows into Go destinations.
package rowscan

import (
	"database/sql"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// Scanner scans the rows of one statement. The zero value is for one that selects no TTL().
type Scanner struct {
	// ttlSelectors has, by column, the selector of each that is computed from TTL(). It is nil if none is.
	ttlSelectors []ast.Expr
}

// NewScanner returns the scanner of a statement with the given selectors.
func NewScanner(selectors []ast.Selector) (s Scanner) {
	for i, selector := range selectors {
		if !containsTTL(selector.Expr) {
			continue
		}
		if s.ttlSelectors == nil {
			s.ttlSelectors = make([]ast.Expr, len(selectors))
		}
		s.ttlSelectors[i] = selector.Expr
	}
	return s
}

// Scan copies row into destinations, which has a pointer for each column, or nil to skip it.
func (s Scanner) Scan(columns []plan.Column, row [][]byte, destinations []any) error {
	if len(destinations) != len(columns) {
		return cqlerr.Invalidf("Scan needs a destination for each column: the row has %d, and it was given %d", len(columns), len(destinations))
	}
	var copier valueCopier
	for i, destination := range destinations {
		if destination == nil || copier.tryCopy(columns[i].Type.Kind, row[i:], destination) {
			continue
		}
		if err := s.scanColumn(columns, i, row[i], destination); err != nil {
			return err
		}
	}
	return nil
}

func (s Scanner) scanColumn(columns []plan.Column, index int, value []byte, destination any) (err error) {
	column := &columns[index]
	if s.ttlSelectors != nil && s.ttlSelectors[index] != nil {
		err = scanTTL(s.ttlSelectors[index], column.Type, value, destination)
	} else {
		err = column.Type.Scan(value, destination)
	}
	if err != nil {
		return cqlerr.Invalidf("column %s: %w", schema.Quote(column.Name), err)
	}
	return nil
}

// maxSharedBytes bounds the memory that one scanned value can keep alive.
const maxSharedBytes = 512

// valueCopier copies a row's short texts into one allocation, and its short blobs into another.
type valueCopier struct {
	texts strings.Builder
	blobs []byte
}

// tryCopy copies the first of values if it needs no conversion, as is the case for most text, blobs and integers.
func (c *valueCopier) tryCopy(kind types.Kind, values [][]byte, destination any) bool {
	value := values[0]
	if len(value) == 0 {
		return false
	}
	isBytes := kind == types.KindText || kind == types.KindBlob
	switch target := destination.(type) {
	case *sql.RawBytes:
		if isBytes && target != nil {
			*target = append((*target)[:0], value...)
			return true
		}
	case *string:
		if isBytes && target != nil {
			*target = c.copyText(values)
			return true
		}
	case *[]byte:
		if isBytes && target != nil {
			*target = c.copyBlob(values)
			return true
		}
	case *int64:
		if kind == types.KindBigint && target != nil {
			*target = types.Int64(value)
			return true
		}
	case *int32:
		if kind == types.KindInt && target != nil {
			*target = int32(types.Int64(value))
			return true
		}
	}
	return false
}

// copyBlob copies the first of values.
func (c *valueCopier) copyBlob(values [][]byte) []byte {
	if cap(c.blobs) < len(values[0]) {
		c.blobs = make([]byte, computeSharedSize(values))
	}
	size := copy(c.blobs, values[0])
	blob := c.blobs[:size:size]
	c.blobs = c.blobs[size:]
	return blob
}

// copyText copies the first of values.
func (c *valueCopier) copyText(values [][]byte) string {
	if c.texts.Cap()-c.texts.Len() < len(values[0]) {
		c.texts.Reset()
		c.texts.Grow(computeSharedSize(values))
	}
	c.texts.Write(values[0])
	return c.texts.String()[c.texts.Len()-len(values[0]):]
}

// computeSharedSize returns the size of the first value, and of as many more as may share its allocation.
func computeSharedSize(values [][]byte) int {
	size := len(values[0])
	for _, value := range values[1:] {
		if size+len(value) > maxSharedBytes {
			break
		}
		size += len(value)
	}
	return size
}
