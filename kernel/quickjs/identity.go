package quickjs

import (
	"crypto/sha256"
	"fmt"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel/quickjs/internal/globals"
	"github.com/fabricfleet/fabric/kernel/quickjs/internal/source"
	"github.com/fabricfleet/fabric/section"
)

// bridgeVersion names the behaviour of this package's Go code. Raise it with any
// change that a program could notice: a message, a limit, the booting, or the
// order and size of allocations in the guest, which decide where memory runs out.
const bridgeVersion = 4

// identity digests everything that can change what a program does.
func identity(wasm []byte) string {
	digest := sha256.New()
	fmt.Fprintln(digest, "format", events.Format)
	fmt.Fprintln(digest, "wasm", events.Hash(wasm))
	fmt.Fprintln(digest, "bridge", bridgeVersion)
	fmt.Fprintln(digest, "prelude", events.Hash([]byte(prelude)))
	fmt.Fprintln(digest, "globals", globals.Digest())
	fmt.Fprintln(digest, "esbuild", source.ESBuildVersion)
	fmt.Fprintln(digest, "wrapping", source.Version)
	fmt.Fprintln(digest, "search", section.SearchVersion)
	return fmt.Sprintf("quickjs-%x", digest.Sum(nil)[:8])
}
