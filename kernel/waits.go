package kernel

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/fabricfleet/fabric/events"
)

// maxMessageNameBytes bounds the name that fabric.waitFor waits for.
const maxMessageNameBytes = 200

// waits keeps a program's long waits within what its host has granted.
type waits struct {
	maxMS int64
	// spentMS is how long it has had some wait pending, up to the time spentTo.
	spentMS, spentTo int64
	pending          int
}

func isWait(call events.Call) bool {
	return call.Action && (call.Name == events.ActionSleep || call.Name == events.ActionWaitFor)
}

// until returns when a wait that begins now is over.
func (w *waits) until(call events.Call, now int64) (int64, error) {
	refuse := func(reason Reason, format string, args ...any) (int64, error) {
		return 0, &Refusal{reason, call.Name + " " + fmt.Sprintf(format, args...)}
	}
	if w.maxMS == 0 {
		return refuse(ReasonRuntime, "is not granted here: the host has set no maxWait. For a short pause within the timeout, use setTimeout.")
	}
	var args struct {
		MS, TimeoutMS *float64
	}
	left := max(w.maxMS-w.spentMS, 0)
	err := json.Unmarshal(call.Args, &args)
	ms, name := args.MS, call.MessageName()
	if call.Name == events.ActionWaitFor {
		if ms = args.TimeoutMS; ms == nil {
			ms = new(float64(left))
		}
		if err != nil || *ms < 0 || name == "" || len(name) > maxMessageNameBytes {
			return refuse(ReasonRuntime, `takes a name of 1 to %d bytes and an optional timeout, as in fabric.waitFor("delivered", { timeoutMs: 60_000 }).`, maxMessageNameBytes)
		}
	}
	switch {
	case err != nil || ms == nil:
		return refuse(ReasonRuntime, "takes a number of milliseconds, as in fabric.sleep(60_000).")
	case *ms > float64(left):
		return refuse(ReasonLimit, "would wait for %.0f ms. This run may wait for %d ms in all, and has %d ms left.", *ms, w.maxMS, left)
	}
	return now + int64(math.Ceil(max(*ms, 0))), nil
}

func (w *waits) begin(now int64) {
	if w.pending++; w.pending == 1 {
		w.spentTo = now
	}
}

// end charges the time so far, but not for a wait's being answered late.
func (w *waits) end(call events.Call, now int64) {
	to := max(min(now, call.Until), w.spentTo)
	w.spentMS, w.spentTo, w.pending = w.spentMS+to-w.spentTo, to, w.pending-1
}
