package parser

import (
	"fmt"

	"github.com/antlr4-go/antlr/v4"

	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/parser/internal/cql"
)

// builder converts ANTLR's parse tree to the AST. It is also a parse listener, which
// enforces the limits and builds each item of a list as soon as it is parsed, so that
// the much larger parse tree never holds more than one item.
//
// Each buildX method converts the context of grammar rule x.
type builder struct {
	text string
	// bindMarkerOffsets holds the byte offset of each bind marker, in ascending order.
	bindMarkerOffsets []int
	// unsupportedFeature, if set, is a feature that the statement needs and ebb does not support.
	unsupportedFeature string

	// openLists holds the lists that are being parsed, the innermost last.
	openLists []openList
	// finishedLists holds the items of each parsed list until its parent is built.
	finishedLists map[antlr.ParserRuleContext][]ast.Expr
	// batchStatements holds the statements of a batch.
	batchStatements []ast.Statement

	// treeTokenCount is the number of tokens in the parse tree, for maxTreeTokens.
	treeTokenCount int
	// nestingDepth counts the enclosing values and types, for MaxNesting.
	nestingDepth int
	// chains has an entry for each expression that is being parsed, the innermost last.
	chains []operatorChain
}

type openList struct {
	items []ast.Expr
	// initialTokenCount is builder.treeTokenCount at the start of the list.
	initialTokenCount int
}

// operatorChain measures an expression that is being parsed, for maxChainLength.
type operatorChain struct {
	// length counts the expression's own operators and selections.
	length int
	// maxNestedLength is the largest total length of any expression inside it.
	maxNestedLength int
}

func (*builder) VisitErrorNode(antlr.ErrorNode) {}

func (b *builder) VisitTerminal(node antlr.TerminalNode) {
	b.treeTokenCount++
	if b.treeTokenCount > maxTreeTokens {
		b.failLimit(node.GetSymbol(), "the statement has more than the limit of %d tokens outside its lists of values", maxTreeTokens)
	}
}

func (b *builder) EnterEveryRule(ctx antlr.ParserRuleContext) {
	switch ctx.GetRuleIndex() {
	case cql.CqlParserRULE_atom, cql.CqlParserRULE_selectorAtom, cql.CqlParserRULE_dataType:
		b.nestingDepth++
		// The innermost value does not count as a level.
		if b.nestingDepth > MaxNesting+1 {
			panic(newTooDeepError(b.text, ctx.GetStart()))
		}
	case cql.CqlParserRULE_term, cql.CqlParserRULE_selector:
		b.chains = append(b.chains, operatorChain{})
	case cql.CqlParserRULE_terms, cql.CqlParserRULE_entries, cql.CqlParserRULE_writes:
		b.openLists = append(b.openLists, openList{initialTokenCount: b.treeTokenCount})
	case cql.CqlParserRULE_bindMarker:
		b.bindMarkerOffsets = append(b.bindMarkerOffsets, ctx.GetStart().GetStart())
		if len(b.bindMarkerOffsets) > MaxBindMarkers {
			b.failLimit(ctx.GetStart(), "the statement has more than the limit of %d bind markers", MaxBindMarkers)
		}
	}
}

func (b *builder) ExitEveryRule(ctx antlr.ParserRuleContext) {
	switch ctx.GetRuleIndex() {
	case cql.CqlParserRULE_atom, cql.CqlParserRULE_selectorAtom, cql.CqlParserRULE_dataType:
		b.nestingDepth--
	case cql.CqlParserRULE_operator, cql.CqlParserRULE_selection:
		b.extendChain(ctx, 1)
	case cql.CqlParserRULE_selectorOperand:
		b.extendChain(ctx, len(ctx.(*cql.SelectorOperandContext).GetSigns()))
	case cql.CqlParserRULE_selector:
		b.endChain(ctx)
	case cql.CqlParserRULE_term:
		b.endChain(ctx)
		switch list := ctx.GetParent().(type) {
		case *cql.TermsContext, *cql.EntriesContext:
			item := b.buildTerm(ctx.(cql.ITermContext))
			innermost := &b.openLists[len(b.openLists)-1]
			innermost.items = append(innermost.items, item)
			b.pruneList(list.(antlr.ParserRuleContext))
		}
	case cql.CqlParserRULE_terms, cql.CqlParserRULE_entries:
		if b.finishedLists == nil {
			b.finishedLists = map[antlr.ParserRuleContext][]ast.Expr{}
		}
		last := len(b.openLists) - 1
		b.finishedLists[ctx] = b.openLists[last].items
		b.openLists = b.openLists[:last]
	case cql.CqlParserRULE_write:
		if batch, ok := ctx.GetParent().(*cql.WritesContext); ok {
			b.batchStatements = append(b.batchStatements, b.buildWrite(ctx.(cql.IWriteContext)))
			b.pruneList(batch)
		}
	}
}

// pruneList removes the children of list, the innermost open list, from the parse tree.
// They have already been built.
func (b *builder) pruneList(list antlr.ParserRuleContext) {
	for list.GetChildCount() > 0 {
		list.RemoveLastChild()
	}
	b.treeTokenCount = b.openLists[len(b.openLists)-1].initialTokenCount
}

// takeList removes and returns the items of a terms or entries rule. ctx may be nil.
func (b *builder) takeList(ctx antlr.ParserRuleContext) []ast.Expr {
	items := b.finishedLists[ctx]
	delete(b.finishedLists, ctx)
	return items
}

// extendChain adds count operators or selections to the innermost expression.
func (b *builder) extendChain(ctx antlr.ParserRuleContext, count int) {
	chain := &b.chains[len(b.chains)-1]
	chain.length += count
	if chain.length+chain.maxNestedLength > maxChainLength {
		b.failLimit(ctx.GetStart(), "the expression chains more than the limit of %d operators and selections", maxChainLength)
	}
}

// endChain pops the innermost expression, and records its length in the enclosing one.
func (b *builder) endChain(ctx antlr.ParserRuleContext) {
	b.extendChain(ctx, 0)
	last := len(b.chains) - 1
	if last > 0 {
		ended, parent := b.chains[last], &b.chains[last-1]
		parent.maxNestedLength = max(parent.maxNestedLength, ended.length+ended.maxNestedLength)
	}
	b.chains = b.chains[:last]
}

// failLimit aborts the parse because token exceeds limit, which is the one argument of format.
func (b *builder) failLimit(token antlr.Token, format string, limit int) {
	panic(newLimitError(b.text, token.GetStart(), fmt.Sprintf(format, limit)))
}

// failSyntax aborts the parse at a token that the grammar allows and CQL does not.
func (b *builder) failSyntax(token antlr.Token, format string, args ...any) {
	panic(newError(b.text, token.GetStart(), fmt.Sprintf(format, args...)))
}

// buildAll applies build to each of contexts. It returns nil if there are none.
func buildAll[C, T any](contexts []C, build func(C) T) []T {
	if len(contexts) == 0 {
		return nil
	}
	items := make([]T, len(contexts))
	for i, ctx := range contexts {
		items[i] = build(ctx)
	}
	return items
}

func (b *builder) getTokenText(token antlr.Token) string {
	return b.text[token.GetStart() : token.GetStop()+1]
}

// getTokenType returns the type of token, which may be nil.
func getTokenType(token antlr.Token) int {
	if token == nil {
		return antlr.TokenInvalidType
	}
	return token.GetTokenType()
}
