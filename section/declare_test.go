package section

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

type referenceCase struct {
	Name    string
	Tools   []Tool
	Globals []struct {
		Tool
		Signature string
	}
	Identifiers []string
	Expected    string
}

// referenceCases holds the output of renderDeclarations in @earendil-works/pi-codemode 1.10.0.
func referenceCases(t testing.TB) []referenceCase {
	t.Helper()
	var file struct{ Cases []referenceCase }
	readJSON(t, "testdata/declarations.json", &file)
	if len(file.Cases) == 0 {
		t.Fatal("no cases")
	}
	return file.Cases
}

func readJSON(t testing.TB, path string, into any) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, into); err != nil {
		t.Fatal(err)
	}
}

func asGiven(node *object) *object { return node }

// unmended declares a case with nothing mended. A catalog has no plain
// functions or given signatures, so those are laid out here.
func (c referenceCase) unmended() string {
	var blocks, owners []string
	if len(c.Tools) > 0 {
		blocks = append(blocks, namespace("tools", each(c.Tools, func(tool Tool) string {
			return member(tool.Description, identifier(tool.Name), signature(tool, inputStyles, fullStyles, asGiven))
		})))
	}
	members := map[string][]string{}
	for _, global := range c.Globals {
		if global.Signature == "" {
			global.Signature = signature(global.Tool, fullStyles, fullStyles, asGiven)
		}
		if owner, action, ok := strings.Cut(global.Name, "."); ok {
			owners = append(owners, owner)
			members[owner] = append(members[owner], member(global.Description, action, global.Signature))
		} else {
			blocks = append(blocks, docComment(global.Description, "")+"declare function "+global.Name+global.Signature+";")
		}
	}
	for _, owner := range distinct(owners) {
		blocks = append(blocks, namespace(owner, members[owner]))
	}
	return strings.Join(blocks, "\n\n")
}

func TestRendererMatchesTheReference(t *testing.T) {
	for _, c := range referenceCases(t) {
		if got := c.unmended(); got != c.Expected {
			t.Errorf("%s:\n got %s\nwant %s", c.Name, got, c.Expected)
		}
		for i, want := range c.Identifiers {
			if got := identifier(c.Tools[i].Name); got != want {
				t.Errorf("%s: identifier(%q) = %q, want %q", c.Name, c.Tools[i].Name, got, want)
			}
		}
	}
}

func TestSectionDepartsFromTheReferenceOnlyToMend(t *testing.T) {
	mended := map[string]bool{
		"additionalProperties": true, "nested comments indent": true, "arrays and tuples": true, "anyOf and oneOf": true,
		"anyOf beside properties hides the properties": true, "identifiers: reserved and inherited names": true,
		"identifiers: collisions are declared twice": true,
	}
	for _, c := range referenceCases(t) {
		if len(c.Globals) > 0 || strings.Contains(c.Name, "empty and non-ASCII") {
			continue // No catalog has plain functions or a nameless tool.
		}
		catalog := mustCatalog(t, c.Tools, nil)
		if got := catalog.declarations(catalog.members()); (got != c.Expected) != mended[c.Name] {
			t.Errorf("%s: want mended = %v\n      got %s\nreference %s", c.Name, mended[c.Name], got, c.Expected)
		}
	}
}

