package cli

import (
	"fmt"
	"os"

	"github.com/fabricfleet/fabric/kernel/quickjs"
)

// loadWasm builds the engine that --wasm names.
func loadWasm(file, cache string) (*quickjs.Runtime, error) {
	wasm, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("--wasm: %w", err)
	}
	if len(wasm) == 0 { // It would mean the stock engine.
		return nil, fmt.Errorf("--wasm: %s is empty", file)
	}
	runtime, err := quickjs.New(quickjs.Config{Wasm: wasm, CacheDir: cache})
	if err != nil {
		return nil, fmt.Errorf("--wasm %s: %w", file, err)
	}
	return runtime, nil
}
