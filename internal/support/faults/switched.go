//go:build faults

package faults

import (
	"os"
	"slices"
	"strings"
)

var off = strings.Split(os.Getenv("FABRIC_FAULTS"), ",")

// Off reports whether the comma-separated list in FABRIC_FAULTS names the safeguard.
func Off(name string) bool { return slices.Contains(off, name) }
