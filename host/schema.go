package host

import (
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Real tools' schemas mix drafts, OpenAPI and plain mistakes, and a validator
// that met those would refuse every call. So it is given only the part that can
// be followed, as draft 2020-12, and the rest is left to the tool.
// sdk/typescript/src/host/schema.ts does the same.

type schemaObject = map[string]any

// checkablePart returns a schema that takes every value that the given one does.
// Its references all point into its own $defs, and none loops.
func checkablePart(document any) schemaObject {
	root, _ := document.(schemaObject)
	dialect, _ := root["$schema"].(string)
	reduce := func(lossy bool) (schemaObject, bool) {
		r := &reducer{document: document, refStandsAlone: strings.Contains(dialect, "draft-0"), lossy: lossy, names: map[string]string{}, defs: schemaObject{}}
		r.name("#")
		for i := 0; i < len(r.refs); i++ {
			r.define(r.refs[i])
		}
		return schemaObject{"$ref": "#/$defs/0", "$defs": r.defs}, r.lost
	}
	schema, lost := reduce(false)
	if lost {
		schema, _ = reduce(true)
	}
	return schema
}

type reducer struct {
	document any
	// refStandsAlone is set for drafts in which keywords beside a $ref mean nothing.
	refStandsAlone bool
	// lost is set once a rule has been left out. The second pass is then lossy: it
	// also leaves out the keywords under which a looser part makes a stricter whole.
	lost, lossy bool
	refs        []string
	names       map[string]string
	// defs holds nil for a definition that is being made.
	defs schemaObject
}

// place says where a subschema stands.
type place struct {
	// nested means that it applies to a part of the value, so a reference from it cannot loop.
	nested bool
	// rebased means that an inner $id has changed what its references mean.
	rebased bool
}

func (r *reducer) name(ref string) string {
	if r.names[ref] == "" {
		r.names[ref] = strconv.Itoa(len(r.refs))
		r.refs = append(r.refs, ref)
	}
	return r.names[ref]
}

// define reports false for a reference that leads back to itself.
func (r *reducer) define(ref string) bool {
	name := r.name(ref)
	if def, begun := r.defs[name]; begun {
		return def != nil
	}
	r.defs[name] = nil
	target := lookUp(r.document, ref)
	if root, ok := target.(schemaObject); ok && ref == "#" {
		root = maps.Clone(root)
		delete(root, "$id")
		target = root
	}
	r.defs[name] = r.schema(target, place{})
	return true
}

func (r *reducer) schema(node any, at place) schemaObject {
	given, ok := node.(schemaObject)
	switch {
	case node == false:
		return schemaObject{"not": schemaObject{}}
	case !ok:
		r.lost = r.lost || node != true
		return schemaObject{}
	}
	if _, ok := given["$id"].(string); ok {
		at.rebased = true
	}
	nullable := given["nullable"] == true
	r.lost = r.lost || nullable
	given = modernized(given, r.refStandsAlone)

	kept := schemaObject{}
	var all []any
	for _, keyword := range slices.Sorted(maps.Keys(given)) {
		switch rule := given[keyword]; {
		case keyword == "dependencies" || keyword == "dependentRequired" || keyword == "dependentSchemas":
			all = append(all, r.dependencies(rule, at)...)
		case keyword == "anyOf" && optional(rule) != nil: // Its fault can then be named.
			all = append(all, unlessNull(r.schema(optional(rule), at)))
		case keyword == "pattern" && holdsOnlyForASCII(rule):
			r.lost = true
			all = append(all, schemaObject{"if": schemaObject{"pattern": `[^\x00-\x7f]`}, "else": schemaObject{"pattern": rule}})
		case keyword == "allOf":
			all = append(all, r.schemas(rule, at)...)
		case keyword == "oneOf" && r.lossy:
			if choices := r.schemas(rule, at); choices != nil {
				all = append(all, schemaObject{"anyOf": choices})
			}
		case r.lossy && slices.Contains(reversingKeywords, keyword):
		default:
			if rule, follows := r.rule(keyword, rule, at); follows {
				kept[keyword] = rule
			}
		}
	}
	if all != nil {
		kept["allOf"] = all
	}
	if given["patternProperties"] != nil && kept["patternProperties"] == nil {
		delete(kept, "additionalProperties")
	}
	if nullable {
		return unlessNull(kept)
	}
	return kept
}

// holdsOnlyForASCII reports a pattern that tools' languages read alike only for ASCII text.
func holdsOnlyForASCII(rule any) bool {
	pattern, _ := rule.(string)
	return wordOrDigit.MatchString(pattern) && compiles(pattern)
}

var (
	reversingKeywords = []string{"not", "if", "then", "else", "maxContains", "unevaluatedItems", "unevaluatedProperties"}
	jsonTypes         = []string{"array", "boolean", "integer", "null", "number", "object", "string"}
)

// rule returns one keyword's rule, if it can be followed.
func (r *reducer) rule(keyword string, rule any, at place) (_ any, follows bool) {
	inside := place{nested: true, rebased: at.rebased}
	number, isNumber := rule.(float64)
	switch keyword {
	case "not", "if", "then", "else":
		return r.schema(rule, at), true
	case "additionalProperties", "contains", "items", "propertyNames", "unevaluatedItems", "unevaluatedProperties":
		return r.schema(rule, inside), true
	case "anyOf", "oneOf", "prefixItems":
		if keyword == "prefixItems" {
			at = inside
		}
		list := r.schemas(rule, at)
		rule, follows = list, list != nil
	case "properties", "patternProperties":
		given, ok := rule.(schemaObject)
		kept := schemaObject{}
		for _, name := range slices.Sorted(maps.Keys(given)) {
			kept[name] = r.schema(given[name], inside)
			ok = ok && (keyword == "properties" || compiles(name) && !wordOrDigit.MatchString(name))
		}
		rule, follows = kept, ok
	case "$ref":
		ref, _ := rule.(string)
		if follows = !at.rebased && lookUp(r.document, ref) != nil && (at.nested || r.define(ref)); follows {
			rule = "#/$defs/" + r.name(ref)
		}
	case "type":
		if name, ok := rule.(string); ok {
			follows = slices.Contains(jsonTypes, name)
		} else {
			rule, follows = distinct(rule, func(name string) bool { return slices.Contains(jsonTypes, name) })
		}
	case "required":
		if list, ok := rule.([]any); ok && len(list) == 0 {
			return nil, false
		}
		rule, follows = distinct(rule, func(string) bool { return true })
	case "pattern":
		pattern, ok := rule.(string)
		follows = ok && compiles(pattern)
	case "const":
		follows = true
	case "enum":
		list, _ := rule.([]any)
		follows = len(list) > 0
	case "uniqueItems":
		_, follows = rule.(bool)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		follows = isNumber
	case "multipleOf":
		follows = number > 0
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
		follows = isNumber && number >= 0 && number <= math.MaxInt32 && number == math.Trunc(number)
	case "format", "$dynamicRef", "$recursiveRef":
	default: // An annotation.
		return nil, false
	}
	r.lost = r.lost || !follows
	return rule, follows
}

func (r *reducer) schemas(rule any, at place) (kept []any) {
	list, _ := rule.([]any)
	for _, node := range list {
		kept = append(kept, r.schema(node, at))
	}
	return kept
}

// dependencies returns a condition for each property that others depend on.
func (r *reducer) dependencies(rule any, at place) (conditions []any) {
	given, _ := rule.(schemaObject)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		then := given[name]
		if names, ok := then.([]any); ok {
			then = schemaObject{"required": names}
		}
		conditions = append(conditions, schemaObject{"if": schemaObject{"type": "object", "required": []any{name}}, "then": r.schema(then, at)})
	}
	return conditions
}

