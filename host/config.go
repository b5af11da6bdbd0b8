package host

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/engine"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
	"github.com/fabricfleet/fabric/section"
)

// The values of a Config that leaves these fields empty.
const (
	DefaultName     = "pi-fabric"
	DefaultToolName = "fabric_exec"
	DefaultTenant   = wire.DefaultTenant
)

// Engine identifies the engine of a stock node of this release. A run resumes
// only on the engine that started it, or on a later one that accepts its journal.
func Engine() string { return engine.Stock }

// Config sets up a Host. The zero value grants nothing.
type Config struct {
	// Tools are granted to every run that has no Toolset of its own.
	Tools []Tool
	// ToolsFor, if set, picks the tools of such a run instead, when it is
	// submitted and again for each call. It should return a cached Toolset, or
	// nil for the host's own tools.
	ToolsFor func(ctx context.Context, conversation string, scope map[string]string) (*Toolset, error)
	// Allowlist limits every Toolset to these names. Nil means all tools, and
	// empty means none.
	Allowlist []string
	// Providers are granted to every run.
	Providers []Provider
	// Hooks see each call before it starts, in this order.
	Hooks []Hook
	// Caps bound the use of Tools and of the Providers' actions, and of their namesakes
	// in any other Toolset.
	Caps []Cap

	// OfferContinues lets a program continue one that failed, without repeating its
	// effects. The tool gains the arguments continues and again, which a model may
	// use in a Program that has a Conversation.
	OfferContinues bool
	// Guard stops a program before it repeats an effect of a recent run of its
	// conversation that failed or has not ended. It implies OfferContinues, and
	// every Program then needs a Conversation.
	Guard bool
	// MaxWait grants fabric.sleep and fabric.waitFor, for this long in all in one
	// run. It is in whole milliseconds.
	MaxWait time.Duration

	// Name labels the host's errors.
	Name string
	// ToolName is what the model calls.
	ToolName string
	// Limits bound each run. Nil means DefaultLimits.
	Limits *Limits

	// Tenant is the group of hosts that may see and serve one another's runs.
	Tenant string
	// Pool names a group of interchangeable replicas, any of which may serve a
	// run that another submitted.
	Pool string

	// OnError receives the causes that are kept from the model. It may be called
	// concurrently, and its panics are ignored.
	OnError func(error, ErrorInfo)
}

// ErrorInfo says where an internal failure happened.
type ErrorInfo struct {
	Conversation string
	// Run is the run's ID.
	Run string
	// Call is the number of the program's call, or zero if the run itself failed.
	Call int
}

// Limits bound a run and the prompt section. Each must be positive, so start
// from DefaultLimits.
type Limits struct {
	// Timeout counts the time that calls take. It is in whole milliseconds.
	Timeout          time.Duration
	MemoryLimitBytes int64
	MaxLogChars      int
	MaxResultChars   int
	// MaxArgumentBytes bounds one call's JSON arguments.
	MaxArgumentBytes int
	// SectionTokenBudget is the room for tool declarations, at 4 characters a token.
	SectionTokenBudget int
}

// DefaultLimits returns the limits of a Config that sets none.
func DefaultLimits() *Limits {
	limits := events.DefaultSettings().Limits
	return &Limits{
		Timeout:            time.Duration(limits.TimeoutMS) * time.Millisecond,
		MemoryLimitBytes:   limits.MemoryLimitBytes,
		MaxLogChars:        limits.MaxLogChars,
		MaxResultChars:     limits.MaxResultChars,
		MaxArgumentBytes:   limits.MaxArgumentBytes,
		SectionTokenBudget: 3000,
	}
}

