package keys

import "encoding/binary"

// ExpiryLogKey returns the key of the record of an expiry log with sequence number seq.
func ExpiryLogKey(tableID uint32, seq int64) []byte {
	return binary.BigEndian.AppendUint64(AppendPrefix(nil, tableID, ExpiryLogSpace), uint64(seq))
}

// AppendExpiryLogHeader appends the start of a record, which its payload follows.
// loggedAt is the Unix second at which the record is added.
func AppendExpiryLogHeader(dst []byte, loggedAt int64) []byte {
	return binary.AppendUvarint(dst, uint64(loggedAt))
}

// ExpiryLogRecord is a decoded record of an expiry log. Its Payload points into the encoded value.
type ExpiryLogRecord struct {
	Seq, LoggedAt int64
	Payload       []byte
}

// DecodeExpiryLogRecord decodes a key of ExpiryLogSpace and its value.
func DecodeExpiryLogRecord(key, value []byte) (ExpiryLogRecord, error) {
	loggedAt, payload := ReadUvarint(value)
	if payload == nil || len(key) != PrefixSize+8 {
		return ExpiryLogRecord{}, malformedError("an expiry log record", value)
	}
	return ExpiryLogRecord{Seq: int64(binary.BigEndian.Uint64(key[PrefixSize:])), LoggedAt: int64(loggedAt), Payload: payload}, nil
}
