// Package source turns what a model wrote into a script for QuickJS, and maps
// places in that script back. It runs nothing.
package source

import (
	"regexp"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// Version names the behaviour of this package, as part of the engine's identity.
// Raise it whenever some program would get another script or another message.
const Version = "3"

// ESBuildVersion is the release of esbuild in go.mod.
const ESBuildVersion = "0.28.2"

const (
	opening = "(async function() {\n"
	closing = "\n})"
)

// TooDeep is what a program is told whose nesting would overflow the parser's stack.
const TooDeep = "The program is nested too deeply. Split the expression into several statements."

// Script is a program as JavaScript, which evaluates to an async function.
type Script struct {
	Text string

	original string
	// sourceMap is empty if Text holds the original with only marks added, from its second line.
	sourceMap string
	// The map is read and the lines are split when a place is first asked for.
	mappings                 [][]mapping
	textLines, originalLines []string
	// calls lists the calls in Text by the name before their brackets, once one is looked for.
	calls      map[string][]span
	lineStarts []int
}

// Function returns the source of the function that Text must evaluate to.
func (s *Script) Function() string {
	start := 0
	if !strings.HasPrefix(s.Text, opening) { // esbuild has put helpers first.
		start = strings.Index(s.Text, "\n"+opening) + 1
	}
	return s.Text[start+1 : max(strings.LastIndex(s.Text, "})"), start)+1]
}

// SyntaxError is a program's mistake. It says where, with the source line.
type SyntaxError struct{ Message string }

func (e *SyntaxError) Error() string { return e.Message }

// Compile strips a program's types and makes it return what its author meant.
// It calls betweenPasses whenever esbuild must read the program again.
//
// Nothing bounds its time or its memory, so only package compiler may call it.
// All else here takes time in proportion to the text.
func Compile(code string, betweenPasses func()) (*Script, *SyntaxError) {
	code = strings.TrimPrefix(strings.ToValidUTF8(code, "\uFFFD"), "\uFEFF")
	script := &Script{original: code}
	program := draft{text: unwrap(code)}
	found := scan(program.text)
	if found.tooDeepAt >= 0 {
		return nil, script.errorAt(TooDeep, found.tooDeepAt)
	}
	program.bracketFinalObject(found)
	for {
		result := api.Transform(opening+program.text+closing, options)
		if len(result.Errors) == 0 {
			if at := program.escapeAt(betweenPasses); at >= 0 {
				return nil, script.errorAt(`Unexpected "}"`, at)
			}
			script.sourceMap = string(result.Map)
			script.Text = addMarks(addReturn(string(result.Code), program.entry))
			return script, nil
		}
		problem := result.Errors[0]
		at := program.offsetOf(problem.Location)
		if !program.mend(at) {
			return nil, script.errorAt(program.explain(problem.Text, at))
		}
		betweenPasses()
	}
}

var options = api.TransformOptions{
	Loader:         api.LoaderTS,
	Charset:        api.CharsetUTF8,
	LegalComments:  api.LegalCommentsNone,
	LogLevel:       api.LogLevelSilent,
	Sourcemap:      api.SourceMapExternal,
	SourcesContent: api.SourcesContentExclude,
	Supported:      map[string]bool{"decorators": false},
}

// Plain returns the script for a program that needs no rewriting if it is
// JavaScript, or else nil. It saves most programs the cost of Compile. If the
// engine cannot parse the script, the program is TypeScript or wrong.
func Plain(code string) *Script {
	if found := scan(code); !found.returns || found.ambiguous || found.tooDeepAt >= 0 {
		return nil
	}
	code = strings.ToValidUTF8(code, "\uFFFD")
	return &Script{Text: addMarks(opening + code + closing), original: code}
}

// NeedsCompile guesses whether Plain will not do for a program.
func NeedsCompile(code string) bool {
	found := scan(code)
	return found.typed || !found.returns || found.ambiguous
}

var (
	openingFence = regexp.MustCompile("^\\s*(```+|~~~+)(?:[ \\t]*[\\w-]*[ \\t]*\\r?\\n|(?i:typescript|javascript|ts|js)\\s)?")
	shebang      = regexp.MustCompile(`^\s*#!.*`)
)

// unwrap blanks a Markdown fence and a shebang.
func unwrap(code string) string {
	if found := openingFence.FindStringSubmatch(code); found != nil {
		code = blank(code, 0, len(found[0]))
		end := len(strings.TrimRight(code, " \t\r\n"))
		if start := len(strings.TrimRight(code[:end], found[1][:1])); end-start >= len(found[1]) {
			code = blank(code, end-len(found[1]), end)
		}
	}
	return blank(code, 0, len(shebang.FindString(code)))
}

// blank turns part of the text into spaces, and leaves the rest in its place.
func blank(text string, from, to int) string {
	if from == to {
		return text
	}
	out := []byte(text)
	for i := from; i < to; i++ {
		if out[i] != '\n' && out[i] != '\r' {
			out[i] = ' '
		}
	}
	return string(out)
}
