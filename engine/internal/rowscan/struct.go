package rowscan

import (
	"reflect"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// FieldCache remembers which struct field takes each column of one result. The zero value is empty.
type FieldCache struct {
	structType reflect.Type
	// paths has the index path of each column's field, or nil for a column to skip.
	paths [][]int
}

func (c *FieldCache) load(structType reflect.Type, columns []plan.Column) error {
	if c.structType == structType {
		return nil
	}
	paths := make([][]int, len(columns))
	for i, column := range columns {
		path, ok := types.StructField(structType, column.Name)
		if !ok && column.Name != "[applied]" {
			return cqlerr.Invalidf("%v has no field for column %s: add one, with a cql tag if its name differs", structType, schema.Quote(column.Name))
		}
		paths[i] = path
	}
	c.structType, c.paths = structType, paths
	return nil
}

// ScanStruct copies row into the struct that destination points to.
func (s Scanner) ScanStruct(columns []plan.Column, row [][]byte, destination any, fields *FieldCache) error {
	pointer := reflect.ValueOf(destination)
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Struct {
		return cqlerr.Invalidf("ScanStruct needs a pointer to a struct, and was given %T", destination)
	}
	target := pointer.Elem()
	if err := fields.load(target.Type(), columns); err != nil {
		return err
	}
	for i, path := range fields.paths {
		if path == nil {
			continue
		}
		if err := s.scanColumn(columns, i, row[i], target.FieldByIndex(path).Addr().Interface()); err != nil {
			return err
		}
	}
	return nil
}
