package source

import "strings"

// openCall is a bracket that is open at some token.
type openCall struct {
	// name is what is called, with its dots. It is empty for any other bracket.
	name string
	// function is set if the token is in a function that starts within this bracket.
	function bool
}

// Callees names the calls that can have failed at a place, innermost first.
// QuickJS gives the name that was called or else the last name in its arguments,
// so several calls may fit. It names none if one that fits has no name.
func (s *Script) Callees(line, column int) (names []string) {
	at, ok := s.offset(line, column)
	if !ok {
		return nil
	}
	var open, fitting []openCall
	var chain openCall
	var chainStart int
	var previous token
	reached, passed, nameless := false, false, false
	tokenize(s.Text, func(t token) {
		if passed = passed || reached && (t.text == ";" || t.newLine && t.depth <= len(fitting)); passed {
			return
		}
		open = open[:min(max(t.depth, 0), len(open))]
		if last := len(open) - 1; last >= 0 {
			starts := t.text == "function" || t.text == ">" && previous.text == "="
			open[last].function = starts || open[last].function && t.text != ","
		}
		if t.opens {
			var call openCall
			if t.text == "(" && (previous.text == ")" || previous.text == "]" || previous.text == ".") {
				call.name, nameless = "?", nameless || reached
			} else if t.text == "(" && !isKeyword(chain.name) {
				call = chain
			}
			open = append(open, call)
			if reached && previous.at == at {
				fitting = append(fitting, call)
			}
		}
		if !reached && t.at >= at {
			reached, at, fitting = true, t.at, append(fitting, open...)
		}
		switch {
		case !isWordByte(t.text[0]) && t.text != ".":
			chain = openCall{}
		case chain.name != "" && (t.text == ".") != (previous.text == "."):
			chain = openCall{name: s.Text[chainStart : t.at+len(t.text)]}
		case t.text == ".":
			chain = openCall{}
		default:
			chain, chainStart = openCall{name: t.text}, t.at
		}
		previous = t
	})
	for i := len(fitting) - 1; i >= 0 && !fitting[i].function; i-- {
		if call := fitting[i]; call.name == "?" || nameless {
			return nil
		} else if call.name != "" {
			names = append(names, strings.Join(strings.Fields(call.name), ""))
		}
	}
	return names
}

func isKeyword(word string) bool {
	switch word {
	case "if", "for", "while", "switch", "catch", "function", "async", "with":
		return true
	}
	return isOperator(word) || precedesOperand(word)
}
