package globals

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A dateToken's kind is one of these, or else one of the marks : + - . and ).
const (
	dateEnd    = 0
	dateNumber = 'n'
	dateWord   = 'w'
	dateSpace  = ' '
	dateOther  = '?'
)

// maxDateDigits is how many of a number's digits count, after its leading zeros.
const maxDateDigits = 9

type dateToken struct {
	kind byte
	// text has only the start of a word, in lower case.
	text  string
	value int64
}

func (t dateToken) isSign() bool { return t.kind == '+' || t.kind == '-' }

func (t dateToken) sign() int64 {
	if t.kind == '-' {
		return -1
	}
	return 1
}

// milliseconds reads a number as the digits after a decimal point.
func (t dateToken) milliseconds() int64 {
	value := t.value * 100
	for range min(len(t.text), maxDateDigits) - 1 {
		value /= 10
	}
	return value
}

// dateTokens reads a date's text, one token ahead.
type dateTokens struct {
	ahead dateToken
	rest  string
}

func newDateTokens(text string) *dateTokens {
	text, _, _ = strings.Cut(text, "\x00")
	s := &dateTokens{rest: text}
	s.next()
	return s
}

func (s *dateTokens) next() dateToken {
	taken := s.ahead
	kind, size := measureDateToken(s.rest)
	s.ahead, s.rest = dateToken{kind: kind, text: s.rest[:size]}, s.rest[size:]
	switch kind {
	case dateNumber:
		digits := strings.TrimLeft(s.ahead.text, "0")
		for _, digit := range digits[:min(len(digits), maxDateDigits)] {
			s.ahead.value = s.ahead.value*10 + int64(digit-'0')
		}
	case dateWord:
		s.ahead.text = strings.ToLower(s.ahead.text[:min(size, 4)]) // No known word needs more to be told apart.
	}
	return taken
}

func (s *dateTokens) skip(kind byte) bool {
	found := s.ahead.kind == kind
	if found {
		s.next()
	}
	return found
}

// fixed takes a number that has exactly so many digits and lies within the bounds.
func (s *dateTokens) fixed(digits int, least, most int64) (int64, bool) {
	if t := s.ahead; t.kind != dateNumber || len(t.text) != digits || t.value < least || t.value > most {
		return 0, false
	}
	return s.next().value, true
}

func measureDateToken(text string) (kind byte, size int) {
	while := func(holds func(rune) bool) int { return len(text) - len(strings.TrimLeftFunc(text, holds)) }
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case text == "":
		return dateEnd, 0
	case isDigit(first):
		return dateNumber, while(isDigit)
	case strings.ContainsRune(":+-.)", first):
		return text[0], 1
	case isDateLetter(first):
		return dateWord, while(isDateLetter)
	case first == ' ' || first >= '\t' && first <= '\r' || first >= 'A':
		return dateSpace, size
	case first == '(':
		for depth := 1; depth > 0 && size < len(text); size++ {
			switch text[size] {
			case '(':
				depth++
			case ')':
				depth--
			}
		}
	}
	return dateOther, size
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isDateLetter(r rune) bool { return r >= 'A' && r != '\uFEFF' && !unicode.Is(unicode.Zs, r) }
