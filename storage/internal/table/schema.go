package table

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/storage/internal/derived"
	"github.com/ebbdb/ebb/storage/internal/expirylog"
	"github.com/ebbdb/ebb/storage/internal/index"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Schema is one version of a table's definition, with what is compiled from it. It is immutable.
type Schema struct {
	rowdata.TableSchema
	Layout record.Layout
	// MaxDropTimestamp is the highest of DropTimestamps, or NoTimestamp.
	MaxDropTimestamp int64
	// Derived has every index, and the expiry log if there is one.
	Derived []derived.Data
}

// NewSchema compiles a definition of t. This is where derived data attaches to a table.
func (t *Table) NewSchema(definition rowdata.TableSchema) *Schema {
	schema := &Schema{TableSchema: definition, Layout: record.NewLayout(&definition), MaxDropTimestamp: rowdata.NoTimestamp}
	for _, timestamp := range definition.DropTimestamps {
		schema.MaxDropTimestamp = max(schema.MaxDropTimestamp, timestamp)
	}
	for _, indexSchema := range definition.Indexes {
		schema.Derived = append(schema.Derived, index.New(t.ID, indexSchema))
	}
	if schema.HasExpiryLog() {
		schema.Derived = append(schema.Derived, expirylog.NewAppender(t.ExpiryLog, definition.ExpiryLog, &schema.Layout))
	}
	return schema
}

// HasExpiryLog reports whether the table keeps an expiry log.
func (s *Schema) HasExpiryLog() bool { return s.ExpiryLog.RetentionSeconds > 0 }

// FindIndex returns the index with the given id, or ErrIndexDropped.
func (s *Schema) FindIndex(id uint32) (*index.Index, error) {
	for _, data := range s.Derived {
		if found, ok := data.(*index.Index); ok && found.ID == id {
			return found, nil
		}
	}
	return nil, rowdata.ErrIndexDropped
}

// ListDroppedRanges returns the keys of the derived data that s has and next lacks.
func (s *Schema) ListDroppedRanges(next *Schema) (ranges []keys.Range) {
	for _, data := range s.Derived {
		keyRange := data.Range()
		if !slices.ContainsFunc(next.Derived, func(other derived.Data) bool { return bytes.Equal(other.Range().Start, keyRange.Start) }) {
			ranges = append(ranges, keyRange)
		}
	}
	return ranges
}
