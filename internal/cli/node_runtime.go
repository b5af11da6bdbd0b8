package cli

import (
	"errors"

	"github.com/fabricfleet/fabric/kernel"
)

// runtime is nil for the stock engine.
func (f *nodeFlags) runtime(string) (kernel.Runtime, error) {
	if f.wasm == "" {
		return nil, nil
	}
	return nil, errors.ErrUnsupported
}
