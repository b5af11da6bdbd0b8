// Package section turns a catalog of tools into what a model reads: TypeScript
// declarations, the prompt section, and search results. It does no I/O.
//
// The TypeScript SDK has the same renderer in src/section, and both check
// testdata/vectors.golden.json. To change the output, edit both, run
// "go test ./section -run SharedVectors -update", and read the diff. With the
// tag external, the tests also compile the declarations with the tsc on PATH.
//
// This package follows JavaScript for the order of integer-like keys, the
// spelling of numbers and the length of strings. It stores a schema's JSON as
// given, without white space. So a schema that JavaScript would respell, as it
// does 1.0, gives the same section in both SDKs but another catalog digest.
package section

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Tool describes a tool, or one action of a provider.
type Tool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description,omitempty"`
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	// Repeatable marks a call that does no harm if it runs twice.
	Repeatable bool `json:"repeatable,omitempty"`
	// ReadAhead marks a repeatable tool that changes nothing, so that its calls may
	// leave before the results that led to them are stored.
	ReadAhead bool `json:"readAhead,omitempty"`
	// Idempotent marks an effect that does no more harm the second time than the
	// first, so that the guard lets a program repeat it.
	Idempotent bool `json:"idempotent,omitempty"`
	// Deferred marks a tool that can be called but is not declared in the section.
	Deferred bool `json:"deferred,omitempty"`
	// Pinned marks a tool that the section declares whatever its budget, even if it is deferred.
	Pinned bool `json:"pinned,omitempty"`
}

// Provider is a namespace of actions that a host grants.
type Provider struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Actions     []Tool `json:"actions"`
}

// Catalog is the tools and providers granted to a run. It is immutable and
// safe for concurrent use. The slices that its methods return are shared, so
// callers must not modify them.
type Catalog struct {
	data []byte
	contents
	// byName holds every spelling of a tool, as an index into contents.Tools.
	byName  map[string]int
	actions map[string]*Tool

	// Built on first use, since most runs never search or render.
	digest      func() string
	searchIndex func() *searchIndex
	spellings   func() []spelling
	members     func() []string
	ranked      func() []int
	described   sync.Map // name to text
}

// contents is a catalog's stored form.
type contents struct {
	Tools     []Tool     `json:"tools"`
	Providers []Provider `json:"providers"`
}

// NewCatalog checks names and schemas, and copies its arguments. The order of
// tools is the order of their declarations.
func NewCatalog(tools []Tool, providers []Provider) (*Catalog, error) {
	all := contents{Tools: append([]Tool{}, tools...), Providers: append([]Provider{}, providers...)}
	// Encoding would mend a name that is not UTF-8, so names are checked before it.
	if err := all.checkNames(); err != nil {
		return nil, err
	}
	for _, tool := range tools {
		if err := checkSchemas("tool", tool.Name, tool); err != nil {
			return nil, err
		}
	}
	for i, provider := range providers {
		all.Providers[i].Actions = append([]Tool{}, provider.Actions...)
		for _, action := range provider.Actions {
			if err := checkSchemas("action", provider.Name+"."+action.Name, action); err != nil {
				return nil, err
			}
		}
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(all); err != nil {
		return nil, fmt.Errorf("encode the catalog: %w", err)
	}
	// Going through the stored form gives a host the very catalog that a node will see.
	return Parse(bytes.TrimSuffix(data.Bytes(), []byte("\n")))
}

// Parse reads what Bytes returned, and checks names as NewCatalog does.
// Schemas are not looked into until a declaration is needed.
func Parse(data []byte) (*Catalog, error) {
	var all *contents
	if err := json.Unmarshal(data, &all); err != nil {
		return nil, fmt.Errorf("the catalog is malformed: %w", err)
	}
	if all == nil {
		return nil, errors.New("the catalog is malformed: it is null, not an object")
	}
	if err := all.checkNames(); err != nil {
		return nil, err
	}
	c := &Catalog{data: slices.Clone(data), contents: *all}
	c.indexNames()
	c.digest = sync.OnceValue(func() string {
		sum := sha256.Sum256(c.data)
		return hex.EncodeToString(sum[:])
	})
	c.searchIndex = sync.OnceValue(c.buildSearchIndex)
	c.spellings = sync.OnceValue(c.buildSpellings)
	c.members = sync.OnceValue(c.declareTools)
	c.ranked = sync.OnceValue(c.rankTools)
	return c, nil
}

func (c *Catalog) indexNames() {
	c.byName = make(map[string]int, len(c.Tools()))
	for i, tool := range c.Tools() {
		c.byName[tool.Name] = i
	}
	for i, tool := range c.Tools() {
		alias := identifier(tool.Name)
		if _, taken := c.byName[alias]; !taken {
			c.byName[alias] = i
		}
	}
	c.actions = map[string]*Tool{}
	for _, provider := range c.Providers() {
		for i, action := range provider.Actions {
			c.actions[provider.Name+"."+action.Name] = &provider.Actions[i]
		}
	}
}

// Bytes returns the catalog as JSON. For a parsed catalog it is exactly what Parse was given.
func (c *Catalog) Bytes() []byte { return slices.Clip(c.data) }

// Digest returns the SHA-256 of Bytes, in hex.
func (c *Catalog) Digest() string { return c.digest() }

// Tools returns the tools in their given order, deferred ones included.
func (c *Catalog) Tools() []Tool { return slices.Clip(c.contents.Tools) }

// Providers returns the providers in their given order.
func (c *Catalog) Providers() []Provider { return slices.Clip(c.contents.Providers) }

// Tool finds a tool by its name or its identifier, as look_up finds "look-up".
// An exact name wins a collision, and otherwise the earlier tool does.
func (c *Catalog) Tool(name string) (Tool, bool) {
	i, ok := c.byName[name]
	if !ok {
		return Tool{}, false
	}
	return c.contents.Tools[i], true
}

// Action finds an action by "provider.action". The result's Name is the action's alone.
func (c *Catalog) Action(ref string) (Tool, bool) {
	action, ok := c.actions[ref]
	if !ok {
		return Tool{}, false
	}
	return *action, true
}
