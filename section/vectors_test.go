package section

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// vector is an input that this package and the TypeScript SDK must treat alike.
type vector struct {
	Name string
	contents
	Options Options
	// Respelt marks JSON that JavaScript writes otherwise, so that only the section is the same.
	Respelt bool
}

func vectors(t *testing.T) []vector {
	var all []vector
	readJSON(t, "testdata/vectors.json", &all)
	return all
}

func referenceCatalog(t *testing.T, c referenceCase) *Catalog {
	return mustCatalog(t, slices.DeleteFunc(c.Tools, func(tool Tool) bool { return tool.Name == "" }), nil)
}

// sdk/typescript/test/section.test.ts checks the same golden file.
func TestSharedVectors(t *testing.T) {
	type result struct {
		Error   string   `json:"error,omitempty"`
		Bytes   string   `json:"bytes,omitempty"`
		Section []string `json:"section,omitempty"`
	}
	results := map[string]result{}
	for _, v := range vectors(t) {
		catalog, err := NewCatalog(v.Tools, v.Providers)
		if err != nil {
			results[v.Name] = result{Error: err.Error()}
			continue
		}
		r := result{Section: strings.Split(catalog.Render(v.Options), "\n")}
		if !v.Respelt {
			r.Bytes = string(catalog.Bytes())
		}
		results[v.Name] = r
	}
	reference := map[string]string{}
	for _, c := range referenceCases(t) {
		reference[c.Name] = fmt.Sprintf("%x", sha256.Sum256([]byte(referenceCatalog(t, c).Render(Options{TokenBudget: 1 << 20}))))
	}
	continuing := Options{ToolName: "run_code", OfferContinues: true}
	var got bytes.Buffer
	encoder := json.NewEncoder(&got)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(map[string]any{
		"toolDescription": ToolDescription("run_code"), "toolInputSchema": string(ToolInputSchema()),
		"continuingToolDescription": continuing.ToolDescription(), "continuingToolInputSchema": string(continuing.ToolInputSchema()),
		"results": results, "reference": reference,
	})
	if err != nil {
		t.Fatal(err)
	}
	const path = "testdata/vectors.golden.json"
	if *update {
		if err := os.WriteFile(path, got.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got.String() != strings.ReplaceAll(string(want), "\r\n", "\n") {
		t.Errorf("%s is out of date: run this test with -update, read the diff, and change the TypeScript SDK to match", path)
	}
}
