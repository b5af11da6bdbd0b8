package section

import (
	"slices"
	"strings"
)

// maxTagChars leaves long patterns and large defaults out of a comment.
const maxTagChars = 80

// lineEnds are the characters that end a // comment.
const lineEnds = "\r\n\u2028\u2029"

var lineEndEscapes = strings.NewReplacer("\r", `\u000d`, "\n", `\u000a`, "\u2028", `\u2028`, "\u2029", `\u2029`)

// comment returns the lines above a property: its description, then the constraints that its type cannot express.
func (w *typeWriter) comment(property *object) []string {
	var lines []string
	if description, ok := property.get("description").(string); ok && w.descriptions {
		for line := range strings.FieldsFuncSeq(w.charge(description), func(r rune) bool { return strings.ContainsRune(lineEnds, r) }) {
			if line = trim(line); line != "" {
				lines = append(lines, line)
			}
		}
	}
	if !w.tags {
		return lines
	}
	tags := slices.DeleteFunc(tagsOf(property), func(tag string) bool { return length(w.charge(tag)) > maxTagChars })
	if len(tags) > 0 {
		lines = append(lines, lineEndEscapes.Replace(strings.Join(tags, " ")))
	}
	return lines
}

func tagsOf(property *object) []string {
	sources := constraintSources(property)
	var tags []string
	flag := func(tag string, holds func(*object) bool) {
		if slices.ContainsFunc(sources, holds) {
			tags = append(tags, tag)
		}
	}
	bound := func(keyword string, tightest func([]float64) float64) {
		var limits []float64
		for _, source := range sources {
			if limit, ok := constraint(source, keyword).(float64); ok {
				limits = append(limits, limit)
			}
		}
		if len(limits) > 0 {
			tags = append(tags, "@"+keyword+" "+formatNumber(tightest(limits)))
		}
	}
	stated := func(keyword string) {
		for _, source := range sources {
			switch value := source.get(keyword).(type) {
			case string:
				tags = append(tags, "@"+keyword+" "+value)
			case float64:
				tags = append(tags, "@"+keyword+" "+formatNumber(value))
			}
		}
	}
	flag("@integer", func(source *object) bool { return slices.Contains(typeNames(source), "integer") })
	bound("minimum", slices.Max)
	bound("exclusiveMinimum", slices.Max)
	bound("maximum", slices.Min)
	bound("exclusiveMaximum", slices.Min)
	stated("multipleOf")
	bound("minLength", slices.Max)
	bound("maxLength", slices.Min)
	stated("pattern")
	stated("format")
	bound("minItems", slices.Max)
	bound("maxItems", slices.Min)
	flag("@uniqueItems", func(source *object) bool { return isTrue(source.get("uniqueItems")) })
	if value := property.get("default"); value != nil {
		tags = append(tags, "@default "+stringify(value))
	}
	if isTrue(property.get("deprecated")) {
		tags = append(tags, "@deprecated")
	}
	return distinct(tags)
}

// constraintSources returns property, and T too if property is "T or null".
func constraintSources(property *object) []*object {
	sources := []*object{property}
	variants, _ := variantsOf(property)
	for _, variant := range variants {
		node, _ := variant.(*object)
		if name, _ := node.get("type").(string); name != "null" {
			if len(sources) == 2 {
				return sources[:1]
			}
			sources = append(sources, node)
		}
	}
	return sources
}

// constraint reads a bound. Draft 4 marks a bound as exclusive with a boolean beside it.
func constraint(node *object, keyword string) any {
	for _, pair := range [][2]string{{"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}} {
		if inclusive, exclusive := pair[0], pair[1]; isTrue(node.get(exclusive)) {
			switch keyword {
			case inclusive:
				return nil
			case exclusive:
				return node.get(inclusive)
			}
		}
	}
	return node.get(keyword)
}

func docComment(description, indent string) string {
	text := strings.ReplaceAll(trim(description), "*/", `*\/`)
	if text == "" {
		return ""
	}
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if len(lines) == 1 {
		return indent + "/** " + text + " */\n"
	}
	var out strings.Builder
	out.WriteString(indent + "/**\n")
	for _, line := range lines {
		if line != "" {
			line = " " + line
		}
		out.WriteString(indent + " *" + line + "\n")
	}
	return out.String() + indent + " */\n"
}