func (l *Limits) check() error {
	if l.Timeout <= 0 || l.Timeout%time.Millisecond != 0 {
		return fmt.Errorf("the limit Timeout must be a positive, whole number of milliseconds, not %v", l.Timeout)
	}
	for _, limit := range []struct {
		name  string
		value int64
	}{
		{"MemoryLimitBytes", l.MemoryLimitBytes},
		{"MaxLogChars", int64(l.MaxLogChars)},
		{"MaxResultChars", int64(l.MaxResultChars)},
		{"MaxArgumentBytes", int64(l.MaxArgumentBytes)},
		{"SectionTokenBudget", int64(l.SectionTokenBudget)},
	} {
		if limit.value <= 0 {
			return fmt.Errorf("the limit %s must be positive, not %d", limit.name, limit.value)
		}
	}
	return nil
}

// Check returns the error that New would return for this Config. It needs no connection.
func (c Config) Check() error {
	_, _, err := c.resolve()
	return err
}

// Section returns the prompt section of a host with this Config. It needs no connection.
func (c Config) Section() (string, error) {
	_, tools, err := c.resolve()
	if err != nil {
		return "", err
	}
	return tools.Section(), nil
}

// resolve returns a checked copy with the defaults filled in, and its tools.
func (c Config) resolve() (*Config, *Toolset, error) {
	c.Name = cmp.Or(c.Name, DefaultName)
	c.ToolName = cmp.Or(c.ToolName, DefaultToolName)
	c.Tenant = cmp.Or(c.Tenant, DefaultTenant)
	c.OfferContinues = c.OfferContinues || c.Guard
	c.Limits = new(*cmp.Or(c.Limits, DefaultLimits()))
	c.Allowlist, c.Hooks, c.Providers = slices.Clone(c.Allowlist), slices.Clone(c.Hooks), slices.Clone(c.Providers)
	c.Caps = slices.Clone(c.Caps)
	for i := range c.Providers {
		c.Providers[i].Actions = slices.Clone(c.Providers[i].Actions)
	}
	if err := c.check(); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", c.Name, err)
	}
	tools, err := newToolset(&c, c.Tools)
	if err != nil {
		return nil, nil, err
	}
	if err := c.checkCaps(tools); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", c.Name, err)
	}
	return &c, tools, nil
}

var toolNamePattern = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,128}$`)

func (c *Config) check() error {
	if !toolNamePattern.MatchString(c.ToolName) {
		return fmt.Errorf(`the tool name %.80q must be 1 to 128 letters, digits, "_", "-" or "."`, c.ToolName)
	}
	if err := wire.CheckName("tenant", c.Tenant); err != nil {
		return err
	}
	if c.Pool != "" {
		if err := wire.CheckName("pool", c.Pool); err != nil {
			return err
		}
	}
	for i, hook := range c.Hooks {
		if hook == nil {
			return fmt.Errorf("hook %d is nil", i+1)
		}
	}
	if c.MaxWait < 0 || c.MaxWait%time.Millisecond != 0 {
		return fmt.Errorf("MaxWait must be zero or a positive, whole number of milliseconds, not %v", c.MaxWait)
	}
	return c.Limits.check()
}

func (c *Config) sectionOptions() section.Options {
	return section.Options{
		ToolName:       c.ToolName,
		TokenBudget:    c.Limits.SectionTokenBudget,
		TimeoutMS:      c.Limits.Timeout.Milliseconds(),
		MaxResultChars: c.Limits.MaxResultChars,
		OfferContinues: c.OfferContinues,
		MaxWaitMS:      c.MaxWait.Milliseconds(),
	}
}

func (c *Config) settings() events.Settings {
	settings := events.Settings{ToolName: c.ToolName, Limits: events.Limits{
		TimeoutMS:        c.Limits.Timeout.Milliseconds(),
		MemoryLimitBytes: c.Limits.MemoryLimitBytes,
		MaxLogChars:      c.Limits.MaxLogChars,
		MaxResultChars:   c.Limits.MaxResultChars,
		MaxArgumentBytes: c.Limits.MaxArgumentBytes,
	}}
	if c.Allowlist != nil {
		names := append([]string{}, c.Allowlist...)
		slices.Sort(names)
		settings.Allowlist = events.Hash(plainjson.MustMarshal(slices.Compact(names)))
	}
	return settings
}
