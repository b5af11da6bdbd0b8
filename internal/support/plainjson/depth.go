package plainjson

// MaxDepth bounds the nesting of a value that is stored or sent. Go reads 10,000
// levels, and the rest are for the commit or message around the value.
const MaxDepth = 9_900

// TooDeep reports whether valid JSON is nested more than MaxDepth levels.
func TooDeep(data []byte) bool {
	if len(data) < 2*MaxDepth {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(data) && depth <= MaxDepth; i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > MaxDepth
}
