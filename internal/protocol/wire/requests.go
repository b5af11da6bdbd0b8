package wire

import (
	"encoding/json"

	"github.com/fabricfleet/fabric/events"
)

// Host identifies the instance that offers to serve a run.
type Host struct {
	// Instance is random, and new in each process.
	Instance string `json:"instance"`
	// Clock is the instance's monotonic clock when it sent this, in milliseconds.
	Clock int64  `json:"clock"`
	Pool  string `json:"pool,omitempty"`
}

// Submit starts a run, or attaches to it if it exists with the same content.
// The reply is a State. Settings that are left out take their defaults.
type Submit struct {
	// A submission that has Needs gives its ID as Run, so that a node too old to
	// know of Needs refuses it.
	ID  string `json:"id"`
	Run string `json:"run,omitempty"`
	// Needs names the features without which the run must not start.
	Needs []string `json:"needs,omitempty"`
	events.Content
	Policy events.Policy `json:"policy,omitzero"`
	// CatalogDigest is enough once the fleet holds the catalog. Until then the
	// reply is CodeNeedCatalog, and the host sends Catalog. The digest is the
	// SHA-256 of that field's bytes. With neither, the run is granted nothing.
	CatalogDigest string            `json:"catalogDigest,omitempty"`
	Catalog       json.RawMessage   `json:"catalog,omitempty"`
	Host          Host              `json:"host"`
	Trace         map[string]string `json:"trace,omitempty"`
}

// The features that a submission may need.
const (
	NeedsRepair = "repair" // Continues, Again or the guard.
	NeedsCaps   = "caps"
	NeedsWaits  = "waits" // MaxWaitMS.
)

// Attach makes an instance the one that serves a run. The reply is a State.
type Attach struct {
	ID   string `json:"id"`
	Host Host   `json:"host"`
	// Again marks the periodic repeat of a host that is waiting for the outcome.
	// Unless the first attach was lost, it takes the run from no instance that is
	// still serving it.
	Again bool `json:"again,omitempty"`
}

// Status asks for a run's State and changes nothing.
type Status struct {
	ID string `json:"id"`
}

// Cancel stops a run. The reply, a State, comes once the cancel is stored; the
// outcome may follow later.
type Cancel struct {
	ID     string `json:"id"`
	Reason string `json:"reason,omitempty"`
}

// Decide approves or denies calls that await a decision. The reply is a State,
// whose Decisions say what stands for each of the calls: the first one wins.
type Decide struct {
	ID      string `json:"id"`
	Calls   []int  `json:"calls"`
	Approve bool   `json:"approve"`
	By      string `json:"by"`
	Reason  string `json:"reason,omitempty"`
	// Settle, in place of Calls, is a verdict on an effect that may have run. The
	// reply's Verdicts has the one that stands: the first one wins.
	Settle *Settle `json:"settle,omitempty"`
}

// Settle says whether an effect ran, and with what result.
type Settle struct {
	Call  int             `json:"call"`
	Ran   bool            `json:"ran"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Send gives a run an event, for fabric.waitFor. The reply, a State, comes once that
// is stored. A repeat with the same EventID is stored once.
type Send struct {
	ID      string          `json:"id"`
	Name    string          `json:"name"`
	Value   json.RawMessage `json:"value,omitempty"`
	EventID string          `json:"eventId,omitempty"`
}

// State says where a run stands, or why a request failed.
type State struct {
	ID     string        `json:"id,omitempty"`
	Status events.Status `json:"status,omitempty"`
	// Text, Images, Fault and Hash are set once the run has ended. Hash is that
	// of its last commit. A submission that is refused for its content has the
	// status "refused" and no hash, and says nothing of the run that has its ID.
	Text   string         `json:"text,omitempty"`
	Images []events.Image `json:"images,omitempty"`
	Fault  string         `json:"fault,omitempty"`
	Hash   string         `json:"hash,omitempty"`
	events.OutcomeData
	// InDoubt numbers the effects that may have run when it ended, settled since or not.
	InDoubt []int `json:"inDoubt,omitempty"`
	// Commit is the number of the commit that this state follows from. Of two
	// states, the one with the higher number is the later.
	Commit int `json:"commit,omitempty"`
	// Pending lists the calls that await a decision.
	Pending   []events.Pending  `json:"pending,omitempty"`
	Decisions []events.Decision `json:"decisions,omitempty"`
	// Waits lists what a parked run sleeps or waits for, and until when.
	Waits    []events.Call    `json:"waits,omitempty"`
	Verdicts []events.Verdict `json:"verdicts,omitempty"`
	Error    *Error           `json:"error,omitempty"`
}

// Error is a node's refusal of a request.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Code tells a host what to do about an Error.
type Code string

// The codes of an Error.
const (
	CodeInvalid     Code = "invalid"      // Malformed, or over a limit. Do not retry.
	CodeNotFound    Code = "not-found"    // No such run.
	CodePurged      Code = "purged"       // The run was purged, and its ID is not yet free.
	CodeFull        Code = "full"         // The store has no room for new runs. Nothing was stored.
	CodeNeedCatalog Code = "need-catalog" // Submit again with the catalog.
	CodeEnded       Code = "ended"        // The run takes no more events. The message names its successor.
	CodeUnsupported Code = "unsupported"  // This node lacks what the request needs, and did nothing. Another may have it.
	CodeBusy        Code = "busy"         // Nothing was done. Back off and retry.
	CodeUnavailable Code = "unavailable"  // The request may or may not have taken effect. Retry.
)
