//go:build ruleguard

// Package lint has the rules for state machines that are about statements, which
// depguard and forbidigo cannot see. .golangci.yml says where they apply.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

func concurrency(m dsl.Matcher) {
	m.Match(`go $_($*_)`).Report(`a state machine starts no goroutine; return the work to its caller`)
	m.Match(`chan $_`, `<-chan $_`, `chan<- $_`, `<-$_`, `$_ <- $_`, `select { $*_ }`).
		Report(`a state machine uses no channel; take an input instead`)
}

func mapOrder(m dsl.Matcher) {
	const problem = `a map's order is random, so a seed would not repeat; sort its keys, or use package ordered`
	m.Match(`for $_ := range $m { $*_ }`, `for $_, $_ := range $m { $*_ }`, `for $_ = range $m { $*_ }`, `for $_, $_ = range $m { $*_ }`).
		Where(m["m"].Type.Underlying().Is(`map[$_]$_`)).Report(problem)
	m.Match(`for $_ := range maps.$_($_) { $*_ }`, `for $_, $_ := range maps.$_($_) { $*_ }`,
		`slices.Collect(maps.$_($_))`, `slices.AppendSeq($_, maps.$_($_))`).Report(problem)
}
