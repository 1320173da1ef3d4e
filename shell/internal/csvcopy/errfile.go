package csvcopy

import (
	"bufio"
	"errors"
	"fmt"
	"os"
)

// errorFile is ERRFILE. It receives rejected rows verbatim, after their source's
// header, so that the same COPY can import it once they are corrected. It is opened
// for appending at the first rejected row.
type errorFile struct {
	path string
	file *os.File
	out  *bufio.Writer
	// header is the current source's header, and writtenHeader is the last one in this file.
	header, writtenHeader string
}

func (f *errorFile) appendRow(raw string) error {
	if f.path == "" {
		return nil
	}
	if f.file == nil {
		file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return fmt.Errorf("cannot write ERRFILE: %w", err)
		}
		f.file = file
		f.out = bufio.NewWriter(file)
		if info, err := file.Stat(); err == nil && info.Size() > 0 {
			f.writtenHeader = f.header
		}
	}
	if f.writtenHeader != f.header {
		raw = f.header + "\n" + raw
		f.writtenHeader = f.header
	}
	_, err := f.out.WriteString(raw + "\n")
	return err
}

func (f *errorFile) close() error {
	if f.file == nil {
		return nil
	}
	return errors.Join(f.out.Flush(), f.file.Close())
}
