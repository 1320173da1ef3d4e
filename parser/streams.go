package parser

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/antlr4-go/antlr/v4"

	"github.com/ebbdb/ebb/parser/internal/cql"
)

// byteStream is the lexer's input, as bytes. ANTLR's own stream copies the text into
// runes and counts offsets in runes, and the lexer bypasses its cached DFA for any
// character outside ASCII. So every such byte is read as nonASCII.
type byteStream struct {
	antlr.CharStream // nil: the lexer calls only the methods below
	text             string
	pos              int
}

const (
	nonASCII  = 0x7F
	microSign = "µ"
)

func (s *byteStream) LA(k int) int {
	i := s.pos + k - 1
	if i >= len(s.text) {
		return antlr.TokenEOF
	}
	c := s.text[i]
	// The micro sign is significant only in the duration unit µs.
	if c < utf8.RuneSelf || isMicroseconds(s.text[i:]) || i > 0 && isMicroseconds(s.text[i-1:]) {
		return int(c)
	}
	return nonASCII
}

func isMicroseconds(text string) bool {
	rest, ok := strings.CutPrefix(text, microSign)
	return ok && rest != "" && rest[0]|0x20 == 's'
}

func (s *byteStream) Consume()       { s.pos++ }
func (s *byteStream) Index() int     { return s.pos }
func (s *byteStream) Seek(index int) { s.pos = index }
func (s *byteStream) Size() int      { return len(s.text) }
func (*byteStream) Mark() int        { return 0 }
func (*byteStream) Release(int)      {}

// tokenStream is the parser's input. Unlike ANTLR's own stream it discards consumed
// tokens, and it enforces MaxNesting before the parser's lookahead can exceed it.
type tokenStream struct {
	antlr.TokenStream // nil: the parser calls only the methods below
	lexer             *cql.CqlLexer
	input             byteStream
	// window holds the buffered tokens. window[0] has the token index windowStart.
	window           []antlr.Token
	windowStart, pos int
	// markCount is the number of predictions in progress, each of which will seek back.
	markCount    int
	bracketDepth int
}

const (
	// windowSize is the minimum number of consumed tokens that are discarded at a time.
	windowSize = 64
	// clauseBrackets allows for the parentheses of VALUES or IN, and of a tuple in them.
	clauseBrackets = 2
)

func (s *tokenStream) reset(text string) {
	clear(s.window)
	*s = tokenStream{lexer: s.lexer, window: s.window[:0], input: byteStream{text: text}}
	s.lexer.SetInputStream(&s.input)
}

func (s *tokenStream) Get(index int) antlr.Token {
	for index-s.windowStart >= len(s.window) {
		s.window = append(s.window, s.lexToken())
	}
	return s.window[index-s.windowStart]
}

// getLastToken returns the last token that has been lexed, which may be a lookahead token.
func (s *tokenStream) getLastToken() antlr.Token { return s.window[len(s.window)-1] }

func (s *tokenStream) lexToken() antlr.Token {
	token := s.lexer.NextToken()
	switch token.GetTokenType() {
	case cql.CqlLexerLPAREN, cql.CqlLexerLBRACKET, cql.CqlLexerLBRACE, cql.CqlLexerEXPR:
		s.bracketDepth++
		if s.bracketDepth > MaxNesting+clauseBrackets {
			panic(newTooDeepError(s.input.text, token))
		}
	case cql.CqlLexerRPAREN, cql.CqlLexerRBRACKET, cql.CqlLexerRBRACE:
		s.bracketDepth--
	case cql.CqlLexerFLOAT_LITERAL:
		// 1..2 is a range of integers, while 1...2 starts at the float "1.".
		dot := token.GetStop()
		rest := s.input.text[dot:]
		if strings.HasPrefix(rest, "..") && !strings.HasPrefix(rest, "...") {
			s.input.Seek(dot)
			token = s.lexer.GetTokenFactory().Create(token.GetSource(), cql.CqlLexerINTEGER, "",
				antlr.TokenDefaultChannel, token.GetStart(), dot-1, 0, 0)
		}
	}
	token.SetTokenIndex(s.windowStart + len(s.window))
	return token
}

func newTooDeepError(text string, token antlr.Token) *Error {
	return newLimitError(text, token.GetStart(), fmt.Sprintf("the statement nests deeper than the limit of %d levels", MaxNesting))
}

func (s *tokenStream) LT(k int) antlr.Token {
	if k > 0 {
		k--
	}
	if s.pos+k < 0 {
		return nil
	}
	return s.Get(s.pos + k)
}

func (s *tokenStream) Consume() {
	s.pos++
	// The previous token stays in the window, for LT(-1).
	discardCount := s.pos - 1 - s.windowStart
	if s.markCount == 0 && discardCount >= max(windowSize, len(s.window)/2) {
		keptCount := copy(s.window, s.window[discardCount:])
		clear(s.window[keptCount:])
		s.window = s.window[:keptCount]
		s.windowStart += discardCount
	}
}

func (s *tokenStream) LA(k int) int   { return s.LT(k).GetTokenType() }
func (s *tokenStream) Index() int     { return s.pos }
func (s *tokenStream) Seek(index int) { s.pos = index }
func (s *tokenStream) Release(int)    { s.markCount-- }

func (s *tokenStream) Mark() int {
	s.markCount++
	return 0
}
