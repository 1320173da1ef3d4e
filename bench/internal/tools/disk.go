package tools

import (
	"context"
	"fmt"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

func (b *suite) measureDisk(context.Context) (*measure.Table, error) {
	if err := b.ensureLoaded(b.allShells...); err != nil {
		return nil, err
	}
	table := measure.NewTable(fmt.Sprintf("Disk space of %s rows after compaction.", measure.FormatCount(b.rowCount)), "store", "bytes/row", "ebb / this")
	var sizes []float64
	for i, s := range b.allShells {
		size, err := s.compactAndMeasure()
		if err != nil {
			return nil, err
		}
		if err := checkTable(s, b.rowCount); err != nil {
			return nil, err
		}
		sizes = append(sizes, float64(size)/float64(b.rowCount))
		if size > 0 {
			table.AddRow(s.name(), measure.FormatNumber(sizes[i]), measure.FormatRatio(sizes[0], sizes[i]))
		}
	}
	return table, nil
}
