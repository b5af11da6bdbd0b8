// Package terminal makes untrusted text inert: whatever a program, a tool or a
// run ID holds, printing it cannot move the cursor, recolour or retitle the
// window, reorder a line, or hide characters from the person who reads it.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/term"
)

// Is reports whether a reader or writer is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Text is for prose. It keeps line breaks, tabs, and the joiners that emoji and
// some scripts need, and spells out other control characters as \uXXXX.
func Text(s string) string {
	return escape(strings.ReplaceAll(s, "\r\n", "\n"), func(r rune) bool {
		return r != '\n' && r != '\t' && commands(r)
	})
}

// Line is for a value that someone must read exactly, such as the arguments of a
// call to approve. It also spells out line breaks, tabs and invisible
// characters. Compact JSON stays JSON with the same value.
func Line(s string) string {
	return escape(s, func(r rune) bool { return commands(r) || invisible(r) })
}

// Print writes s, as Text if w is a terminal. A file or a pipe gets it unchanged.
func Print(w io.Writer, s string) error {
	if Is(w) {
		s = Text(s)
	}
	_, err := io.WriteString(w, s)
	return err
}

func commands(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func invisible(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func escape(s string, unsafe func(rune) bool) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var inert strings.Builder
	for _, r := range s { // A stray byte, which could be an 8-bit control, becomes U+FFFD.
		if !unsafe(r) {
			inert.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&inert, `\u%04x`, unit)
		}
	}
	return inert.String()
}
