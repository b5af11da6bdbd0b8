package kernel

import (
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
)

func TestTheHostsToolNameStandsInEveryEnding(t *testing.T) {
	settings := events.DefaultSettings()
	settings.ToolName = "run_code"
	ledger := Ledger{Header: &events.Header{Content: events.Content{Settings: settings}}}
	for want, stop := range map[string]*events.Stop{
		"run_code was interrupted during this call":             Interrupted(),
		"run_code could not resume after an interruption: why.": Refused(settings, "why"),
		"run_code failed with an internal error.":               Faulted(settings, "why"),
		"run_code was cancelled.":                               Cancelled(settings, &events.Cancel{}, ""),
	} {
		if text := ledger.Outcome(stop).Text; !strings.HasPrefix(text, want) || strings.Contains(text, "fabric_exec") {
			t.Errorf("got %q, want %q", text, want)
		}
	}
}
