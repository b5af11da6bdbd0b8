package terminal

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestControlCharactersAreSpelledOut(t *testing.T) {
	for _, c := range []struct{ name, in, text, line string }{
		{"plain", "naïve π 日本", "naïve π 日本", "naïve π 日本"},
		{"colour", "\x1b[31mred", `\u001b[31mred`, `\u001b[31mred`},
		{"title", "\x1b]0;x\a", `\u001b]0;x\u0007`, `\u001b]0;x\u0007`},
		{"8-bit", "\u009b2J\x9b", `\u009b2J` + "\ufffd", `\u009b2J` + "\ufffd"},
		{"overwrite", "pay 9\rpay 1", `pay 9\u000dpay 1`, `pay 9\u000dpay 1`},
		{"layout", "a\tb\r\nc\n", "a\tb\nc\n", `a\u0009b\u000d\u000ac\u000a`},
		{"reordering", "\u202egnp.exe", `\u202egnp.exe`, `\u202egnp.exe`},
		{"joiner", "👩\u200d💻", "👩\u200d💻", `👩\u200d💻`},
		{"tag", "a\U000e0041", "a\U000e0041", `a\udb40\udc41`},
	} {
		if got := Text(c.in); got != c.text {
			t.Errorf("%s: Text gave %q, want %q", c.name, got, c.text)
		}
		if got := Line(c.in); got != c.line {
			t.Errorf("%s: Line gave %q, want %q", c.name, got, c.line)
		}
	}
}

func TestPrintLeavesAPipeAlone(t *testing.T) {
	var pipe strings.Builder
	if err := Print(&pipe, "\x1b[1m\r\n"); err != nil || pipe.String() != "\x1b[1m\r\n" {
		t.Fatalf("got %q, %v", pipe.String(), err)
	}
}

func FuzzLineIsInertAndKeepsJSON(f *testing.F) {
	for _, seed := range []string{"", "\x1b[2J", "\\\u202e", "\x7f\U000e0041", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if line := Line(s); !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
			t.Fatalf("Line(%q) = %q", s, line)
		}
		encoded, _ := json.Marshal(s)
		var back string
		if err := json.Unmarshal([]byte(Line(string(encoded))), &back); err != nil || back != string([]rune(s)) {
			t.Fatalf("%q came back as %q, %v", s, back, err)
		}
	})
}
