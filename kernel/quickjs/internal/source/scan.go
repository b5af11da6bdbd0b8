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
		case c == '"' || c == '\'' || c == '/' && precedesOperand(previous):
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
		visit(token{code[at:end], at, depth, newLine})
		previous, newLine, at = code[at:end], false, end
	}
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
	return len(previous) == 1 && !isWordByte(previous[0]) && !strings.Contains(")]}", previous) || strings.HasSuffix(previous, "${")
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

const (
	// maxBrackets and maxChain bound the parser's recursion, whose overflow would
	// end the process. A chain is the tokens that the enclosing statements have so far.
	maxBrackets = 1000
	maxChain    = 20_000
)

// findings is what a pass over a program's tokens shows.
type findings struct {
	// returns is set if the program has a return that nothing guards.
	returns bool
	// ambiguous is set if it may read differently as JavaScript and as TypeScript,
	// as f<T>(x) does, or has a line break that QuickJS counts differently.
	ambiguous bool
	// unopened is set if a bracket closes nothing, and unopenedAt is where.
	unopened   bool
	unopenedAt int
	tooDeepAt  int
}

func scan(code string) (found findings) {
	var previous, beforePrevious token
	chains := []int{0} // The chain's length at each depth.
	guarded := false   // Whether the statement so far is the head of an if or a loop.
	tokenize(code, func(t token) {
		if t.depth < 0 {
			if !found.unopened {
				found.unopened, found.unopenedAt, found.ambiguous = true, t.at, true
			}
			t.depth = 0
		}
		if t.depth >= len(chains) {
			chains = append(chains, chains[len(chains)-1])
		}
		chains = chains[:t.depth+1]
		chains[t.depth]++
		ends := previous.text == ";" || previous.text == "," || t.newLine && endsOperand(previous.text) && isWordByte(t.text[0]) && !isChainWord(t.text) && !isChainWord(previous.text)
		if ends && t.text != "else" {
			chains[t.depth] = 0
			if t.depth > 0 {
				chains[t.depth] = chains[t.depth-1]
			}
		}
		if found.tooDeepAt == 0 && (t.depth > maxBrackets || chains[t.depth] > maxChain) {
			found.tooDeepAt = t.at
		}

		if previous.text == ">" && beforePrevious.text != "=" && (t.newLine || t.text[0] == '(' || t.text[0] == '`') {
			found.ambiguous = true
		}
		if t.depth == 0 {
			switch t.text {
			case "return":
				starts := previous.text == "" || previous.text == ";" || previous.text == "}" || t.newLine && endsOperand(previous.text)
				found.returns = found.returns || starts && !guarded
			case "if", "else", "for", "while", "do", "with":
				guarded = true
			case ";", "}":
				guarded = false
			}
		}
		beforePrevious, previous = previous, t
	})
	if strings.ContainsAny(code, "\u2028\u2029") || strings.Count(code, "\r") != strings.Count(code, "\r\n") {
		found.ambiguous = true
	}
	return found
}

func endsOperand(text string) bool {
	return text != "" && (len(text) > 1 || isWordByte(text[0]) || strings.Contains(")]}", text))
}

// isChainWord reports whether a word can continue a statement from the line before.
func isChainWord(text string) bool {
	switch text {
	case "new", "typeof", "void", "delete", "do", "in", "instanceof", "keyof", "extends":
		return true
	}
	return false
}
