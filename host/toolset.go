package host

import (
	"cmp"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/caps"
	"github.com/fabricfleet/fabric/section"
)

// Toolset is what a run is granted: some tools, less those that the host's
// allowlist leaves out, and the host's providers. It never changes. Making one
// costs time for each tool and using it does not, so keep it between runs.
type Toolset struct {
	config  *Config
	catalog *section.Catalog
	grants  map[grantName]*grant
	caps    []events.Cap
	section func() string
}

type grantName struct {
	name   string
	action bool
}

type grant struct {
	Tool
	// validator is compiled at the first call, since most tools of a large set get none.
	validator func() *validator
}

// Toolset returns a set of tools for WithTools or Config.ToolsFor, on this host.
func (h *Host) Toolset(tools ...Tool) (*Toolset, error) { return newToolset(h.config, tools) }

// SetTools replaces the host's own tools. A run in progress gains no tool, but
// loses those that are gone.
func (h *Host) SetTools(tools ...Tool) error {
	set, err := h.Toolset(tools...)
	if err != nil {
		return err
	}
	h.tools.Store(set)
	return nil
}

// Section returns the prompt section for the host's own tools.
func (h *Host) Section() string { return h.tools.Load().Section() }

// Section returns the prompt section that declares these tools.
func (t *Toolset) Section() string { return t.section() }

// Catalog returns the granted tools and providers, to list, search or describe.
func (t *Toolset) Catalog() *section.Catalog { return t.catalog }

// Definition is the tool that a model is given.
type Definition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

// Definition returns the tool that runs programs. ParseInput reads its arguments.
func (h *Host) Definition() Definition {
	options := h.config.sectionOptions()
	return Definition{Name: options.ToolName, Description: options.ToolDescription(), InputSchema: options.ToolInputSchema()}
}

func newToolset(config *Config, tools []Tool) (*Toolset, error) {
	set := &Toolset{config: config, grants: make(map[grantName]*grant, len(tools))}
	if err := set.fill(tools); err != nil {
		return nil, fmt.Errorf("%s: %w", config.Name, err)
	}
	options := config.sectionOptions()
	options.CapsNotice = caps.Notice(set.caps)
	set.section = sync.OnceValue(func() string { return set.catalog.Render(options) })
	return set, nil
}

func (t *Toolset) fill(tools []Tool) error {
	allowed := make(map[string]bool, len(t.config.Allowlist))
	for _, name := range t.config.Allowlist {
		allowed[name] = true
	}
	var declared []section.Tool
	for _, tool := range tools {
		if tool.Name == t.config.ToolName || t.config.Allowlist != nil && !allowed[tool.Name] {
			continue
		}
		if err := t.add(grantName{name: tool.Name}, tool); err != nil {
			return err
		}
		declared = append(declared, tool.declaration())
	}
	providers := make([]section.Provider, len(t.config.Providers))
	for i, provider := range t.config.Providers {
		providers[i] = section.Provider{Name: provider.Name, Description: provider.Description}
		for _, action := range provider.Actions {
			if err := t.add(grantName{provider.Name + "." + action.Name, true}, action); err != nil {
				return err
			}
			providers[i].Actions = append(providers[i].Actions, action.declaration())
		}
	}
	var err error
	if t.catalog, err = section.NewCatalog(declared, providers); err != nil {
		return err
	}
	return t.gatherCaps()
}

func (t *Toolset) add(name grantName, tool Tool) error {
	if tool.Run == nil {
		return fmt.Errorf("%.80q has no function to run", name.name)
	}
	if tool.ReadAhead && tool.NeedsApproval {
		return fmt.Errorf("%.80q needs approval, so it cannot be read ahead", name.name)
	}
	if tool.InputSchema != nil {
		tool.inputErr = nil
	}
	if tool.OutputSchema != nil {
		tool.outputErr = nil
	}
	if err := cmp.Or(tool.inputErr, tool.outputErr); err != nil {
		return fmt.Errorf("no schema can be derived for %.80q; change the type or set the schema: %w", name.name, err)
	}
	t.grants[name] = &grant{tool, sync.OnceValue(func() *validator { return compile(tool.InputSchema) })}
	return nil
}

func (t Tool) repeatable() bool { return t.Repeatable || t.ReadAhead }

func (t Tool) declaration() section.Tool {
	return section.Tool{
		Name: t.Name, Description: t.Description,
		InputSchema: t.InputSchema, OutputSchema: t.OutputSchema,
		Repeatable: t.repeatable(), ReadAhead: t.ReadAhead, Idempotent: t.Idempotent, Deferred: t.Deferred, Pinned: t.Pinned,
	}
}
