package source

import (
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"sort"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Place is a position in what the model wrote. Both count from 1, and Column counts characters.
type Place struct{ Line, Column int }

// mapping ties a column of the script to the wrapped program. All count from 0, in UTF-16 units.
type mapping struct{ column, sourceLine, sourceColumn int }

// Locate maps a line and a byte column of Text, which count from 1 as QuickJS
// gives them. A place in the wrapper is the zero Place.
func (s *Script) Locate(line, column int) Place {
	if s.textLines == nil {
		s.textLines, s.mappings = splitLines(s.Text), parseSourceMap(s.sourceMap)
	}
	if line < 2 || line > len(s.textLines) {
		return Place{}
	}
	text := s.textLines[line-1]
	before := unmarkedStart(text, min(max(column-1, 0), len(text)))
	if s.sourceMap == "" {
		if line == len(s.textLines) {
			return Place{}
		}
		return Place{line - 1, utf8.RuneCountInString(before) + 1}
	}
	if line > len(s.mappings) || len(s.mappings[line-1]) == 0 {
		return Place{}
	}
	mappings, units := s.mappings[line-1], len(utf16.Encode([]rune(before)))
	next := sort.Search(len(mappings), func(i int) bool { return mappings[i].column > units })
	found := mappings[max(next-1, 0)]
	if found.sourceLine < 1 || found.sourceLine > len(s.lines()) {
		return Place{}
	}
	place := Place{found.sourceLine, 1}
	for _, r := range s.lines()[place.Line-1] {
		if found.sourceColumn -= utf16.RuneLen(r); found.sourceColumn < 0 {
			break
		}
		place.Column++
	}
	return place
}

// quotedChars is the most that is shown of a source line.
const quotedChars = 160

// Quote names a place and shows its source line, or the part of a long one around it.
func (s *Script) Quote(place Place) string {
	line := []rune(strings.TrimRightFunc(s.lines()[place.Line-1], unicode.IsSpace))
	from := max(min(place.Column-quotedChars/2, len(line)-quotedChars), 0)
	to := min(from+quotedChars, len(line))
	shown := strings.TrimSpace(string(line[from:to]))
	if from > 0 {
		shown = "…" + shown
	}
	if to < len(line) {
		shown += "…"
	}
	return fmt.Sprintf("line %d, column %d: %s", place.Line, place.Column, shown)
}

// errorAt makes the error for a byte offset in the original.
func (s *Script) errorAt(problem string, at int) *SyntaxError {
	at = min(at, len(strings.TrimRight(unwrap(s.original), " \t\r\n")))
	before := splitLines(s.original[:at])
	place := Place{len(before), utf8.RuneCountInString(before[len(before)-1]) + 1}
	return &SyntaxError{problem + "\n  at " + s.Quote(place)}
}

func (s *Script) lines() []string {
	if s.originalLines == nil {
		s.originalLines = splitLines(s.original)
	}
	return s.originalLines
}

var lineBreak = regexp.MustCompile(`\r\n|[\r\n\x{2028}\x{2029}]`)

// splitLines splits at JavaScript's line breaks.
func splitLines(text string) []string {
	var lines []string
	for {
		at := strings.IndexAny(text, "\r\n\u2028\u2029")
		if at < 0 {
			return append(lines, text)
		}
		_, width := utf8.DecodeRuneInString(text[at:])
		if strings.HasPrefix(text[at:], "\r\n") {
			width = 2
		}
		lines, text = append(lines, text[:at]), text[at+width:]
	}
}

// parseSourceMap returns the mappings of each line, from a map that esbuild wrote.
func parseSourceMap(text string) [][]mapping {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	var file struct{ Mappings string }
	_ = json.Unmarshal([]byte(text), &file) // Without a map, errors only lose their places.
	var lines [][]mapping
	var fields [5]int // Column, source, its line, its column, name. Each is stored as a change.
	for line := range strings.SplitSeq(file.Mappings, ";") {
		var mappings []mapping
		fields[0] = 0
		for segment := range strings.SplitSeq(line, ",") {
			field, value, shift := 0, 0, 0
			for i := 0; i < len(segment) && field < len(fields); i++ {
				digit := strings.IndexByte(digits, segment[i])
				value |= digit & 31 << shift
				if shift += 5; digit&32 == 0 {
					fields[field] += value >> 1 * (1 - value&1*2)
					field, value, shift = field+1, 0, 0
				}
			}
			if field >= 4 {
				mappings = append(mappings, mapping{fields[0], fields[2], fields[3]})
			}
		}
		lines = append(lines, mappings)
	}
	return lines
}

// RegExps yields the script's regular expression literals, each with its place.
func (s *Script) RegExps() iter.Seq2[string, func() Place] {
	return func(yield func(string, func() Place) bool) {
		more := true
		tokenize(s.Text, func(t token) {
			if more && len(t.text) > 1 && t.text[0] == '/' {
				rest := s.Text[t.at+len(t.text):]
				flags := rest[:len(rest)-len(strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyz"))]
				more = yield(t.text+flags, func() Place {
					before := s.Text[:t.at]
					return s.Locate(strings.Count(before, "\n")+1, t.at-strings.LastIndexByte(before, '\n'))
				})
			}
		})
	}
}
