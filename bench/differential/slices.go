package main

func mapSlice[T, U any](items []T, f func(T) U) (out []U) {
	for _, item := range items {
		out = append(out, f(item))
	}
	return out
}

// generateSlice returns the results of n calls of f.
func generateSlice[T any](n int, f func() T) []T {
	return mapSlice(make([]struct{}, n), func(struct{}) T { return f() })
}
