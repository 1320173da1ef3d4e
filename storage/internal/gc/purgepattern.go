package gc

import (
	"encoding/binary"
	"slices"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// newPurgePattern matches what holds a key of the partitions. Outside the expiry log, a partition key always
// follows its token, so it searches for the tokens. A false match costs one needless compaction.
func newPurgePattern(tableID uint32, partitions []rowdata.Key, matchesPayload func([]byte) bool) kv.Pattern {
	rowSpace := keys.SpaceRange(tableID, keys.RowSpace)
	ranges := []keys.Range{{Start: keys.TableRange(tableID).Start, End: rowSpace.Start}, keys.SpaceRange(tableID, keys.StateSpace)}
	tokens := tokenSet{tokens: map[uint64]bool{}}
	for _, partition := range partitions {
		token := partition[:rowdata.TokenSize]
		ranges = append(ranges, keys.PrefixRange(slices.Concat(rowSpace.Start, token)))
		tokens.add(token)
	}
	return kv.Pattern{Ranges: ranges, Matches: func(key, value []byte) bool {
		if len(key) < keys.PrefixSize || keys.TableID(key) != tableID {
			return false
		}
		suffix := key[keys.PrefixSize:]
		switch keys.GetSpace(key) {
		case keys.RowSpace:
			return tokens.isAnyIn(suffix[:min(len(suffix), rowdata.TokenSize)])
		case keys.IndexSpace, keys.TombstoneSpace:
			return tokens.isAnyIn(suffix)
		case keys.ExpiryLogSpace:
			if len(value) == 0 {
				return false
			}
			record, err := keys.DecodeExpiryLogRecord(key, value)
			return err == nil && len(record.Payload) > 0 && matchesPayload(record.Payload)
		default:
			return tokens.isAnyIn(value)
		}
	}}
}

// tokenSet searches bytes for encoded tokens.
type tokenSet struct {
	tokens map[uint64]bool
	// hasSuffix is indexed by the last two bytes of a token, and spares most lookups in tokens.
	hasSuffix [1 << 16]bool
}

func (s *tokenSet) add(token []byte) {
	window := binary.BigEndian.Uint64(token)
	s.tokens[window], s.hasSuffix[uint16(window)] = true, true
}

func (s *tokenSet) isAnyIn(data []byte) bool {
	var window uint64
	for i, b := range data {
		window = window<<8 | uint64(b)
		if s.hasSuffix[uint16(window)] && i >= rowdata.TokenSize-1 && s.tokens[window] {
			return true
		}
	}
	return false
}
