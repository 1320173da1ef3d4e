// Package spelling finds the name nearest to a misspelled one, for errors that ask "did you mean".
package spelling

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Options configures [FindNearest].
type Options struct {
	// MaxDistance is the largest [Distance] at which a candidate matches.
	MaxDistance int
	// PreferPrefix breaks a tie in favor of the last candidate that is a prefix of the
	// word. Otherwise the first candidate wins.
	PreferPrefix bool
	// Accept, if not nil, can reject a candidate. It is called only for one that would
	// replace the best so far, so it may be expensive.
	Accept func(candidate string) bool
}

// FindNearest returns the candidate with the smallest [Distance] to word, or "" if none matches.
func FindNearest(word string, candidates iter.Seq[string], options Options) string {
	nearest := ""
	nearestDistance := options.MaxDistance + 1
	wordLength := utf8.RuneCountInString(word)
	for candidate := range candidates {
		// The difference in length is a lower bound on the distance, which takes quadratic time.
		lengthDifference := utf8.RuneCountInString(candidate) - wordLength
		if max(lengthDifference, -lengthDifference) > options.MaxDistance {
			continue
		}
		distance := Distance(word, candidate)
		winsTie := options.PreferPrefix && nearest != "" && strings.HasPrefix(word, candidate)
		isBetter := distance < nearestDistance || distance == nearestDistance && winsTie
		if isBetter && (options.Accept == nil || options.Accept(candidate)) {
			nearest, nearestDistance = candidate, distance
		}
	}
	return nearest
}

// Distance returns the case-insensitive Levenshtein distance between a and b,
// except that a transposition of two letters counts as one edit.
func Distance(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(sortRunes(a), sortRunes(b)) {
		return 1
	}
	return distance
}

func sortRunes(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }
