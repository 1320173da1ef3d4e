package expiry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

const (
	largeValueSize = 400
	// permanentValueSize is the size of the column that has no TTL.
	permanentValueSize = 96
)

// diskCase is a store configuration whose disk usage is sampled.
type diskCase struct {
	backend, name string
	open          openFunc
	// hasPermanentColumn adds a column without a TTL to each row.
	hasPermanentColumn bool

	store
	initialSize int64
	cells       []string
}

// measureDisk samples all the stores concurrently, since each is idle except for its own garbage collection.
func (c config) measureDisk(ctx context.Context) (table *measure.Table, err error) {
	cases := slices.DeleteFunc([]*diskCase{
		{backend: stores.Ebb, name: "ebb", open: newEbbOpener("")},
		{backend: stores.Ebb, name: "ebb, gc_grace_seconds = 0", open: newEbbOpener("WITH gc_grace_seconds = 0")},
		{backend: stores.Ebb, name: fmt.Sprintf("ebb, plus %d bytes per row without TTL", permanentValueSize), open: newEbbOpener(""), hasPermanentColumn: true},
		{backend: stores.Badger, name: "badger", open: openBadger},
	}, func(d *diskCase) bool { return !c.stores.Contains(d.backend) })
	for _, d := range cases {
		if d.store, err = d.open(ctx); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, d.close()) }()
		if err := d.loadRows(c.rowCount); err != nil {
			return nil, err
		}
	}
	// Badger is handled first, because only it waits in real time for its rows to expire.
	for _, d := range slices.Backward(cases) {
		if err := d.waitForExpiry(d.chooseTTL(c.rowCount)); err != nil {
			return nil, err
		}
	}
	header := []string{"store", "initial, MB"}
	start := time.Now()
	for _, twelfths := range []time.Duration{0, 1, 2, 4, 6, 9, 12} {
		offset := c.observeDuration * twelfths / 12
		if err := measure.Sleep(ctx, offset-time.Since(start)); err != nil {
			return nil, err
		}
		header = append(header, formatSeconds(offset))
		for _, d := range cases {
			size, err := d.diskUsage()
			if err != nil {
				return nil, err
			}
			if offset == 0 {
				d.initialSize = size
			}
			d.cells = append(d.cells, measure.FormatPercent(float64(size), float64(d.initialSize)))
		}
	}
	table = measure.NewTable(fmt.Sprintf("Disk usage of an idle store after %s rows of %d random bytes expire, as a percentage of the usage at expiry.",
		measure.FormatCount(c.rowCount), largeValueSize), append(header, "final, MB")...)
	for _, d := range cases {
		size, err := d.diskUsage()
		if err = errors.Join(err, d.verifyRows(c.rowCount)); err != nil {
			return nil, fmt.Errorf("%s: %w", d.name, err)
		}
		table.AddRow(slices.Concat([]string{d.name, measure.FormatMegabytes(d.initialSize)}, d.cells, []string{measure.FormatMegabytes(size)})...)
	}
	return table, nil
}

func (d *diskCase) loadRows(rowCount int) error {
	ttl := d.chooseTTL(rowCount)
	if !d.hasPermanentColumn {
		return writeRows(d, rowCount, hashedKey, largeValueSize, ttl)
	}
	s := d.store.(*ebbStore)
	if err := s.db.Exec(s.ctx, fmt.Sprintf(`ALTER TABLE t ALTER v SET DEFAULT TTL %.0f`, ttl.Seconds())); err != nil {
		return err
	}
	var value []byte
	for i := range rowCount {
		k := hashedKey(i)
		value = generatePayload(value, k, permanentValueSize+largeValueSize)
		err := s.db.Exec(s.ctx, `INSERT INTO t (p, c, kept, v) VALUES (?, ?, ?, ?)`,
			k.partition, k.clustering, value[:permanentValueSize], value[permanentValueSize:])
		if err != nil {
			return err
		}
	}
	return nil
}

// verifyRows checks, on a sample of up to 1,000 rows, that expired cells are absent and permanent cells are unchanged.
func (d *diskCase) verifyRows(rowCount int) error {
	for i := 0; i < rowCount; i += rowCount/1000 + 1 {
		if err := d.verifyRow(hashedKey(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *diskCase) verifyRow(k key) error {
	if !d.hasPermanentColumn {
		_, err := timeFirstRowRead(d, key{k.partition, noRow}, 0)
		return err
	}
	s := d.store.(*ebbStore)
	var permanent, expired []byte
	if err := s.db.QueryRow(s.ctx, `SELECT kept, v FROM t WHERE p = ?`, k.partition).Scan(&permanent, &expired); err != nil {
		return err
	}
	return errors.Join(checkPayload(permanent, k, permanentValueSize), checkPayload(expired, k, 0))
}
