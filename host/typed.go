package host

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// Func makes a Tool of a typed function, with schemas derived from its types.
//
// In is a struct or a map. A field is required unless its json tag says
// omitempty or omitzero, and its jsonschema tag is its description. If Out is
// string or Output the tool gives text, and otherwise structured output.
//
// A type that has no schema, such as a recursive one, is an error when the tool
// is granted, unless the Tool's schema has been set by then.
func Func[In, Out any](name, description string, run func(context.Context, In) (Out, error), options ...ToolOption) Tool {
	tool := Tool{Name: name, Description: description, Run: typedHandler(run)}
	tool.InputSchema, tool.inputErr = inputSchemaOf(reflect.TypeFor[In]())
	if out := reflect.TypeFor[Out](); out != reflect.TypeFor[string]() && out != reflect.TypeFor[Output]() {
		tool.OutputSchema, tool.outputErr = schemaOf(out)
	}
	for _, option := range options {
		option(&tool)
	}
	return tool
}

// ToolOption sets a field of the Tool that Func makes.
type ToolOption func(*Tool)

// Repeatable sets Tool.Repeatable.
func Repeatable() ToolOption { return func(t *Tool) { t.Repeatable = true } }

// ReadAhead sets Tool.ReadAhead.
func ReadAhead() ToolOption { return func(t *Tool) { t.ReadAhead = true } }

// Idempotent sets Tool.Idempotent.
func Idempotent() ToolOption { return func(t *Tool) { t.Idempotent = true } }

// Deferred sets Tool.Deferred.
func Deferred() ToolOption { return func(t *Tool) { t.Deferred = true } }

// Pinned sets Tool.Pinned.
func Pinned() ToolOption { return func(t *Tool) { t.Pinned = true } }

// NeedsApproval sets Tool.NeedsApproval.
func NeedsApproval() ToolOption { return func(t *Tool) { t.NeedsApproval = true } }

// RecoverWith sets Tool.Recover to a typed function. CallFrom gives it the call's key.
func RecoverWith[In, Out any](recovery func(context.Context, In) (Out, error)) ToolOption {
	return func(t *Tool) { t.Recover = typedHandler(recovery) }
}

// hostFault marks an error of the SDK's own, which a tool's error text must not carry.
type hostFault struct{ error }

func (f hostFault) Unwrap() error { return f.error }

func typedHandler[In, Out any](run func(context.Context, In) (Out, error)) Handler {
	if run == nil {
		return nil
	}
	return func(ctx context.Context, call Call) (Output, error) {
		var in In
		if err := json.Unmarshal(call.Args, &in); err != nil {
			return Output{}, invalidArguments(call.Name, decodingProblem(err))
		}
		out, err := run(ctx, in)
		if err != nil {
			return Output{}, err
		}
		switch out := any(&out).(type) {
		case *Output:
			return *out, nil
		case *string:
			if *out != "" { // Empty text would be an action's null.
				return Output{Text: *out}, nil
			}
		}
		data, err := plainjson.Marshal(out)
		if err != nil {
			return Output{}, hostFault{fmt.Errorf("%w: %w", errUnencodable, err)}
		}
		return Output{JSON: data}, nil
	}
}

func inputSchemaOf(t reflect.Type) (json.RawMessage, error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t.Kind() == reflect.Interface || t == reflect.TypeFor[json.RawMessage]():
		return json.RawMessage(`{"type":"object"}`), nil
	case t.Kind() != reflect.Struct && t.Kind() != reflect.Map:
		return nil, fmt.Errorf("arguments are an object, so %v must be a struct or a map", t)
	}
	return schemaOf(t)
}

// Types that encoding/json does not write as the arrays they are in Go.
var schemaOptions = &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[json.RawMessage](): {},
	reflect.TypeFor[json.Number]():     {Type: "number"},
	reflect.TypeFor[[]byte]():          {Types: []string{"null", "string"}, ContentEncoding: "base64"},
}}

func schemaOf(t reflect.Type) (json.RawMessage, error) {
	schema, err := jsonschema.ForType(t, schemaOptions)
	if err != nil {
		return nil, err
	}
	data, err := plainjson.Marshal(schema)
	if string(data) == "true" { // Not every reader of schemas takes a boolean at the top.
		data = []byte("{}")
	}
	return data, err
}
