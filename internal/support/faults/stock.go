//go:build !faults

package faults

// Off reports whether the named safeguard is switched off. In this build, none is.
func Off(string) bool { return false }
