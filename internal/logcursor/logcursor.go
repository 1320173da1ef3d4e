// Package logcursor has the rules for a cursor in an expiry log, which is the sequence number
// of the last record that was read. The embedded watcher and the remote one both follow them.
package logcursor

import (
	"errors"
	"fmt"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// ErrLost is a cursor from which a reader would miss records.
var ErrLost = errors.New("the expiry log does not continue from the cursor")

// CheckInRange rejects a cursor that the log, whose last record is lastSeq, cannot have given out.
func CheckInRange(cursor, lastSeq int64) error {
	if cursor < 0 || cursor > lastSeq {
		return cqlerr.Invalidf("%w: the cursor %d is not in the expiry log, whose last record is %d", ErrLost, cursor, lastSeq)
	}
	return nil
}

// CheckNext returns [ErrLost] unless nextSeq, the first record after cursor that the log
// has or will have, follows it directly. The cursor 0 accepts any record.
func CheckNext(cursor, nextSeq int64) error {
	if cursor != 0 && nextSeq > cursor+1 {
		return fmt.Errorf("%w: record %d is gone; watch from 0 to continue with the oldest that is kept", ErrLost, cursor+1)
	}
	return nil
}

// NewNoLogError returns the error for watching a table that has no expiry log.
func NewNoLogError(quotedTableName string) error {
	return cqlerr.Invalidf("table %s has no expiry log; give it one WITH expiry_log = SECONDS", quotedTableName)
}
