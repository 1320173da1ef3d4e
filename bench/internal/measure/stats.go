package measure

import (
	"slices"
)

// Quantile returns the q-quantile of samples, which must not be empty. It sorts samples in place.
func Quantile[T ~int64 | ~float64](samples []T, q float64) T {
	slices.Sort(samples)
	return samples[min(int(q*float64(len(samples))), len(samples)-1)]
}

// Median returns the median of samples, which must not be empty. It sorts samples in place.
func Median[T ~int64 | ~float64](samples []T) T {
	return (Quantile(samples, 0.5) + samples[(len(samples)-1)/2]) / 2
}
