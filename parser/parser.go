// Package parser turns CQL text into the trees of package ast.
//
// A [Splitter] splits a stream into statements, and [Parse] parses one. A [Fingerprint]
// extracts the literals of a statement without parsing it, so that statements that
// differ only in their literals share one parse.
//
// The syntax is in the grammar directory, and the code that ANTLR generates from it
// is in internal/cql. No ANTLR type or message leaves this package: streams.go supplies
// the generated parser's input, builder.go enforces the limits, the build_ files convert
// the parse tree to the AST, errorstrategy.go stops parsing at the first error, and
// diagnose.go and suggestions.go write the message for it.
package parser

import (
	"errors"
	"sync"
	"unicode/utf8"

	"github.com/antlr4-go/antlr/v4"

	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/parser/internal/cql"
)

// The limits of a statement.
const (
	// MaxStatementSize is in bytes.
	MaxStatementSize = 16 << 20
	// MaxNesting bounds the levels of brackets, calls, type hints and type arguments.
	MaxNesting = 100
	// MaxBindMarkers bounds the bind markers, which the native protocol counts in 16 bits.
	MaxBindMarkers = 65535

	// maxChainLength bounds the operators and selections between an expression and any
	// one of its operands, and so the depth of the AST.
	maxChainLength = 1000
	// maxTreeTokens bounds the tokens in ANTLR's parse tree, which takes hundreds of bytes
	// for each. List items and the statements of a batch do not count once they are built,
	// because they are then pruned from that tree.
	maxTreeTokens = 1_000_000
)

// Parsed is a parsed statement.
type Parsed struct {
	Statement ast.Statement
	// Markers is the number of bind markers.
	Markers int
}

// Parse parses one statement, which may end with semicolons. Its error is an [*Error].
// The strings in the AST may be substrings of text.
func Parse(text string) (Parsed, error) {
	if len(text) > MaxStatementSize {
		return Parsed{}, newTooLongError(text)
	}
	if !utf8.ValidString(text) {
		return Parsed{}, newInvalidUTF8Error(text)
	}
	parsed, err := parseOnce(text)
	if mismatch, ok := errors.AsType[*mismatchError](err); ok {
		return Parsed{}, diagnoseMismatch(text, mismatch)
	}
	return parsed, err
}

// pooledParser is a generated lexer and parser, which are expensive to construct.
type pooledParser struct {
	parser        *cql.CqlParser
	tokens        tokenStream
	errorStrategy bailErrorStrategy
	builder       builder
}

var parserPool = sync.Pool{New: func() any {
	p := &pooledParser{
		parser:        cql.NewCqlParser(nil),
		errorStrategy: bailErrorStrategy{DefaultErrorStrategy: antlr.NewDefaultErrorStrategy()},
	}
	p.tokens.lexer = cql.NewCqlLexer(nil)
	p.parser.GetInterpreter().SetPredictionMode(antlr.PredictionModeSLL)
	p.parser.SetErrorHandler(&p.errorStrategy)
	p.parser.AddParseListener(&p.builder)
	return p
}}

// parseOnce parses text without diagnosing a syntax error. Its error is a [*mismatchError]
// or an [*Error]. Only a panic can stop ANTLR, so the token stream, the error strategy
// and the builder report these errors by panicking.
func parseOnce(text string) (_ Parsed, err error) {
	p := parserPool.Get().(*pooledParser)
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case *mismatchError:
			err = recovered
		case *Error:
			err = recovered
		default:
			panic(recovered)
		}
		p.reset("")
		parserPool.Put(p)
	}()
	p.reset(text)
	statement := p.builder.buildStatement(p.parser.SingleStatement().Statement())
	if p.builder.unsupportedFeature != "" {
		statement = &ast.Unsupported{Feature: p.builder.unsupportedFeature}
	}
	return Parsed{Statement: statement, Markers: len(p.builder.bindMarkerOffsets)}, nil
}

func (p *pooledParser) reset(text string) {
	p.tokens.reset(text)
	p.builder = builder{text: text}
	p.errorStrategy.decision = decisionPoint{tokenIndex: -1}
	p.parser.SetError(nil)
	p.parser.SetParserRuleContext(nil)
	p.parser.SetState(-1)
	if p.parser.GetTokenStream() == nil {
		p.parser.SetTokenStream(&p.tokens)
	}
}
