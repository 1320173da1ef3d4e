package parser

import (
	"bytes"
	"strings"

	"github.com/ebbdb/ebb/internal/cqltext"
)

// This file is the state machine that decides where a [Splitter]'s statement ends.

const (
	byteOrderMark = "\uFEFF"
	// maxKeywordLength is the length of BEGIN, APPLY and BATCH.
	maxKeywordLength = 5
)

// scanState is the splitter's state for the current statement.
type scanState struct {
	// lexState is the kind of string, quoted name or comment that pos is inside, if any.
	lexState cqltext.SpanKind
	// inHashComment is set in a line comment that starts with #. The grammar has no
	// such comment, so the splitter overwrites it with spaces.
	inHashComment bool
	phase         phase
	// tooLong is set while the rest of a statement over MaxStatementSize is skipped.
	tooLong bool
	// pastFirstLine is set once LineCommand has been called for the statement.
	pastFirstLine bool
	// batchWordCount counts the words of a statement that starts with BEGIN.
	batchWordCount int
	// applyBatchWordCount is 1 if the last word was APPLY, 2 if the last two were APPLY BATCH, and otherwise 0.
	applyBatchWordCount int
	// isBatch is set once BEGIN has been followed by BATCH.
	isBatch bool
	// startLine and startColumn locate the first token, or a block comment before it.
	startLine, startColumn int
}

type phase uint8

const (
	betweenStatements phase = iota
	inStatement
	inBatch
)

// scan advances pos to the byte that ends a statement and reports true. If the buffer
// holds no such byte, it advances as far as it can without more input.
func (s *Splitter) scan(atEOF bool) (ended bool) {
	if !s.checkedByteOrderMark {
		if !atEOF && len(s.buf)-s.pos < len(byteOrderMark) && strings.HasPrefix(byteOrderMark, string(s.buf[s.pos:])) {
			return false
		}
		s.checkedByteOrderMark = true
		if s.line == 1 && bytes.HasPrefix(s.buf[s.pos:], []byte(byteOrderMark)) {
			s.pos += len(byteOrderMark)
			s.countedOffset = s.pos
		}
	}
	for s.pos < len(s.buf) {
		if s.lexState != cqltext.NoSpan {
			if !s.skipSpan(atEOF) {
				return false
			}
			continue
		}
		if s.phase == inStatement {
			s.pos = skipToBoundary(s.buf, s.pos)
			if s.pos == len(s.buf) {
				return false
			}
		}
		c := s.buf[s.pos]
		span, openerLength := cqltext.MatchOpener(s.buf[s.pos:])
		switch {
		case cqltext.IsOpenerPrefix(c) && s.pos+1 == len(s.buf) && !atEOF:
			return false
		case c == '#' && (s.phase == betweenStatements || s.isAtLineStart()):
			s.lexState = cqltext.LineComment
			s.inHashComment = true
			continue
		case s.phase == betweenStatements && !span.IsComment() && c != ';' && !hasClass(c, classSpace):
			if !s.beginStatement(atEOF) {
				return false
			}
			continue
		case s.phase == betweenStatements && span == cqltext.BlockComment:
			s.recordStartPosition()
		case c == ';' && (s.phase == inStatement || s.phase == inBatch && s.canEndBatch()):
			return true
		case c == '\n' && s.phase == inStatement && s.checkLineCommand():
			return true
		case s.phase == inBatch && hasClass(c, classWord):
			if !s.scanBatchWord(atEOF) {
				return false
			}
			continue
		}
		s.lexState = span
		s.pos += max(openerLength, 1)
	}
	return false
}

// isAtLineStart reports whether only spaces and tabs precede pos in its line.
func (s *Splitter) isAtLineStart() bool {
	before := bytes.TrimRight(s.buf[:s.pos], " \t")
	return len(before) > 0 && hasClass(before[len(before)-1], classSpace)
}

