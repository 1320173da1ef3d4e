package keys

import (
	"bytes"
	"encoding/binary"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// StateName is the first byte of a key in StateSpace.
type StateName byte

// The state records of StoreTable.
const (
	DroppedTableState StateName = 'd'
	ClockResetState   StateName = 'r'
	ClockState        StateName = 't'
)

// The state records of every other table.
const (
	CountersState        StateName = 'c'
	TombstoneWindowState StateName = 'g'
	ExpiryLogState       StateName = 'l'
	DirtyExpiryState     StateName = 'p'
	FullScanState        StateName = 'w'
	RangeDeleteState     StateName = 'x'
)

// ErasureState is a state record of every table. That of StoreTable stands for the dropped tables.
const ErasureState StateName = 'e'

// StateKey returns the key of a state record, or the prefix of those that have an id.
func StateKey(tableID uint32, name StateName) []byte {
	return append(AppendPrefix(nil, tableID, StateSpace), byte(name))
}

// StateKeyWithID returns the key of one of several state records with the same name.
func StateKeyWithID(tableID uint32, name StateName, id uint32) []byte {
	return binary.BigEndian.AppendUint32(StateKey(tableID, name), id)
}

// DecodeStateName returns the name of a key in StateSpace, or zero if it has none.
func DecodeStateName(key []byte) StateName {
	if len(key) <= PrefixSize {
		return 0
	}
	return StateName(key[PrefixSize])
}

// DecodeStateID returns the id that was given to [StateKeyWithID].
func DecodeStateID(key []byte) (uint32, error) {
	if len(key) != PrefixSize+1+4 {
		return 0, malformedError("a state key", key)
	}
	return binary.BigEndian.Uint32(key[PrefixSize+1:]), nil
}

// EncodeIntegers encodes a state record that is a fixed number of integers.
func EncodeIntegers(integers ...int64) []byte {
	var record []byte
	for _, integer := range integers {
		record = binary.BigEndian.AppendUint64(record, uint64(integer))
	}
	return record
}

// DecodeIntegers is the inverse of [EncodeIntegers].
func DecodeIntegers(record []byte, integers ...*int64) error {
	if len(record) != 8*len(integers) {
		return rowdata.CorruptionErrorf("a state record has %d bytes, expected %d", len(record), 8*len(integers))
	}
	for i, integer := range integers {
		*integer = int64(binary.BigEndian.Uint64(record[8*i:]))
	}
	return nil
}

// ClockRecord is the value of ClockState.
type ClockRecord struct {
	// Micros is the store's time, and MaxTimestamp a write timestamp that no generated one has exceeded.
	Micros, MaxTimestamp int64
	// SequenceOffset is the total by which resets of the clock have lowered MaxTimestamp.
	SequenceOffset int64
}

// Encode omits a SequenceOffset of zero.
func (r ClockRecord) Encode() []byte {
	if r.SequenceOffset == 0 {
		return EncodeIntegers(r.Micros, r.MaxTimestamp)
	}
	return EncodeIntegers(r.Micros, r.MaxTimestamp, r.SequenceOffset)
}

// DecodeClockRecord is the inverse of [ClockRecord.Encode].
func DecodeClockRecord(data []byte) (record ClockRecord, err error) {
	if len(data) == 2*8 {
		err = DecodeIntegers(data, &record.Micros, &record.MaxTimestamp)
	} else {
		err = DecodeIntegers(data, &record.Micros, &record.MaxTimestamp, &record.SequenceOffset)
	}
	return record, err
}

// FullScanRecord is the value of FullScanState.
type FullScanRecord struct {
	// RebuildExpiryIndex says that entries of the expiry index were lost or deleted unread.
	RebuildExpiryIndex bool
	// ResumeKey is where the scan continues. It is empty at the start.
	ResumeKey rowdata.Key
}

// Encode returns the record's bytes.
func (r FullScanRecord) Encode() []byte {
	data := append([]byte{0}, r.ResumeKey...)
	if r.RebuildExpiryIndex {
		data[0] = 1
	}
	return data
}

// DecodeFullScanRecord is the inverse of [FullScanRecord.Encode].
func DecodeFullScanRecord(data []byte) (FullScanRecord, error) {
	if len(data) == 0 || data[0] > 1 {
		return FullScanRecord{}, malformedError("a full scan record", data)
	}
	return FullScanRecord{RebuildExpiryIndex: data[0] == 1, ResumeKey: bytes.Clone(data[1:])}, nil
}

// ErasureRecord is the value of ErasureState.
type ErasureRecord struct {
	// RoundSince is the earliest second at which a value that the current round covers may have become
	// obsolete, and PendingSince is that of any other value. Each is the largest int64 if there is none.
	PendingSince, RoundSince int64
	// RoundSequence is the last Pebble sequence number that the round covers, or zero if it cannot be resumed.
	RoundSequence int64
	// MaxTombstoneTimestamp is the highest timestamp of a row or column tombstone that garbage collection has left in a live row.
	MaxTombstoneTimestamp int64
}

// Encode returns the record's bytes.
func (r ErasureRecord) Encode() []byte {
	return EncodeIntegers(r.PendingSince, r.RoundSince, r.RoundSequence, r.MaxTombstoneTimestamp)
}

// DecodeErasureRecord is the inverse of [ErasureRecord.Encode].
func DecodeErasureRecord(data []byte) (record ErasureRecord, err error) {
	err = DecodeIntegers(data, &record.PendingSince, &record.RoundSince, &record.RoundSequence, &record.MaxTombstoneTimestamp)
	return record, err
}

// RangeDelete deletes what a range of rows, all in one partition, holds up to a timestamp.
type RangeDelete struct {
	Range     Range
	Timestamp int64
}

// EncodeRangeDeletes returns the value of a RangeDeleteState record.
func EncodeRangeDeletes(deletes []RangeDelete) []byte {
	var data []byte
	for _, rangeDelete := range deletes {
		data = AppendSized(data, rangeDelete.Range.Start)
		data = AppendSized(data, rangeDelete.Range.End)
		data = AppendSized(data, EncodeIntegers(rangeDelete.Timestamp))
	}
	return data
}

// DecodeRangeDeletes is the inverse of [EncodeRangeDeletes]. The result does not point into data.
func DecodeRangeDeletes(data []byte) ([]RangeDelete, error) {
	var deletes []RangeDelete
	for remainder := bytes.Clone(data); len(remainder) > 0; {
		var fields [3][]byte
		for i := range fields {
			var ok bool
			fields[i], remainder, ok = CutSized(remainder)
			if !ok {
				return nil, malformedError("a range delete record", data)
			}
		}
		rangeDelete := RangeDelete{Range: Range{fields[0], fields[1]}}
		if err := DecodeIntegers(fields[2], &rangeDelete.Timestamp); err != nil {
			return nil, err
		}
		deletes = append(deletes, rangeDelete)
	}
	return deletes, nil
}
