// Package scale holds the benchmarks of docs/performance.md that "fabric bench"
// does not cover. They drive a real node process, with its default settings.
package scale
