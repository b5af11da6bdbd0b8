package source

import (
	"regexp"
	"slices"
	"strings"
)

// QuickJS records a place where an expression statement starts and where a name is
// read, as NaN is in each of these marks. Without one, an error that comes before
// any name in another kind of statement would point at the statement before.
// prelude/marks.ts knows the last two, whose comment parts them from a keyword.
const (
	// patternMark is a declarator that binds nothing.
	patternMark = "{}=NaN,"
	// valueMark leaves the expression after it as it is.
	valueMark = "/**/NaN?0:"
	// throwMark shows the prelude a thrown value, which has no trace unless it is an Error.
	throwMark = "/**/NaN.$thrown="
)

var anyMark = regexp.MustCompile(regexp.QuoteMeta(patternMark) + "|" + regexp.QuoteMeta(valueMark) + "|" + regexp.QuoteMeta(throwMark))

// addMarks puts each mark wherever it is needed.
func addMarks(script string) string {
	var out strings.Builder
	var before [4]string // The latest is first.
	copied := 0
	tokenize(script, func(t token) {
		if mark := markFor(t, script[t.at:], before); mark != "" {
			out.WriteString(script[copied:t.at])
			out.WriteString(mark)
			copied = t.at
		}
		before = [4]string{t.text, before[0], before[1], before[2]}
	})
	if copied == 0 {
		return script
	}
	return out.String() + script[copied:]
}

var newError = regexp.MustCompile(`^new \w{0,40}Error\(`)

func markFor(t token, rest string, before [4]string) string {
	keyword := func(i int, words ...string) bool {
		return slices.Contains(words, before[i]) && before[i+1] != "." && before[i+1] != "#"
	}
	first := t.text[0]
	isNumber := first >= '0' && first <= '9'
	literal := t.text == "null" || t.text == "void" || t.text == "this" || first == '[' || isNumber && strings.HasSuffix(t.text, "n")
	switch {
	case keyword(0, "const", "let", "var") && before[1] != "(" && (first == '[' || first == '{'):
		return patternMark
	case t.newLine:
		return ""
	// After throw, a bracket may start the parameters of a method with that name.
	case keyword(0, "throw") && (isWordByte(first) || strings.IndexByte("\"'`[{-", first) >= 0) && !newError.MatchString(rest):
		return throwMark
	case keyword(0, "of") && (literal || isNumber || first == '{') && (before[1] == "]" || before[1] == "}" || keyword(2, "const", "let", "var")),
		literal && keyword(0, "return"),
		literal && before[0] == "=" && keyword(2, "const", "let", "var"),
		t.text == "null" && before[0] == "(" && keyword(1, "if", "while", "switch"):
		return valueMark
	}
	return ""
}

// unmarkedStart returns a line up to an offset, without its marks.
func unmarkedStart(line string, end int) string {
	var out strings.Builder
	copied := 0
	for _, mark := range anyMark.FindAllStringIndex(line[:min(end+len(throwMark), len(line))], -1) {
		if mark[0] < end {
			out.WriteString(line[copied:mark[0]])
			copied = min(mark[1], end)
		}
	}
	return out.String() + line[copied:end]
}
