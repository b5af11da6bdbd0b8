package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// validator checks arguments against a schema. A nil one takes any object.
type validator struct {
	schema *jsonschema.Resolved
}

// compile returns nil for a schema that the library cannot follow.
func compile(raw json.RawMessage) *validator {
	var schema jsonschema.Schema
	if json.Unmarshal(raw, &schema) != nil || !refsEnd(&schema) {
		return nil
	}
	switch strings.TrimSuffix(strings.Replace(schema.Schema, "http:", "https:", 1), "#") {
	case "", "https://json-schema.org/draft/2020-12/schema":
		schema.Schema = ""
	case "https://json-schema.org/draft-07/schema":
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	default: // The library would compile it, and then refuse every value.
		return nil
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil
	}
	return &validator{resolved}
}

// The library wraps its message once for each schema that it entered.
var enteredSchemas = regexp.MustCompile(`^(?:validating (\S+): )+`)

// problem says what is wrong with the arguments, or returns "".
func (v *validator) problem(args json.RawMessage) string {
	if !bytes.HasPrefix(args, []byte("{")) {
		return "they must be an object"
	}
	if v == nil {
		return ""
	}
	var value any
	if err := json.Unmarshal(args, &value); err != nil {
		return decodingProblem(err)
	}
	err := v.schema.Validate(value)
	if err == nil {
		return ""
	}
	problem := err.Error()
	if entered := enteredSchemas.FindStringSubmatch(problem); entered != nil {
		problem = problem[len(entered[0]):]
		if place := entered[1]; strings.HasPrefix(place, "/") {
			problem = strings.ReplaceAll(place, "/properties/", "/")[1:] + ": " + problem
		}
	}
	return strings.ReplaceAll(problem, "<invalid reflect.Value>", "null")
}

// decodingProblem words an error of encoding/json without the host's type names.
func decodingProblem(err error) string {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return strings.TrimPrefix(fmt.Sprintf("%s: this %s is of the wrong type or out of range", mismatch.Field, mismatch.Value), ": ")
	}
	return err.Error()
}

func invalidArguments(name, problem string) error {
	const endChars = 300 // A problem quotes the value, which may be large, before it says what is wrong.
	if chars := []rune(problem); len(chars) > 2*endChars {
		problem = string(chars[:endChars]) + "…" + string(chars[len(chars)-endChars:])
	}
	return Refuse("Invalid arguments for %s: %s", name, problem)
}

// refsEnd reports whether following a schema's references is sure to end. The
// library would overflow the stack, which no recover survives, on references
// that lead back to themselves without descending into the value.
func refsEnd(schema *jsonschema.Schema) bool {
	var document any // As the library read it, which is without regard to case.
	if data, err := json.Marshal(schema); err != nil || json.Unmarshal(data, &document) != nil {
		return false
	}
	walk := refWalk{document: document, open: map[string]bool{}}
	return walk.everywhere(document, true)
}

type refWalk struct {
	document any
	open     map[string]bool // False once a reference is known to end.
	refs     bool
	bases    bool
}

func (w *refWalk) everywhere(node any, root bool) bool {
	switch node := node.(type) {
	case []any:
		return !slices.ContainsFunc(node, func(item any) bool { return !w.everywhere(item, false) })
	case map[string]any:
		if _, dynamic := node["$dynamicRef"].(string); dynamic {
			return false
		}
		if _, base := node["$id"].(string); base && !root {
			w.bases = true
		}
		if ref, ok := node["$ref"].(string); ok {
			w.refs = true
			if !w.follow(ref) {
				return false
			}
		}
		for _, child := range node {
			if !w.everywhere(child, false) {
				return false
			}
		}
	}
	return !w.refs || !w.bases // An inner $id changes what a reference means.
}

func (w *refWalk) follow(ref string) bool {
	if open, seen := w.open[ref]; seen {
		return !open
	}
	w.open[ref] = true
	target, found := w.lookUp(ref)
	if !found || !w.inPlace(target) {
		return false
	}
	w.open[ref] = false
	return true
}

// inPlace follows the keywords that apply to the same value as their schema.
func (w *refWalk) inPlace(node any) bool {
	switch node := node.(type) {
	case []any:
		return !slices.ContainsFunc(node, func(item any) bool { return !w.inPlace(item) })
	case map[string]any:
		if ref, ok := node["$ref"].(string); ok && !w.follow(ref) {
			return false
		}
		next := []any{node["allOf"], node["anyOf"], node["oneOf"], node["not"], node["if"], node["then"], node["else"]}
		for _, keyword := range []string{"dependentSchemas", "dependencies"} {
			schemas, _ := node[keyword].(map[string]any)
			for _, schema := range schemas {
				next = append(next, schema)
			}
		}
		return w.inPlace(next)
	}
	return true
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func (w *refWalk) lookUp(ref string) (any, bool) {
	pointer, err := url.PathUnescape(ref)
	tokens := strings.Split(pointer, "/")
	if err != nil || tokens[0] != "#" {
		return nil, false
	}
	node := w.document
	for _, token := range tokens[1:] {
		switch parent := node.(type) {
		case map[string]any:
			node = parent[pointerEscapes.Replace(token)]
		case []any:
			index, err := strconv.Atoi(token)
			if err != nil || index < 0 || index >= len(parent) {
				return nil, false
			}
			node = parent[index]
		default:
			return nil, false
		}
	}
	return node, node != nil
}
