package parser

import "github.com/antlr4-go/antlr/v4"

// mismatchError describes the first token that the grammar does not allow.
type mismatchError struct {
	// previous is the token before found, or nil.
	previous, found antlr.Token
	// expected holds the token types that the grammar allows instead, if they are known.
	expected []int
	// rule is the index of the grammar rule that expected them.
	rule int
}

func (*mismatchError) Error() string { return "unexpected token" }

// bailErrorStrategy aborts the parse at the first error, by panicking with a
// [*mismatchError]. ANTLR's own BailErrorStrategy also prints the error.
type bailErrorStrategy struct {
	*antlr.DefaultErrorStrategy
	// decision is the parser's first decision at its current token. By the time the parser
	// fails it has skipped optional clauses, whose tokens the error should list as expected.
	decision decisionPoint
}

// decisionPoint is the parser's ATN state and rule context before it chooses an alternative.
type decisionPoint struct {
	tokenIndex, state int
	rule              antlr.ParserRuleContext
}

func (s *bailErrorStrategy) Sync(p antlr.Parser) {
	tokenIndex := p.GetTokenStream().Index()
	if tokenIndex != s.decision.tokenIndex {
		s.decision = decisionPoint{tokenIndex: tokenIndex, state: p.GetState(), rule: p.GetParserRuleContext()}
	}
}

func (s *bailErrorStrategy) RecoverInline(p antlr.Parser) antlr.Token {
	panic(s.newMismatch(p, p.GetCurrentToken()))
}

func (s *bailErrorStrategy) ReportError(p antlr.Parser, e antlr.RecognitionException) {
	if _, ok := e.(*antlr.NoViableAltException); ok {
		// The exception does not expose its token, which is the last one that prediction read.
		panic(s.newMismatch(p, p.GetTokenStream().(*tokenStream).getLastToken()))
	}
	panic(s.newMismatch(p, p.GetCurrentToken()))
}

func (s *bailErrorStrategy) newMismatch(p antlr.Parser, found antlr.Token) *mismatchError {
	m := &mismatchError{found: found}
	tokens := p.GetTokenStream()
	index := found.GetTokenIndex()
	if index > 0 {
		m.previous = tokens.Get(index - 1)
	}
	if index != tokens.Index() {
		return m // found is a lookahead token, so the parser's state does not apply to it
	}
	if s.decision.tokenIndex == index {
		p.SetState(s.decision.state)
		p.SetParserRuleContext(s.decision.rule)
	}
	m.rule = p.GetParserRuleContext().GetRuleIndex()
	for _, interval := range p.GetExpectedTokens().GetIntervals() {
		for kind := interval.Start; kind < interval.Stop; kind++ {
			m.expected = append(m.expected, kind)
		}
	}
	return m
}
