// Package globals holds the parts of a program's environment that QuickJS
// lacks, such as URL, Buffer and Intl, as modules that a guest loads on first
// use. The locale is en-US and the default time zone UTC. Nothing here reads the
// machine, so every node computes the same results.
//
// The modules are written in src and compiled into dist by go generate. The
// parsing of URLs and dates, time zones, digests, and collation beyond ASCII run
// in Go. Any change to the code, the data or the libraries makes a new engine.
// In this folder:
//
//	go generate . && go generate -skip fetchwasm ../..  # compiles src and renews the engine's identity
//	tsc -p .                     # checks the types
//	node tools/expect.mjs        # records what Node does for each line of testdata/cases.txt
//	node tools/cldr.mjs          # reads the locale data out of Node's ICU
//	node tools/collation.mjs     # reads the collation weights out of Node's ICU
//	node tools/zones.mjs FOLDER  # packs a zoneinfo folder, with ICU's names for its zones
//	go test -tags external .     # also compares 75,000 seeded random calls with the installed Node
//
// Except for the spellings of dates, that comparison needs the reference
// release, Node 20 with CLDR 48.
package globals

import (
	_ "embed" // for the compiled modules
	"strings"

	"golang.org/x/net/idna"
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
	//go:embed dist/abort.js
	abortSource string
	//go:embed dist/array.js
	arraySource string
	//go:embed dist/buffer.js
	bufferSource string
	//go:embed dist/clone.js
	cloneSource string
	//go:embed dist/collate.js
	collateSource string
	//go:embed dist/date.js
	dateSource string
	//go:embed dist/encoding.js
	encodingSource string
	//go:embed dist/format.js
	formatSource string
	//go:embed dist/intl.js
	intlSource string
	//go:embed dist/number.js
	numberSource string
	//go:embed dist/subtle.js
	subtleSource string
	//go:embed dist/url.js
	urlSource string
	//go:embed dist/digest
	digest string
)

// Modules lists every module. The first two provide no name: the prelude uses
// them for the console and for crypto.subtle.
func Modules() []Module {
	return []Module{
		{Name: "format", Source: formatSource},
		{Name: "subtle", Source: subtleSource},
		{Name: "url", Source: urlSource, Globals: []string{"URL", "URLSearchParams"}},
		{Name: "encoding", Source: encodingSource, Globals: []string{"TextEncoder", "TextDecoder"}},
		{Name: "buffer", Source: bufferSource, Globals: []string{"Buffer"}},
		{Name: "clone", Source: cloneSource, Globals: []string{"structuredClone"}},
		{Name: "abort", Source: abortSource, Globals: []string{"AbortController", "AbortSignal"}},
		{Name: "intl", Source: intlSource, Globals: []string{"Intl"}},
		{Name: "number", Source: numberSource, Methods: []string{
			"Number.prototype.toLocaleString", "BigInt.prototype.toLocaleString",
		}},
		{Name: "date", Source: dateSource, Methods: []string{
			"Date.prototype.toLocaleString", "Date.prototype.toLocaleDateString", "Date.prototype.toLocaleTimeString",
		}},
		{Name: "array", Source: arraySource, Methods: []string{
			"Array.prototype.toLocaleString", "Int8Array.prototype.__proto__.toLocaleString",
		}},
		{Name: "collate", Source: collateSource, Methods: []string{
			"String.prototype.localeCompare", "String.prototype.toLocaleUpperCase", "String.prototype.toLocaleLowerCase",
		}},
	}
}

// Digest changes whenever a module or a host function might behave differently.
func Digest() string {
	// The tables for international host names follow the Go release.
	return strings.TrimSpace(digest) + "-" + idna.UnicodeVersion
}
