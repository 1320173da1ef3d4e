package lexer

import (
	"strconv"
)

// List is the tokens of a command that have not been consumed yet. Each Take method
// consumes the next token only if it is of the requested kind.
type List []Token

// Matches reports whether the remaining tokens are exactly the given keywords.
func (l List) Matches(keywords ...string) bool {
	if len(l) != len(keywords) {
		return false
	}
	for i, keyword := range keywords {
		if !l[i].Is(keyword) {
			return false
		}
	}
	return true
}

func (l *List) takeIf(matches func(Token) bool) (w Token, ok bool) {
	if len(*l) == 0 || (*l)[0].IsUnclosed || !matches((*l)[0]) {
		return Token{}, false
	}
	w = (*l)[0]
	*l = (*l)[1:]
	return w, true
}

// Take consumes a keyword or symbol.
func (l *List) Take(keyword string) bool {
	_, ok := l.takeIf(func(w Token) bool { return w.Is(keyword) })
	return ok
}

// TakeNumber consumes a non-negative integer.
func (l *List) TakeNumber() (n int64, ok bool) {
	_, ok = l.takeIf(func(w Token) bool {
		var err error
		n, err = strconv.ParseInt(w.Text, 10, 64)
		return err == nil
	})
	return n, ok
}

// TakeString consumes a string literal, and returns its value.
func (l *List) TakeString() (string, bool) {
	w, ok := l.takeIf(func(w Token) bool { return w.Kind == String })
	return w.Value(), ok
}

// TakeName consumes a bare or quoted name.
func (l *List) TakeName() (Token, bool) { return l.takeIf(Token.IsName) }

// TakeQualifiedName consumes a name that may have a keyspace, and returns it as CQL.
func (l *List) TakeQualifiedName() (string, bool) {
	first, ok := l.TakeName()
	if !ok || !l.Take(".") {
		return first.Text, ok
	}
	second, ok := l.TakeName()
	return first.Text + "." + second.Text, ok
}
