package source

import "strings"

const (
	// maxBrackets and maxChain bound the parser's recursion, whose overflow could
	// name no place. A chain is the tokens that the enclosing statements have so far.
	maxBrackets = 1000
	maxChain    = 20_000
)

// findings is what a pass over a program's tokens shows. An offset is -1 if there is none.
type findings struct {
	// returns is set if the program has a return that nothing guards.
	returns bool
	// ambiguous is set if it may read differently as JavaScript and as TypeScript,
	// as f<T>(x) does, or has a line break that QuickJS counts differently.
	ambiguous bool
	// typed is set if it looks like TypeScript. That is a guess, and may only save time.
	typed bool
	// unopenedAt is the first bracket that closes nothing, and unclosedAt the last
	// bracket or template that is left open.
	unopenedAt, unclosedAt int
	tooDeepAt              int
	// finalBlock is the braces that end the program, if they are a statement.
	finalBlock span
}

// span is the part of a text from start up to end.
type span struct{ start, end int }

// level is the state of a scan within one pair of brackets.
type level struct{ openedAt, chain int }

type scanner struct {
	findings
	previous, beforePrevious token
	levels                   []level
	// guarded is set from an if or a loop to the end of its statement.
	guarded bool
}

func scan(code string) findings {
	s := scanner{findings: findings{unopenedAt: -1, unclosedAt: -1, tooDeepAt: -1}, levels: []level{{}}}
	tokenize(code, func(t token) {
		if t.depth < 0 {
			if s.unopenedAt < 0 {
				s.unopenedAt = t.at
			}
			s.ambiguous, t.depth = true, 0
		}
		s.measure(t)
		if s.previous.text == ">" && s.beforePrevious.text != "=" && (t.newLine || t.text[0] == '(' || t.text[0] == '`') {
			s.ambiguous = true
		}
		s.typed = s.typed || s.annotates(t)
		if t.depth == 0 {
			s.readStatement(t)
		}
		s.beforePrevious, s.previous = s.previous, t
	})
	if last := s.previous.text; last != "" && last[0] == '`' && (last == "`" || !strings.HasSuffix(last, "`")) {
		s.unclosedAt = s.previous.at
	} else if len(s.levels) > 1 {
		s.unclosedAt = s.levels[len(s.levels)-1].openedAt
	}
	if strings.ContainsAny(code, "\u2028\u2029") || strings.Count(code, "\r") != strings.Count(code, "\r\n") {
		s.ambiguous = true
	}
	return s.findings
}

func (s *scanner) annotates(t token) bool {
	if t.text != ":" {
		return t.text == "interface" || t.text == "as" && s.previous.text != "."
	}
	before := s.beforePrevious.text
	return before == "const" || before == "let" || before == "var" || before == "("
}

// measure follows the nesting of brackets and of operators.
func (s *scanner) measure(t token) {
	s.levels = s.levels[:t.depth+1]
	here := &s.levels[t.depth]
	if (s.previous.text == ";" || s.previous.text == "," || s.startsStatement(t)) && t.text != "else" {
		if here.chain = 0; t.depth > 0 {
			here.chain = s.levels[t.depth-1].chain
		}
	}
	if here.chain++; s.tooDeepAt < 0 && (t.depth > maxBrackets || here.chain > maxChain) {
		s.tooDeepAt = t.at
	}
	if t.opens {
		s.levels = append(s.levels, level{t.at, here.chain})
	}
}

// startsStatement reports whether a word begins a line, after a line that could end a statement.
func (s *scanner) startsStatement(t token) bool {
	before := s.previous.text
	endsOperand := before != "" && (len(before) > 1 || isWordByte(before[0]) || strings.ContainsAny(before, ")]}"))
	return t.newLine && endsOperand && isWordByte(t.text[0]) && !isOperator(t.text) && !isOperator(before)
}

func isOperator(word string) bool {
	switch word {
	case "new", "typeof", "void", "delete", "do", "in", "instanceof", "keyof", "extends":
		return true
	}
	return false
}

// readStatement follows the tokens that are outside all brackets.
func (s *scanner) readStatement(t token) {
	afterStatement := s.previous.text == "" || s.previous.text == ";" || s.previous.text == "}"
	switch t.text {
	case "return":
		s.returns = s.returns || (afterStatement || s.startsStatement(t)) && !s.guarded
	case "if", "else", "for", "while", "do", "with":
		s.guarded = true
	case ";", "}":
		s.guarded = false
	}
	switch {
	case t.text == "{" && afterStatement:
		s.finalBlock = span{t.at, -1}
	case t.text == "}" && s.finalBlock.end < 0:
		s.finalBlock.end = t.at + 1
	case t.text != ";":
		s.finalBlock = span{}
	}
}
