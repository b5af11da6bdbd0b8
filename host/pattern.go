package host

import (
	"errors"
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// spaces is what \s means in JavaScript, whose patterns JSON Schema uses. Go's is ASCII.
const spaces = `\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`

var (
	// patternToken matches an escape, or the start or end of a class.
	patternToken = regexp.MustCompile(`\\u[0-9A-Fa-f]{4}|\\.|\[\^?|\]`)
	// wordOrDigit matches a pattern with an escape that is ASCII in JavaScript and Go, but not in Python or .NET.
	wordOrDigit     = regexp.MustCompile(`(^|[^\\])(\\\\)*\\[wWdDbB]`)
	errCannotFollow = errors.New("the pattern has no equivalent in Go")
)

func compiles(pattern string) bool {
	_, err := compilePattern(pattern)
	return err == nil
}

// compilePattern compiles a schema's pattern so that it matches at least what it does in JavaScript.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	var class string // The opening of the class that the token is in.
	follows := true
	translated := patternToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case token == "]":
			class = ""
		case token[0] == '[' && class == "":
			class = token
		case token == `\s` && class == "":
			return "[" + spaces + "]"
		case token == `\s`:
			return spaces
		case token == `\S` && class == "":
			return "[^" + spaces + "]"
		case token == `\S`:
			follows = follows && class == "["
		case len(token) == len(`\u0000`):
			code := strings.ToLower(token[2:])
			follows = follows && (code < "d800" || code > "dfff") // Half of a character.
			return `\x{` + code + `}`
		}
		return token
	})
	if !follows {
		return nil, errCannotFollow
	}
	return regexp.Compile(translated)
}