func TestMendedSchemas(t *testing.T) {
	const id = `"properties":{"id":{"type":"string"}}`
	for schema, want := range map[string]string{
		`{"properties":{"id":{"type":"string"},"email":{"type":"string"}},"anyOf":[{"required":["id"]},{"required":["email"]}]}`: `{ email?: string; id?: string; } & ({ id: unknown; } | { email: unknown; })`,

		`{` + id + `,"oneOf":[{"properties":{"a":{"const":1}}},{"not":{}}]}`:                 `{ id?: string; }`,
		`{` + id + `,"allOf":[{"if":{},"then":{}},{"properties":{"a":{"const":1}}}]}`:        `{ id?: string; } & { a?: 1; }`,
		`{` + id + `,"$ref":"#/$defs/A","$defs":{"A":{"properties":{"a":{"const":1}}}}}`:     `{ id?: string; } & { a?: 1; }`,
		`{` + id + `,"additionalProperties":{"type":"number"}}`:                              `{ id?: string; } & { [key: string]: number; }`,
		`{` + id + `,"additionalProperties":{"type":"number"},"type":["object","null"]}`:     `{ id?: string; } & { [key: string]: number; } | null`,
		`{` + id + `,"additionalProperties":{}}`:                                             `{ id?: string; [key: string]: unknown; }`,
		`{"type":"string","anyOf":[{"format":"date"},{"format":"time"}]}`:                    `string`,
		`{"type":"string","allOf":[{"minLength":1}]}`:                                        `string`,
		`{"type":"array","items":{"type":"string"},"oneOf":[{"minItems":2},{"maxItems":0}]}`: `Array<string>`,
		`{"anyOf":[{"const":1},{"const":2}],"allOf":[{"type":"number"}]}`:                    `(1 | 2) & number`,
		`{"prefixItems":[{"type":"string"},{"type":"number"}],"items":false}`:                `[string, number]`,
		`{"prefixItems":[{"type":"string"}],"items":{"type":"number"}}`:                      `Array<string | number>`,
	} {
		if got := typeOf(decode([]byte(schema)), inputStyles, mend); got != want {
			t.Errorf("%s\n got %s\nwant %s", schema, got, want)
		}
	}
}

// doubling returns a schema with 2^levels leaves.
func doubling(levels int, leaf string) json.RawMessage {
	var defs strings.Builder
	for i := range levels {
		fmt.Fprintf(&defs, `"d%d":{"properties":{"l":{"$ref":"#/$defs/d%d"},"r":{"$ref":"#/$defs/d%[2]d"}}},`, i, i+1)
	}
	return fmt.Appendf(nil, `{"$ref":"#/$defs/d0","$defs":{%s"d%d":%s}}`, defs.String(), levels, leaf)
}

func nested(open, leaf, end string, levels int) json.RawMessage {
	return json.RawMessage(strings.Repeat(open, levels) + leaf + strings.Repeat(end, levels))
}

func TestSchemasThatBlowUpStayBounded(t *testing.T) {
	for name, schema := range map[string]json.RawMessage{
		"shared definitions": doubling(60, `{"type":"string"}`),
		"large shared leaf":  doubling(8, `{"const":"`+strings.Repeat("x", 1<<19)+`"}`),
		"repeated types":     nested(`{"type":["array","array"],"items":`, `true`, `}`, 60),
		"deep comments":      nested(`{"description":"d","properties":{"a":`, `true`, `}}`, 4000),
	} {
		catalog := mustCatalog(t, []Tool{{Name: "t", InputSchema: schema, OutputSchema: schema}}, nil)
		if text := catalog.Render(Options{TokenBudget: 1 << 30}); len(text) > 50000 || !strings.Contains(text, "  t(args: ") {
			t.Errorf("%s: the section has %d bytes: %.2000s", name, len(text), text)
		}
		if text, _ := catalog.Describe("t"); len(text) > 2*maxDescribedChars+100 || strings.Contains(text, "args: unknown") {
			t.Errorf("%s: the description has %d bytes: %.200s", name, len(text), text)
		}
	}
}

func TestDescribeShowsWhatTheSectionHasNoRoomFor(t *testing.T) {
	schema := `{"properties":{"a":{"description":"` + strings.Repeat("x", 40000) + `","anyOf":[{"type":"string"},{"type":"null"}]},` +
		`"b":{"$ref":"#/properties/a/anyOf/0"}}}`
	catalog := mustCatalog(t, []Tool{{Name: "big-one", Description: " Big. ", InputSchema: []byte(schema)}}, nil)
	const want = "Big.\n\ndeclare const tools: {\n  big_one(args: { a?: string | null; b?: string; }): Promise<string>;\n};"
	for _, name := range []string{"big-one", "big_one", "big_one"} {
		if got, ok := catalog.Describe(name); !ok || got != want {
			t.Errorf("Describe(%q) = %q, want %q", name, got, want)
		}
	}
	if got, ok := catalog.Describe("toString"); ok {
		t.Errorf("described a tool that is not granted: %q", got)
	}
}
