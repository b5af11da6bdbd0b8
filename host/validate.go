package host

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const (
	maxListedProblems = 3
	maxQuotedChars    = 120
	schemaURL         = "urn:fabric:arguments"
)

// validator checks arguments against a schema. A nil one takes any object.
type validator struct {
	document schemaObject
	schema   *jsonschema.Schema
}

func compile(raw json.RawMessage) *validator {
	var given any
	if json.Unmarshal(raw, &given) != nil {
		return nil
	}
	document, compiler := checkablePart(given), jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseRegexpEngine(compilePattern)
	if compiler.AddResource(schemaURL, document) != nil {
		return nil
	}
	schema, err := compiler.Compile(schemaURL)
	if err != nil {
		return nil
	}
	return &validator{document, schema}
}

// fault is one broken rule.
type fault struct{ path, keyword, sentence string }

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
	failure, failed := errors.AsType[*jsonschema.ValidationError](v.schema.Validate(value))
	if !failed {
		return ""
	}
	// One fault is named for each value. Going backwards through the keywords puts "type" early.
	faults := v.faults(nil, failure, value)
	slices.SortFunc(faults, func(a, b fault) int { return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(b.keyword, a.keyword)) })
	faults = slices.CompactFunc(faults, func(a, b fault) bool { return a.path == b.path })
	var sentences []string
	for _, fault := range faults[:min(len(faults), maxListedProblems)] {
		sentences = append(sentences, fault.sentence)
	}
	if more := len(faults) - maxListedProblems; more > 0 {
		sentences = append(sentences, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(sentences, "; ")
}

// faults appends the broken rules that a failure stands for.
func (v *validator) faults(found []fault, failure *jsonschema.ValidationError, args any) []fault {
	path, keyword := strings.Join(failure.InstanceLocation, "."), "not"
	switch cause := failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, inner := range failure.Causes {
			found = v.faults(found, inner, args)
		}
		return found
	case *kind.Required:
		for _, name := range cause.Missing {
			path := strings.Join(append(slices.Clip(failure.InstanceLocation), name), ".")
			found = append(found, fault{path, "required", path + " is missing"})
		}
		return found
	case *kind.PropertyNames: // The library does not say which object has it.
		return append(found, fault{cause.Property, "propertyNames", "the name " + quoted(cause.Property) + ` breaks the rule "propertyNames"`})
	case *kind.Not:
	default:
		keyword = cause.KeywordPath()[0]
	}

	_, pointer, _ := strings.Cut(failure.SchemaURL, "#")
	schema, _ := lookUp(v.document, "#"+pointer).(schemaObject)
	rule := quoted(keyword)
	switch sub, _ := schema[keyword].(schemaObject); keyword {
	case "not":
		if len(sub) == 0 && path != "" {
			return append(found, fault{path, keyword, path + " is not allowed"})
		}
	case "anyOf", "oneOf", "contains":
	default:
		rule += ": " + quoted(schema[keyword])
	}
	if path == "" {
		return append(found, fault{path, keyword, "they break the rule " + rule})
	}
	return append(found, fault{path, keyword, path + " is " + described(valueAt(args, failure.InstanceLocation)) + ", which breaks the rule " + rule})
}

func described(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "an object"
	case []any:
		return fmt.Sprintf("an array of length %d", len(value))
	}
	return quoted(value)
}

func quoted(value any) string { return clipped(plainjson.MustMarshal(value), maxQuotedChars) }

// clipped returns the start of some JSON.
func clipped(text []byte, chars int) string {
	shown := fmt.Sprintf("%.*s", chars, text)
	if len(shown) < len(text) {
		shown += "…"
	}
	return shown
}

// decodingProblem words an error of encoding/json without the host's type names.
func decodingProblem(err error) string {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return strings.TrimPrefix(fmt.Sprintf("%s: this %s is of the wrong type or out of range", mismatch.Field, mismatch.Value), ": ")
	}
	return err.Error()
}

func invalidArguments(name, problem string) error {
	const endChars = 300 // A path holds names from the arguments, which can be of any length.
	if chars := []rune(problem); len(chars) > 2*endChars {
		problem = string(chars[:endChars]) + "…" + string(chars[len(chars)-endChars:])
	}
	return Refuse("Invalid arguments for %s: %s", name, problem)
}