// modernized respells the keywords of earlier drafts.
func modernized(given schemaObject, refStandsAlone bool) schemaObject {
	if ref, ok := given["$ref"]; ok && refStandsAlone {
		return schemaObject{"$ref": ref}
	}
	schema := maps.Clone(given)
	if tuple, ok := schema["items"].([]any); ok {
		schema["prefixItems"], schema["items"] = tuple, true
		if rest, ok := schema["additionalItems"]; ok {
			schema["items"] = rest
		}
	}
	for bound, exclusive := range map[string]string{"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"} {
		if schema[exclusive] == true {
			schema[exclusive] = schema[bound]
			delete(schema, bound)
		}
	}
	return schema
}

// optional returns the other choice of an anyOf that is "this, or null".
func optional(rule any) any {
	if choices, _ := rule.([]any); len(choices) == 2 {
		if last, _ := choices[1].(schemaObject); len(last) == 1 && last["type"] == "null" {
			return choices[0]
		}
	}
	return nil
}

func unlessNull(schema schemaObject) schemaObject {
	return schemaObject{"if": schemaObject{"type": "null"}, "else": schema}
}

// distinct returns a list of names without its repeats, if all of them are valid.
func distinct(rule any, valid func(string) bool) (names []any, ok bool) {
	list, _ := rule.([]any)
	seen := map[string]bool{}
	for _, item := range list {
		name, ok := item.(string)
		if !ok || !valid(name) {
			return nil, false
		}
		if !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names, names != nil
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// lookUp follows a reference that is a JSON pointer into the document, or returns nil.
func lookUp(document any, ref string) any {
	pointer, err := url.PathUnescape(ref)
	tokens := strings.Split(pointer, "/")
	if err != nil || tokens[0] != "#" {
		return nil
	}
	for i := range tokens {
		tokens[i] = pointerEscapes.Replace(tokens[i])
	}
	return valueAt(document, tokens[1:])
}

func valueAt(node any, path []string) any {
	for _, step := range path {
		switch parent := node.(type) {
		case schemaObject:
			node = parent[step]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(parent) {
				return nil
			}
			node = parent[index]
		default:
			return nil
		}
	}
	return node
}