// skipToBoundary returns the index of the first byte at or after i that could end a
// statement or open a span. As a fast path it also skips complete strings and single
// minus signs, which are common.
func skipToBoundary(text []byte, i int) int {
	for {
		for ; i+4 <= len(text); i += 4 {
			b := text[i : i+4 : i+4]
			if (byteClasses[b[0]]|byteClasses[b[1]]|byteClasses[b[2]]|byteClasses[b[3]])&classBoundary != 0 {
				break
			}
		}
		for i < len(text) && !hasClass(text[i], classBoundary) {
			i++
		}
		switch {
		case i+1 >= len(text):
			return i
		case text[i] == '-' && text[i+1] != '-':
			i++
		case text[i] == '\'':
			n := bytes.IndexByte(text[i+1:], '\'')
			if n < 0 {
				return i
			}
			i += n + 2
		default:
			return i
		}
	}
}

// skipSpan moves pos past the end of the current string, quoted name or comment, and
// reports whether the buffer holds that end. An escaped quote needs no special case:
// it closes one span and opens the next.
func (s *Splitter) skipSpan(atEOF bool) bool {
	rest := s.buf[s.pos:]
	end := cqltext.FindEnd(rest, s.lexState)
	if end >= 0 {
		rest = rest[:end]
	}
	if s.inHashComment {
		for i := range rest {
			rest[i] = ' '
		}
	}
	s.pos += len(rest)
	if end >= 0 {
		s.lexState = cqltext.NoSpan
		s.inHashComment = false
		return true
	}
	if len(s.lexState.Closer()) == 2 && !atEOF {
		s.pos-- // the last byte may be the first half of the closing delimiter
	}
	return false
}

func (s *Splitter) recordStartPosition() {
	s.advancePosition(s.pos)
	s.startLine, s.startColumn = s.line, s.column
}

// peekWord returns the word at pos, truncated once it is too long to be a keyword.
// It reports false if more input could change the result.
func (s *Splitter) peekWord(atEOF bool) (word []byte, ok bool) {
	end := skipClass(s.buf[:min(len(s.buf), s.pos+maxKeywordLength+1)], s.pos, classWord)
	return s.buf[s.pos:end], atEOF || end < len(s.buf)
}

// beginStatement starts a statement at pos. It reports false if that needs more input.
func (s *Splitter) beginStatement(atEOF bool) bool {
	word, ok := s.peekWord(atEOF)
	if ok {
		s.recordStartPosition()
		s.start = s.pos
		s.phase = inStatement
		if isKeyword(word, "begin") {
			s.phase = inBatch
		}
	}
	return ok
}

// scanBatchWord advances past a word of a batch. It reports false if the word may continue
// in the next read, and then leaves enough of a long word unscanned that its remainder
// cannot match a keyword.
func (s *Splitter) scanBatchWord(atEOF bool) bool {
	end := skipClass(s.buf, s.pos, classWord)
	if end == len(s.buf) && !atEOF {
		s.pos = max(s.pos, end-maxKeywordLength-1)
		return false
	}
	word := s.buf[s.pos:end]
	s.pos = end
	s.batchWordCount++
	switch {
	case isKeyword(word, "apply"):
		s.applyBatchWordCount = 1
	case isKeyword(word, "batch") && s.applyBatchWordCount == 1:
		s.applyBatchWordCount = 2
	case isKeyword(word, "batch"):
		s.isBatch = true
		s.applyBatchWordCount = 0
	default:
		s.applyBatchWordCount = 0
	}
	return true
}

// canEndBatch reports whether a semicolon at pos ends a statement that starts with BEGIN.
// SQL's BEGIN and BEGIN TRANSACTION end at their semicolon, so that only they fail. Anything
// longer extends to APPLY BATCH, so that no statement of a misspelled batch runs by itself.
func (s *Splitter) canEndBatch() bool {
	return s.applyBatchWordCount == 2 || s.batchWordCount <= 2 && !s.isBatch
}

// checkLineCommand reports whether the line break at pos ends the statement, which only its first can.
func (s *Splitter) checkLineCommand() bool {
	if s.LineCommand == nil || s.pastFirstLine || s.tooLong {
		return false
	}
	s.pastFirstLine = true
	return s.LineCommand(string(s.buf[s.start:skipClass(s.buf, s.start, classWord)]))
}
