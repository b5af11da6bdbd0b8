package source

import "strings"

// patternMark is a declarator that binds nothing. QuickJS records no place for
// a destructuring pattern, whose errors would so point at the statement before.
// It does record where a name is read, as NaN is here.
const patternMark = "{}=NaN,"

// markPatterns puts the mark before each pattern that starts a declaration, outside a loop's head.
func markPatterns(script string) string {
	var out strings.Builder
	var keyword, outer string
	copied := 0
	tokenize(script, func(t token) {
		declares := (keyword == "const" || keyword == "let" || keyword == "var") && outer != "(" && outer != "." && outer != "#"
		if declares && (t.text == "[" || t.text == "{") {
			out.WriteString(script[copied:t.at])
			out.WriteString(patternMark)
			copied = t.at
		}
		keyword, outer = t.text, keyword
	})
	if copied == 0 {
		return script
	}
	return out.String() + script[copied:]
}

// unmarked takes the marks out of the start of a line, which may end inside one.
func unmarked(text string) string {
	return strings.TrimSuffix(strings.ReplaceAll(text, patternMark, ""), "{}=")
}
