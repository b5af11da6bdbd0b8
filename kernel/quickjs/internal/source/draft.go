package source

import (
	"regexp"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// ImportAdvice is what a program is told when it asks for a module.
const ImportAdvice = "A program cannot import or require modules. Use the globals instead: " +
	"tools.<name>(args) reaches files, processes and the network, and searchTools(query) finds a tool."

const (
	// defaultName stands for an anonymous default export.
	defaultName = "$default"
	// maxSingleMends is how often a short program is parsed again before the scanner takes over.
	maxSingleMends = 16
	// maxMendedBytes bounds the text that is parsed again for the sake of mends.
	maxMendedBytes = 8 << 20
)

// draft is a program on its way to being a function's body. Models write
// modules too, and the parser's errors show which words are a module's, as no
// search of the text could. A mend keeps every line in its place.
type draft struct {
	text string
	// entry names the default export.
	entry         string
	mends, mended int
}

var (
	namedDefault = regexp.MustCompile(`^(export\s+default\s+)(?:async\s+)?function\s+([\pL_$][\pL\d_$]*)`)
	otherDefault = regexp.MustCompile(`^export[ \t]+default\b`)
	exportList   = regexp.MustCompile(`^export\s*(?:type\s*)?\{[^}]*\}(\s*from\b)?`)
	exportWord   = regexp.MustCompile(`^(export\s+)(?:async|function|const|let|var|class|abstract|declare|enum|type|interface)\b`)
	typeImport   = regexp.MustCompile(`^import\s+type\s[^;'"]*['"][^'"\n]*['"]`)
	anyImport    = regexp.MustCompile(`^(?:import\s*(?:$|['"{*]|\s[\pL_$])|export\s*[*{])`)
	lastImport   = regexp.MustCompile(`\bimport\s*$`)
	fenceLine    = regexp.MustCompile("(?m)^(```)[\\w-]*[ \\t]*\\r?$")
	proseFirst   = regexp.MustCompile(`^[^;={}]*$`)
	loneFunction = regexp.MustCompile(`^(?:\s|//.*|/\*(?s:.*?)\*/)*(?:async\s+)?function\s*$`)
)

// mend rewrites what the parser refused at an offset, if a function's body can say the same.
func (d *draft) mend(at int) bool {
	if d.mended += len(d.text) + 1024; d.mended > maxMendedBytes {
		return false
	}
	at = d.statementAt(at)
	if words := d.withoutModuleWords(d.text[at:]); words != "" {
		d.text = d.text[:at] + words + d.text[at+len(words):]
		if d.mends++; d.mends%maxSingleMends == 0 || d.mended > maxMendedBytes/16 {
			d.mendAllAfter(at)
		}
		return true
	}
	if strings.HasPrefix(d.text[at:], "(") && loneFunction.MatchString(d.text[:at]) {
		d.text, d.entry = strings.TrimSuffix(d.text[:at], " ")+" $"+d.text[at:], "$"
		return true
	}
	return false
}

// withoutModuleWords returns what should replace as many bytes at the start of a
// statement, or nothing if that is no export or import that can be mended.
func (d *draft) withoutModuleWords(statement string) string {
	spaces := func(text string) string { return blank(text, 0, len(text)) }
	if found := namedDefault.FindStringSubmatch(statement); found != nil {
		d.entry = found[2]
		return spaces(found[1])
	} else if found := otherDefault.FindString(statement); found != "" {
		d.entry = defaultName
		declaration := "var " + defaultName + " ="
		return declaration + spaces(found[len(declaration):])
	} else if found := exportWord.FindStringSubmatch(statement); found != nil {
		return spaces(found[1])
	} else if found := exportList.FindStringSubmatch(statement); found != nil && found[1] == "" {
		return spaces(found[0])
	}
	return spaces(typeImport.FindString(statement))
}

// mendAllAfter mends a long module at once, by the scanner's guess of where its statements are.
func (d *draft) mendAllAfter(start int) {
	text, rest, previous := []byte(d.text), d.text[start:], ""
	tokenize(rest, func(t token) {
		if t.depth == 0 && previous != "." && (t.text == "export" || t.text == "import") {
			copy(text[start+t.at:], d.withoutModuleWords(rest[t.at:]))
		}
		previous = t.text
	})
	d.text = string(text)
}

// escapeAt finds the brace with which a program closes the function around it, or
// gives -1. The scanner may be wrong, so the parser has the last word.
func (d *draft) escapeAt(betweenPasses func()) int {
	at := scan(d.text).unopenedAt
	if at < 0 {
		return -1
	}
	betweenPasses()
	if len(api.Transform(opening+d.text[:at]+closing, options).Errors) > 0 {
		return -1
	}
	return at
}

// statementAt steps back over the word import, which the parser takes for the start of import().
func (d *draft) statementAt(at int) int {
	from := max(at-64, 0)
	if found := lastImport.FindStringIndex(d.text[from:at]); found != nil {
		return from + found[0]
	}
	return at
}

// explain words the parser's error for the program's author, who wrote no wrapper.
func (d *draft) explain(problem string, at int) (string, int) {
	if fence := fenceLine.FindStringSubmatchIndex(d.text); fence != nil && (fence[2] <= at || proseFirst.MatchString(d.text[:fence[2]])) {
		return "The program holds a Markdown fence. Send one program, with no words around it. To use Markdown as data, pass it in payloads.", fence[2]
	}
	if start := d.statementAt(at); anyImport.MatchString(d.text[start:]) {
		return ImportAdvice, start
	}
	found, before := scan(d.text), d.text[:at]
	switch {
	case strings.HasSuffix(before, `\`):
		return `A backslash stands outside any string. Write real line breaks and quotes in the code, not \n or \".`, at - 1
	case strings.HasSuffix(before, "#"):
		return "The program must be TypeScript or JavaScript, whose comments start with //.", at - 1
	case strings.HasSuffix(before, "namespace "):
		return "A program is a function's body, which cannot hold a namespace. Use a plain object.", at
	case found.unopenedAt >= 0 && found.unopenedAt < at:
		return `Unexpected "` + d.text[found.unopenedAt:][:1] + `"`, found.unopenedAt
	case at == len(d.text) && found.unclosedAt >= 0:
		return `This "` + d.text[found.unclosedAt:][:1] + `" is never closed`, found.unclosedAt
	case at == len(d.text):
		return "The program ends too soon. Check for a bracket, a quote or a comment that is not closed.", at
	}
	return problem, at
}

var (
	objectStart = regexp.MustCompile(`^\{\s*(?:\.\.\.|` + identifier + `\s*[,:}]|(?:"[^"]*"|'[^']*')\s*:)`)
	blockStart  = regexp.MustCompile(`^\{\s*(?:return|` + identifier + `\s*:\s*(?:for|while|do))\b`)
)

// bracketFinalObject makes a value of a final { a, b }, which the language takes for a block.
func (d *draft) bracketFinalObject(found findings) {
	at := found.finalBlock
	if at.end > at.start && objectStart.MatchString(d.text[at.start:]) && !blockStart.MatchString(d.text[at.start:]) {
		d.text = d.text[:at.start] + ";(" + d.text[at.start:at.end] + ")" + d.text[at.end:]
	}
}

// offsetOf returns the place in the text that a location in the wrapped text names.
func (d *draft) offsetOf(location *api.Location) int {
	if location == nil || location.Line < 2 {
		return 0
	}
	at := 0
	for range location.Line - 2 {
		found := lineBreak.FindStringIndex(d.text[at:])
		if found == nil {
			return len(d.text)
		}
		at += found[1]
	}
	return min(at+location.Column, len(d.text))
}
