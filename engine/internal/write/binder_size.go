package write

import (
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// These constants estimate the bytes of memory that a write takes, here and in storage, until it has committed.
const (
	// maxWriteSize bounds one transaction, whose rows IN lists could otherwise multiply without limit.
	maxWriteSize = 512 << 20
	// rowOverhead and cellOverhead are the memory of a row and of a cell, excluding their keys and values.
	rowOverhead  = 512
	cellOverhead = 256
	// copyCount is the number of copies of each key and value: in a mutation, in a record and in the commit's batch.
	copyCount = 3
)

var errTooLarge = cqlerr.Invalidf("one statement or batch may take at most %d MiB, at %d bytes a row, %d bytes a cell and %d times the size of keys and values: split it, or shorten its IN lists",
	maxWriteSize>>20, rowOverhead, cellOverhead, copyCount)

func estimateRowSize(updates []cellUpdate) int {
	size := rowOverhead
	for i := range updates {
		size += cellOverhead + copyCount*(len(updates[i].path)+len(updates[i].value))
	}
	return size
}

// checkRowCount rejects a statement with too many rows before any of their keys is built. spanCount must be positive.
func (b *binder) checkRowCount(s *boundStatement, partitionCount, spanCount int) error {
	if partitionCount > (maxWriteSize-b.writeSize)/s.rowSize/spanCount {
		return errTooLarge
	}
	return nil
}

// addSize counts size more bytes against maxWriteSize and the request's memory
// reservation. It also fails if the request is canceled.
func (b *binder) addSize(size int) error {
	b.writeSize += size
	if b.writeSize > maxWriteSize {
		return errTooLarge
	}
	env := b.write.getEnv()
	if err := env.Reserve(b.writeSize); err != nil {
		return err
	}
	return env.Err()
}
