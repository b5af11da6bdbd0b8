package mcp

import (
	"fmt"
	"slices"
)

// checkSpelling refuses an object whose key is a slip for "fabric", since its
// restrictions would be ignored like any other client's settings.
func checkSpelling(settings []member) error {
	for _, m := range settings {
		if isObject(m.value) && !looksLikeEntry(m) && !isComment(m.name) && oneSlipApart([]rune(foldKey(m.name)), []rune("fabric")) {
			return fmt.Errorf(`%q has no effect; write "fabric", in a server's entry`, m.name)
		}
	}
	return nil
}

// oneSlipApart reports whether one letter is added, missing or changed, or two neighbours are swapped.
func oneSlipApart(a, b []rune) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && slices.Equal(b, []rune{a[1], a[0]})
}
