package section

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

// The TypeScript SDK renders the same bytes as this package, so text is
// measured, ordered, trimmed and quoted here as JavaScript does it.

// length counts UTF-16 code units.
func length(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// compareUTF16 orders strings by code unit, which puts characters outside the
// basic plane before U+E000.
func compareUTF16(a, b string) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return utf16Rank(a[i]) - utf16Rank(b[i])
		}
	}
	return len(a) - len(b)
}

// utf16Rank moves the lead bytes of U+E000 to U+FFFF after all others.
func utf16Rank(b byte) int {
	if b == 0xEE || b == 0xEF {
		return int(b) + 0x100
	}
	return int(b)
}

func isSpace(r rune) bool {
	return r >= '\u2000' && r <= '\u200a' || strings.ContainsRune(" \t\n\v\f\r\u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff", r)
}

func trim(s string) string { return strings.TrimFunc(s, isSpace) }

// quote is JSON.stringify for a string. encoding/json escapes more than it does.
func quote(s string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, r := range s {
		switch short := strings.IndexRune("\"\\\b\f\n\r\t", r); {
		case short >= 0:
			out.WriteByte('\\')
			out.WriteByte(`"\bfnrt`[short])
		case r < ' ':
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	out.WriteByte('"')
	return out.String()
}

// identifier replaces each character that an ASCII identifier cannot have in that place.
func identifier(name string) string {
	if name == "" {
		return "_"
	}
	if name[0] >= '0' && name[0] <= '9' {
		name = "_" + name[1:]
	}
	return strings.Map(func(r rune) rune {
		if r == '$' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

// propertyKey spells name as a member of an object type.
func propertyKey(name string) string {
	if identifier(name) == name {
		return name
	}
	return quote(name)
}
