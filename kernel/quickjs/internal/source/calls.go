package source

import (
	"sort"
	"strings"
)

// LocateCall is Locate for a place from which the named function was called.
// QuickJS gives the last thing that it evaluated, which may be an argument some
// lines further down. This gives the name itself, if it is written there.
func (s *Script) LocateCall(name string, line, column int) Place {
	if s.calls == nil {
		s.indexCalls()
	}
	at, ok := s.offset(line, column)
	if !ok {
		return Place{}
	}
	calls := s.calls[name]
	// The innermost call around a place is the first to end after it that starts before it.
	next := sort.Search(len(calls), func(i int) bool { return calls[i].end > at })
	for _, call := range calls[next:min(next+maxNestedCalls, len(calls))] {
		if call.start <= at {
			return s.locateOffset(call.start)
		}
	}
	return s.Locate(line, column)
}

const maxNestedCalls = 8

// offset returns where in Text a line and a byte column are.
func (s *Script) offset(line, column int) (int, bool) {
	if s.lineStarts == nil {
		s.lineStarts = []int{0}
		for line := range strings.Lines(s.Text) {
			s.lineStarts = append(s.lineStarts, s.lineStarts[len(s.lineStarts)-1]+len(line))
		}
	}
	if line < 1 || line > len(s.lineStarts) {
		return 0, false
	}
	return s.lineStarts[line-1] + column - 1, true
}

// locateOffset is the inverse of offset, followed by Locate.
func (s *Script) locateOffset(at int) Place {
	line := sort.SearchInts(s.lineStarts, at+1)
	return s.Locate(line, at-s.lineStarts[line-1]+1)
}

// indexCalls lists each name(...) and ["name"](...), in the order in which they end.
func (s *Script) indexCalls() {
	s.calls = map[string][]span{}
	var open []token // What stands before each open bracket.
	var callee token
	tokenize(s.Text, func(t token) {
		if t.depth >= 0 && t.depth < len(open) {
			if before := open[t.depth]; t.text == ")" {
				name := strings.Trim(before.text, `"'`)
				s.calls[name] = append(s.calls[name], span{before.at, t.at + 1})
			}
			open = open[:t.depth]
		}
		if t.opens {
			open = append(open, callee)
		}
		if t.text != "]" {
			callee = t
		}
	})
}
