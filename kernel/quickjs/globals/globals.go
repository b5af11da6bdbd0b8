// Package globals holds the parts of a program's environment that QuickJS
// lacks, such as URL, Buffer and Intl, as modules that a guest loads on first
// use. The locale is en-US and the time zone UTC. Nothing here reads the
// machine, so every node computes the same results.
//
// The modules are written in src and compiled into dist by go generate.
package globals

import (
	_ "embed" // for the compiled modules
	"strings"
)

//go:generate go run ./internal/generate

// Module is a piece of JavaScript and the names that it provides.
type Module struct {
	// Name is what another module passes to require.
	Name string

	// Globals are properties of globalThis.
	Globals []string

	// Methods are paths such as "Number.prototype.toLocaleString".
	Methods []string

	// Source evaluates to a function (require, host) => exports. The exports
	// have a key for each global and method, and host stands for [Call].
	Source string
}

var (
	//go:embed dist/format.js
	formatSource string
	//go:embed dist/digest
	digest string
)

// Modules lists every module. "format" provides no name: it exports
// formatLog(args) and formatTable(data, columns) for the console.
func Modules() []Module {
	return []Module{
		{Name: "format", Source: formatSource},
	}
}

// Digest changes whenever a module or a host function might behave differently.
func Digest() string {
	return strings.TrimSpace(digest)
}
