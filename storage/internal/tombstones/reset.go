package tombstones

import (
	"context"

	"github.com/ebbdb/ebb/storage/internal/clock"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/record"
)

// ApplyClockReset adjusts every tombstone, so that none from the future shadows later writes.
// Nothing else may use the table meanwhile.
func (s *Store) ApplyClockReset(ctx context.Context, reset clock.Reset) error {
	for _, w := range s.windows {
		prefix, maxTimestamp := s.getPrefix(w.id), reset.AdjustTombstoneTimestamp(w.maxTimestamp)
		err := s.db.RewriteRange(ctx, keys.PrefixRange(prefix), func(batch *kv.Batch, key, value []byte) error {
			if len(value) == 0 {
				return adjustRangeTombstone(batch, prefix, key, reset)
			}
			return adjustRecord(batch, key, value, reset)
		})
		if err != nil {
			return err
		}
		s.mu.Lock()
		w.openedAt, w.lastDeletedAt, w.maxTimestamp = min(w.openedAt, reset.Now), min(w.lastDeletedAt, reset.Now), maxTimestamp
		s.updateMaxTimestamp()
		s.mu.Unlock()
		if err := s.db.Set(s.getStateKey(w.id), w.encode()); err != nil {
			return err
		}
	}
	return nil
}

func adjustRangeTombstone(batch *kv.Batch, prefix, key []byte, reset clock.Reset) error {
	tombstone, err := keys.DecodeRangeTombstoneKey(key)
	if timestamp := reset.AdjustTombstoneTimestamp(tombstone.Timestamp); err == nil && timestamp != tombstone.Timestamp {
		tombstone.Timestamp = timestamp
		batch.Delete(key)
		batch.Set(keys.AppendRangeTombstoneKey(prefix, tombstone), nil)
	}
	return err
}

func adjustRecord(batch *kv.Batch, key, value []byte, reset clock.Reset) error {
	_, cells, err := record.Decode(nil, value)
	if err != nil {
		return err
	}
	isChanged := false
	for i := range cells {
		timestamp := cells[i].Timestamp
		reset.AdjustCell(&cells[i])
		isChanged = isChanged || cells[i].Timestamp != timestamp
	}
	if isChanged {
		batch.Set(key, record.AppendRow(nil, nil, cells))
	}
	return nil
}
