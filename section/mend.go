package section

import "slices"

// ownKeywords give a schema a type without help from another schema.
var ownKeywords = []string{"type", "properties", "required", "additionalProperties", "items", "prefixItems"}

// mend rewrites a schema whose type would mislead a model or fail to compile,
// and returns any other as it is. It looks at one level only.
func mend(node *object) *object {
	if _, isEnum := node.list("enum"); isEnum || node.has("const") {
		return node
	}
	if parts := composedParts(node); len(parts) > 0 {
		return mendComposition(node, parts)
	}
	names := typeNames(node)
	if len(node.child("properties").names()) > 0 && hasShape(node.get("additionalProperties")) && slices.Contains(names, "object") {
		return splitIndexSignature(node, names)
	}
	if prefix, _ := node.list("prefixItems"); len(prefix) > 0 {
		return mendTuple(node, prefix)
	}
	return node
}

// composedParts returns the other schemas that node demands, of which a type would show only the first kind.
func composedParts(node *object) []*object {
	var parts []*object
	if ref, ok := node.get("$ref").(string); ok {
		parts = append(parts, single("$ref", ref))
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		if list, ok := node.list(keyword); ok {
			parts = append(parts, single(keyword, list))
		}
	}
	return parts
}

// mendComposition keeps $ref, anyOf, oneOf and allOf from hiding each other, or what stands beside them.
func mendComposition(node *object, parts []*object) *object {
	own := pick(node, ownKeywords)
	var all []any
	if len(own.child("properties").names()) > 0 || hasShape(own.get("items")) {
		all = append(all, own)
	} else if len(parts) == 1 {
		if onlyConstrains(parts[0]) {
			return own
		}
		return node
	}
	for _, part := range parts {
		keyword := part.keys[0]
		switch list, isList := part.list(keyword); {
		case keyword == "allOf":
			all = append(all, each(list, showRequired)...)
		case isList:
			all = append(all, single(keyword, each(list, showRequired)))
		default:
			all = append(all, part)
		}
	}
	return single("allOf", all)
}

// onlyConstrains reports a part with no type to show, such as a choice between two formats.
func onlyConstrains(part *object) bool {
	if variants, ok := variantsOf(part); ok {
		return slices.ContainsFunc(variants, func(variant any) bool { return !hasShape(variant) && !isFalse(variant) })
	}
	all, ok := part.list("allOf")
	return ok && !slices.ContainsFunc(all, func(entry any) bool { return hasShape(entry) || isFalse(entry) })
}

// showRequired turns {"required":["id"]} into { id: unknown; }, so that "id or email" can be read from a union.
func showRequired(schema any) any {
	node, _ := schema.(*object)
	required := requiredNames(node)
	if len(required) == 0 || len(composedParts(node)) > 0 {
		return schema
	}
	properties := pick(node.child("properties"), node.child("properties").names())
	for _, name := range required {
		if !properties.has(name) {
			properties.set(name, true)
		}
	}
	shown := pick(node, node.names())
	shown.set("properties", properties)
	return shown
}

// splitIndexSignature moves the type of other keys to an object of its own,
// because TypeScript demands that named properties fit the index signature beside them.
func splitIndexSignature(node *object, names []string) *object {
	both := single("allOf", []any{pick(node, []string{"properties", "required"}), pick(node, []string{"additionalProperties"})})
	others := slices.DeleteFunc(names, func(name string) bool { return name == "object" })
	if len(others) == 0 {
		return both
	}
	rest := pick(node, ownKeywords)
	rest.set("type", each(others, func(name string) any { return name }))
	return single("anyOf", []any{both, rest})
}

// mendTuple keeps items from hiding prefixItems.
func mendTuple(node *object, prefix []any) *object {
	rest, stated := node.lookUp("items")
	if _, isList := rest.([]any); !stated || isList {
		return node
	}
	mended := pick(node, slices.DeleteFunc(slices.Clone(ownKeywords), func(keyword string) bool { return keyword == "items" }))
	if !isFalse(rest) {
		mended.set("items", single("anyOf", append(slices.Clone(prefix), rest)))
	}
	return mended
}

func hasShape(schema any) bool {
	node, _ := schema.(*object)
	return slices.ContainsFunc(ownKeywords, node.has) || node.has("const") || node.has("enum") || len(composedParts(node)) > 0
}

func pick(node *object, keys []string) *object {
	picked := &object{}
	for _, key := range keys {
		if value, ok := node.lookUp(key); ok {
			picked.set(key, value)
		}
	}
	return picked
}

func single(key string, value any) *object {
	return &object{keys: []string{key}, values: map[string]any{key: value}}
}
