package events

import (
	"cmp"
	"strconv"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// Format is the version of the journal format in which this release starts a run.
// A run keeps its format to its end.
const Format = 2

// Limits on single values, in UTF-8 bytes.
const (
	// MaxResultBytes bounds one call's result: its text, or else its JSON, and its images.
	MaxResultBytes = 16 << 20
	// MaxPayloadBytes bounds a run's payloads together, without their keys.
	MaxPayloadBytes = 8 << 20
	// MaxCodeBytes bounds a program's source.
	MaxCodeBytes = 1 << 20
)

// Header opens a journal. With the catalog that it names, it is all that a
// replay needs.
type Header struct {
	Format int    `json:"format"`
	Engine string `json:"engine"`
	Tenant string `json:"tenant"`
	Run    string `json:"run"`
	// Seed is random text from which the program's random numbers follow.
	Seed string `json:"seed"`
	// KeyPrefix is random text that starts the keys of the run's calls. In format 1
	// that is the seed, which every tool therefore learns.
	KeyPrefix string `json:"keyPrefix,omitempty"`
	// Digest is Content.Digest.
	Digest string `json:"digest"`
	Content
	// Catalog is the digest of the granted tools and providers.
	Catalog string `json:"catalog"`
	// Host is the instance that submitted the run. If Pool is set, any instance
	// of that pool may serve it.
	Host string `json:"host"`
	Pool string `json:"pool,omitempty"`
	// Policy, like the catalog, is that of the first submission.
	Policy Policy `json:"policy,omitzero"`
	// Inheritance is set if Continues is, and Guarded if the policy has the guard.
	Inheritance *Inheritance `json:"inheritance,omitempty"`
	Guarded     []Guarded    `json:"guarded,omitempty"`
	// Trace is the submitter's W3C trace context.
	Trace map[string]string `json:"trace,omitempty"`
}

// Content is the part of a submission that a repeat of it must match.
type Content struct {
	Code         string            `json:"code"`
	Payloads     map[string]string `json:"payloads,omitempty"`
	Settings     Settings          `json:"settings"`
	Conversation string            `json:"conversation,omitempty"`
	Scope        map[string]string `json:"scope,omitempty"`
	// Continues names the ended run whose effects this one inherits. Again names the
	// tools whose effects are to run afresh, despite that and despite the guard.
	Continues string   `json:"continues,omitempty"`
	Again     []string `json:"again,omitempty"`
}

// Policy is what a host asks of the fleet for a run, beyond its tools and limits.
type Policy struct {
	// OfferContinues has a failure tell the model how to continue the run.
	OfferContinues bool `json:"offerContinues,omitempty"`
	// Guard stops the run before it repeats an effect of a run of its conversation
	// that failed in the last hour, or has not ended.
	Guard bool `json:"guard,omitempty"`
	// MaxWaitMS is how long the program may sleep or wait for messages, in all.
	MaxWaitMS int64 `json:"maxWaitMs,omitempty"`
	// Caps count over the conversation, or over the chain if there is none.
	Caps []Cap `json:"caps,omitempty"`
}

// Digest identifies the content.
func (c Content) Digest() string {
	return Hash(plainjson.MustMarshal(c))
}

// Settings are the host's options that bear on a run.
type Settings struct {
	ToolName string `json:"toolName"`
	Limits
	// Allowlist is a digest of the host's allowlist, or empty if it has none.
	Allowlist string `json:"allowlist,omitempty"`
}

// Limits bound one run. A character is a Unicode code point.
type Limits struct {
	TimeoutMS        int64 `json:"timeoutMs"`
	MemoryLimitBytes int64 `json:"memoryLimitBytes"`
	MaxLogChars      int   `json:"maxLogChars"`
	MaxResultChars   int   `json:"maxResultChars"`
	MaxArgumentBytes int   `json:"maxArgumentBytes"`
}

// DefaultSettings returns the settings of a host that sets no option.
func DefaultSettings() Settings {
	return Settings{
		ToolName: "fabric_exec",
		Limits: Limits{
			TimeoutMS:        30_000,
			MemoryLimitBytes: 64 << 20,
			MaxLogChars:      20_000,
			MaxResultChars:   40_000,
			MaxArgumentBytes: 256 << 10,
		},
	}
}

// CallKey returns the idempotency key of one of the run's calls. It is the same
// on every node and in every attempt, and differs if a run ID is used again
// after the first run was removed.
func (h *Header) CallKey(call int) string {
	return cmp.Or(h.KeyPrefix, h.Seed) + "-" + strconv.Itoa(call)
}
