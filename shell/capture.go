package shell

import (
	"bufio"
	"context"
	"errors"
	"os"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// runCapture runs CAPTURE, which appends results to a file instead of standard output.
func (sh *Shell) runCapture(_ context.Context, args arguments) error {
	switch {
	case args.Matches("OFF"):
		return sh.stopCapture()
	case args.Matches() && sh.capture == nil:
		sh.printInfo("Results are not being captured.")
		return nil
	case args.Matches():
		sh.printInfo("Results are being captured in '%s'.", sh.capture.file.Name())
		return nil
	}
	path, err := args.parsePath()
	if err != nil {
		return err
	}
	if sh.capture != nil {
		return cqlerr.Invalidf("results are already captured in '%s'; run CAPTURE OFF first", sh.capture.file.Name())
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return cqlerr.Invalidf("cannot open the capture file: %w", err)
	}
	sh.capture = &output{Writer: bufio.NewWriter(file), terminal: IsTerminal(file), file: file}
	sh.printInfo("Results now go to '%s', until CAPTURE OFF.", path)
	return nil
}

func (sh *Shell) stopCapture() error {
	capture := sh.capture
	if capture == nil {
		return nil
	}
	sh.capture = nil
	return errors.Join(capture.Flush(), capture.file.Close())
}

// flushCapture flushes the capture file, and stops the capture if that fails.
func (sh *Shell) flushCapture() error {
	if sh.capture == nil || sh.capture.Flush() == nil {
		return nil
	}
	return cqlerr.New(cqlerr.IO, "CAPTURE has stopped: %w", sh.stopCapture())
}
