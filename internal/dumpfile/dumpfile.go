// Package dumpfile defines the comments in a dump that its writer and its loaders
// share: the start and end markers, and the expiration time that follows a TTL.
package dumpfile

import (
	"bytes"
	"errors"
	"io"
)

// The start and end markers of a dump. Text in a row cannot be mistaken for one,
// because its line breaks are encoded.
const (
	StartMarker = "-- ebb dump"
	EndMarker   = "-- end of ebb dump"
)

// errTruncated reports a dump that has no end marker.
var errTruncated = errors.New("the dump is truncated: it lacks its last line, \"" + EndMarker +
	"\", so only part of it was loaded; to run part of a dump intentionally, remove its first line")

// RequireEnd returns a reader of script. If script starts with [StartMarker] and has no
// matching [EndMarker], the reader returns an error instead of [io.EOF].
func RequireEnd(script io.Reader) io.Reader { return &endChecker{script: script} }

// maxLinePrefixLength fits either marker with white space around it.
const maxLinePrefixLength = 2 * len(EndMarker)

type endChecker struct {
	script io.Reader
	// linePrefix is the start of the current line, up to maxLinePrefixLength bytes.
	linePrefix []byte
	// isNotDump is set if the first line was not FirstLine.
	hasReadFirstLine, isNotDump bool
	// isInDump is set between a start marker and an end marker. Dumps may be concatenated.
	isInDump bool
}

func (c *endChecker) Read(p []byte) (int, error) {
	n, err := c.script.Read(p)
	rest := p[:n]
	for len(rest) > 0 && !c.isNotDump {
		text, after, hasLineEnding := bytes.Cut(rest, []byte("\n"))
		keptLength := min(len(text), maxLinePrefixLength-len(c.linePrefix))
		c.linePrefix = append(c.linePrefix, text[:keptLength]...)
		rest = after
		if hasLineEnding {
			c.finishLine()
		}
	}
	if errors.Is(err, io.EOF) && !c.isNotDump {
		c.finishLine()
		if c.isInDump {
			err = errTruncated
		}
	}
	return n, err
}

func (c *endChecker) finishLine() {
	switch string(bytes.TrimSpace(c.linePrefix)) {
	case StartMarker:
		c.isInDump = true
	case EndMarker:
		c.isInDump = false
	}
	c.isNotDump = !c.hasReadFirstLine && !c.isInDump
	c.hasReadFirstLine = true
	c.linePrefix = c.linePrefix[:0]
}
