package source

import "strings"

// token is a word, a literal or one mark of punctuation.
type token struct {
	text string
	at   int
	// depth counts the brackets around the token. A bracket is outside itself.
	depth int
	// newLine is set if a line ended since the token before.
	newLine bool
	// opens is set for an opening bracket, and for a template up to a "${".
	opens bool
}

// tokenize splits JavaScript or TypeScript without parsing it, and so guesses
// from the token before whether a slash starts a regular expression.
func tokenize(code string, visit func(token)) {
	var open []byte
	previous, newLine := "", false
	for at := 0; at < len(code); {
		c, end := code[at], at+1
		inTemplate := c == '}' && len(open) > 0 && open[len(open)-1] == '`'
		opens := byte(0)
		switch {
		case c <= ' ':
			newLine = newLine || c == '\n'
			at++
			continue
		case strings.HasPrefix(code[at:], "//"):
			at += lengthUpTo(code[at:], "\n")
			continue
		case strings.HasPrefix(code[at:], "/*"):
			at += 2 + lengthUpTo(code[at+2:], "*/") + 2
			continue
		case isWordByte(c):
			for end < len(code) && isWordByte(code[end]) {
				end++
			}
		case c == '"' || c == '\'' || c == '/' && precedesOperand(previous) && !followsPostfix(code[:at]):
			end = quotedEnd(code, at)
		case c == '`' || inTemplate:
			if end = templateEnd(code, at); strings.HasSuffix(code[at+1:end], "${") {
				opens = '`'
			}
		case c == '(' || c == '[' || c == '{':
			opens = c
		}
		depth := len(open)
		if c == ')' || c == ']' || c == '}' {
			depth--
			open = open[:max(depth, 0)]
		}
		if opens != 0 {
			open = append(open, opens)
		}
		visit(token{code[at:end], at, depth, newLine, opens != 0})
		previous, newLine, at = code[at:end], false, end
	}
}

// CountTokens measures a program by its words, literals and marks.
func CountTokens(code string) (count int) {
	tokenize(code, func(token) { count++ })
	return count
}

func lengthUpTo(text, end string) int {
	before, _, _ := strings.Cut(text, end)
	return len(before)
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '$' || c >= 0x80
}

func precedesOperand(previous string) bool {
	switch previous {
	case "", "return", "typeof", "case", "in", "of", "await", "yield", "else", "void", "throw":
		return true
	}
	return len(previous) == 1 && !isWordByte(previous[0]) && !strings.ContainsAny(previous, ")]}") || strings.HasSuffix(previous, "${")
}

// quotedEnd finds the end of a string or a regular expression, neither of which spans lines.
func quotedEnd(code string, start int) int {
	quote, inClass := code[start], false
	for at := start + 1; at < len(code); at++ {
		switch c := code[at]; {
		case c == '\\':
			at++
		case c == '\n', c == quote && !inClass:
			return at + 1
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		}
	}
	return len(code)
}

// templateEnd finds the end of a template, or the start of its next expression.
func templateEnd(code string, start int) int {
	for at := start + 1; at < len(code); at++ {
		switch {
		case code[at] == '\\':
			at++
		case code[at] == '`':
			return at + 1
		case strings.HasPrefix(code[at:], "${"):
			return at + 2
		}
	}
	return len(code)
}

// eachName visits the words of some code, other than the properties that it reads.
func eachName(code string, visit func(string)) {
	previous := ""
	tokenize(code, func(t token) {
		if isWordByte(t.text[0]) && (previous != "." || strings.HasSuffix(code[:t.at], "...")) {
			visit(t.text)
		}
		previous = t.text
	})
}

// followsPostfix reports whether the code ends in i++, i-- or TypeScript's x!.
func followsPostfix(code string) bool {
	code = strings.TrimRight(code, " ")
	if before, ok := strings.CutSuffix(code, "!"); ok && before != "" {
		return isWordByte(before[len(before)-1]) || strings.ContainsAny(before[len(before)-1:], ")]")
	}
	return strings.HasSuffix(code, "++") || strings.HasSuffix(code, "--")
}
