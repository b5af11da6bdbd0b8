package section

import (
	"net/url"
	"slices"
	"strings"
)

const (
	unknown = "unknown"
	// maxTypeWork bounds the characters handled while writing one type, those
	// written again at each level of nesting included.
	maxTypeWork = 1 << 22
)

// style is one way to write a schema as a TypeScript type.
type style struct {
	// References past maxRefs and schemas below maxDepth are unknown.
	maxRefs, maxDepth int
	// A type longer than maxChars is given up for the next style.
	maxChars           int
	descriptions, tags bool
	// listRefs lets a reference pass through an array, as in #/anyOf/0.
	listRefs bool
}

// typeOf writes schema in the first style that fits. Each schema in it passes through prepare first.
func typeOf(schema any, styles []style, prepare func(*object) *object) string {
	for _, s := range styles {
		w := typeWriter{style: s, root: schema, prepare: prepare}
		if text := w.write(schema); w.work <= maxTypeWork && length(text) <= s.maxChars {
			return text
		}
	}
	return unknown
}

type typeWriter struct {
	style
	root    any
	prepare func(*object) *object

	openRefs          []string
	refs, depth, work int
}

func (w *typeWriter) write(schema any) string {
	text := unknown
	if node, ok := schema.(*object); ok && w.depth < w.maxDepth && w.work <= maxTypeWork {
		w.depth++
		text = w.writeNode(w.prepare(node))
		w.depth--
	} else if allowed, ok := schema.(bool); ok && !allowed {
		text = "never"
	}
	return w.charge(text)
}

func (w *typeWriter) charge(text string) string {
	w.work += length(text)
	return text
}

func (w *typeWriter) writeNode(node *object) string {
	if ref, ok := node.get("$ref").(string); ok {
		return w.writeRef(ref)
	}
	if value, ok := node.lookUp("const"); ok {
		return stringify(value)
	}
	if values, ok := node.list("enum"); ok {
		return union(each(values, func(value any) string { return w.charge(stringify(value)) }))
	}
	if variants, ok := variantsOf(node); ok {
		return union(each(variants, w.write))
	}
	if parts, ok := node.list("allOf"); ok {
		return intersection(each(parts, w.write))
	}
	// A repeated name is written once, or nesting would double the work at each level.
	return union(each(distinct(typeNames(node)), func(name string) string {
		switch name {
		case "string", "number", "boolean", "null":
			return name
		case "integer":
			return "number"
		case "array":
			return w.writeArray(node)
		case "object":
			return w.writeObject(node)
		}
		return unknown
	}))
}

// typeNames returns the JSON types that node names or implies.
func typeNames(node *object) []string {
	name := func(value any) string {
		text, _ := value.(string)
		return text
	}
	switch list, isList := node.list("type"); {
	case isList:
		return each(list, name)
	case node.has("type"):
		return []string{name(node.get("type"))}
	case node.has("properties") || node.has("additionalProperties") || node.has("required"):
		return []string{"object"}
	case node.has("items") || node.has("prefixItems"):
		return []string{"array"}
	}
	return []string{unknown}
}

func variantsOf(node *object) ([]any, bool) {
	if variants, ok := node.list("anyOf"); ok {
		return variants, true
	}
	return node.list("oneOf")
}

func (w *typeWriter) writeRef(ref string) string {
	if w.refs >= w.maxRefs || slices.Contains(w.openRefs, ref) {
		return unknown
	}
	target := w.resolve(w.charge(ref))
	switch target.(type) {
	case *object, bool:
	default:
		return unknown
	}
	w.refs++
	w.openRefs = append(w.openRefs, ref)
	text := w.write(target)
	w.openRefs = w.openRefs[:len(w.openRefs)-1]
	return text
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// resolve follows a JSON Pointer within the schema. Anything else leads to nil.
func (w *typeWriter) resolve(ref string) any {
	path, local := strings.CutPrefix(ref+"/", "#/")
	if !local {
		return nil
	}
	at := w.root
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		key, err := url.PathUnescape(step)
		if err != nil {
			return nil
		}
		if list, ok := at.([]any); ok && w.listRefs && arrayIndex(key) < uint64(len(list)) {
			at = list[arrayIndex(key)]
		} else {
			parent, _ := at.(*object)
			at = parent.get(pointerEscapes.Replace(key))
		}
	}
	return at
}

func (w *typeWriter) writeArray(node *object) string {
	tuple, itemsIsTuple := node.list("items")
	if node.has("items") && !itemsIsTuple {
		return "Array<" + w.write(node.get("items")) + ">"
	}
	if prefix, ok := node.list("prefixItems"); ok {
		tuple = prefix
	}
	if len(tuple) == 0 {
		return "unknown[]"
	}
	return "[" + strings.Join(each(tuple, w.write), ", ") + "]"
}

// writeObject uses one line, unless a property has a comment.
func (w *typeWriter) writeObject(node *object) string {
	properties := node.child("properties")
	required := map[string]bool{}
	for _, name := range requiredNames(node) {
		required[name] = true
		w.work++
	}
	var lines []string
	commented := false
	for _, name := range slices.SortedFunc(slices.Values(properties.names()), compareUTF16) {
		for _, line := range w.comment(properties.child(name)) {
			lines, commented = append(lines, "// "+line), true
		}
		separator := "?: "
		if required[name] {
			separator = ": "
		}
		lines = append(lines, propertyKey(name)+separator+w.write(properties.get(name))+";")
	}
	if commented {
		lines = each(lines, func(line string) string { return strings.ReplaceAll(line, "\n", "\n  ") })
	}
	if rest, stated := node.lookUp("additionalProperties"); stated && !isFalse(rest) || !stated && len(lines) == 0 {
		lines = append(lines, "[key: string]: "+w.write(rest)+";")
	}
	switch {
	case len(lines) == 0:
		return "{}"
	case commented:
		return "{\n  " + strings.Join(lines, "\n  ") + "\n}"
	}
	return "{ " + strings.Join(lines, " ") + " }"
}

func requiredNames(node *object) []string {
	var names []string
	list, _ := node.list("required")
	for _, entry := range list {
		if name, ok := entry.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

func union(types []string) string {
	switch {
	case len(types) == 0:
		return "never"
	case slices.Contains(types, unknown):
		return unknown
	}
	return strings.Join(distinct(types), " | ")
}

func intersection(types []string) string {
	var parts []string
	for _, part := range types {
		if strings.Contains(part, " | ") {
			parts = append(parts, "("+part+")")
		} else if part != unknown {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return unknown
	}
	return strings.Join(parts, " & ")
}

func each[In, Out any](items []In, convert func(In) Out) []Out {
	out := make([]Out, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

// distinct keeps the first of each, in order. It reuses the storage of items.
func distinct(items []string) []string {
	if len(items) < 2 {
		return items
	}
	seen := make(map[string]bool, len(items))
	return slices.DeleteFunc(items, func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
