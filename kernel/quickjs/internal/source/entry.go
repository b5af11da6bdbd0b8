package source

import (
	"regexp"
	"slices"
	"strings"
)

// statement is one of the program's own, in esbuild's output.
type statement struct {
	start, end int
	text       string
}

const identifier = `[\pL_$][\pL\d_$]*`

var (
	notExpression = regexp.MustCompile(`^(?:\{|;|` + identifier + `:|async function|await using |(?:` +
		`return|throw|if|else|for|while|do|switch|try|with|debugger|var|let|const|using|class|function)[ ;*(\n])`)
	declaration     = regexp.MustCompile(`^(?:var|let|const|class|(?:async )?function)[ *]`)
	hoisted         = regexp.MustCompile(`^(?:async )?function\*? (` + identifier + `)`)
	functionInConst = regexp.MustCompile(`^(?:var|let|const) (` + identifier + `) = (?:async )?(?:function\b|\([^()]*\) =>)`)
	functionLiteral = regexp.MustCompile(`^(?:async )?\(`)
)

// callIfFunction is put before a value that may be the program itself.
const callIfFunction = `((value) => typeof value === "function" ? value() : value)`

// addReturn gives a program with no final return the one that was meant: of its
// last expression, or of the function that it defines and never calls. Only
// the ends of lines change, so the source map stays true.
func addReturn(script, entry string) string {
	statements := splitStatements(script)
	if len(statements) == 0 {
		return script
	}
	end := statements[len(statements)-1].end
	acting := slices.DeleteFunc(slices.Clone(statements), func(s statement) bool { return hoisted.MatchString(s.text) })
	var last statement
	if len(acting) > 0 {
		last = acting[len(acting)-1]
	}
	isExpression := strings.HasSuffix(last.text, ";") && !notExpression.MatchString(last.text)
	if entry == "" && !isExpression && !strings.HasPrefix(last.text, "return") {
		entry = uncalledFunction(statements)
	} else if entry != "" && !slices.Contains(unusedFunctions(statements), entry) && entry != defaultName {
		entry = ""
	}
	switch {
	case entry != "":
		return script[:end] + " return " + callIfFunction + "(" + entry + ");" + script[end:]
	case isExpression:
		if strings.HasPrefix(last.text, "void ") && last.text != "void 0;" { // As in void main(), which must still be waited for.
			script = blank(script, last.start, last.start+len("  void"))
		}
		before := " return ("
		if functionLiteral.MatchString(last.text) {
			before = " return " + callIfFunction + "(("
			script = script[:last.end-1] + ")" + script[last.end-1:]
			last.end++
		}
		// As an operand, the expression has lost the place that a statement has.
		marked := script[last.start-1:last.start+2] + valueMark + script[last.start+2:last.end-1]
		return script[:last.start-1] + before + marked + ")" + script[last.end-1:]
	}
	return script
}

// splitStatements relies on how esbuild prints: each statement of the wrapper
// starts a line that is indented by two.
func splitStatements(script string) []statement {
	body := strings.Index("\n"+script, "\n"+opening)
	end := strings.LastIndex(script, closing)
	if body < 0 || end < body {
		return nil
	}
	var statements []statement
	tokenize(script[:end], func(t token) {
		if t.at > body && t.newLine {
			start := strings.LastIndexByte(script[:t.at], '\n') + 1
			if strings.HasPrefix(script[start:], "  ") && !strings.ContainsAny(script[start+2:start+3], " })]") {
				statements = append(statements, statement{start: start})
			}
		}
	})
	for i := range slices.Backward(statements) {
		s := &statements[i]
		s.end, s.text = end, script[s.start+2:end]
		end = s.start - 1
	}
	return statements
}

// uncalledFunction names the function that is the program: an unused main, or the
// one unused function of a program that only declares things.
func uncalledFunction(statements []statement) string {
	unused := unusedFunctions(statements)
	if slices.Contains(unused, "main") {
		return "main"
	}
	for _, s := range statements {
		if functionName(s) == "" && (!declaration.MatchString(s.text) || strings.Contains(s.text, "await ") || strings.Contains(s.text, "tools")) {
			return ""
		}
	}
	if len(unused) == 1 {
		return unused[0]
	}
	return ""
}

// unusedFunctions lists the functions that no other statement names.
func unusedFunctions(statements []statement) []string {
	used := map[string]bool{}
	var defined []string
	for _, s := range statements {
		own := functionName(s)
		if own != "" {
			defined = append(defined, own)
		}
		eachName(s.text, func(name string) { used[name] = used[name] || name != own })
	}
	return slices.DeleteFunc(defined, func(name string) bool { return used[name] })
}

func functionName(s statement) string {
	for _, pattern := range []*regexp.Regexp{hoisted, functionInConst} {
		if found := pattern.FindStringSubmatch(s.text); found != nil {
			return found[1]
		}
	}
	return ""
}
