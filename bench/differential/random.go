package main

// withProbability returns true in the given percentage of calls.
func (g *generator) withProbability(percent int) bool { return g.IntN(100) < percent }

// injectError is withProbability for a choice that is likely to make the statement
// invalid. It returns false unless allowInvalid is set.
func (g *generator) injectError(percent int) bool {
	return g.allowInvalid && g.withProbability(percent)
}

func chooseOne[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// chooseSubset returns a non-empty subset of choices, in random order.
func chooseSubset[T any](g *generator, choices []T) []T {
	return mapSlice(g.Perm(len(choices))[:1+g.IntN(len(choices))], func(i int) T { return choices[i] })
}
