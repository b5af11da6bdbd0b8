package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

// Go reads JSON of 10,000 levels. A value just under that is readable alone, and
// not inside a commit.
var unreadableDepths = []int{9_996, 10_001}

func nestedArrays(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestArgumentsThatAreNestedTooDeeplyAreRefused(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host()
	for _, depth := range unreadableDepths {
		result := await(f, f.start(h, fmt.Sprint("run", depth), fmt.Sprintf(
			`let a = []; for (let i = 0; i < %d; i++) a = [a]; await tools.pay({id: "a", a})`, depth)))
		f.want(result, events.StatusError, "Error (limit): The arguments of pay are nested more than")
		if story := f.story(result.ID); story != "header outcome" {
			t.Errorf("at %d levels the journal is: %s", depth, story)
		}
	}
	f.wantEffects()
}

const catchesDeepResult = `return tools.deep({}).then(() => "it was given", e => "caught: " + e.message)`

func deepTool(depth int) func(*host.Config) {
	return func(config *host.Config) {
		config.Tools = []host.Tool{{Name: "deep", OutputSchema: json.RawMessage(`{}`), Run: func(context.Context, host.Call) (host.Output, error) {
			return host.Output{JSON: json.RawMessage(nestedArrays(depth))}, nil
		}}}
	}
}

func TestAResultThatIsNestedTooDeeplyFailsItsCall(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	for _, depth := range append([]int{9_950}, unreadableDepths...) {
		result := await(f, f.start(f.host(deepTool(depth)), fmt.Sprint("run", depth), catchesDeepResult))
		f.want(result, events.StatusOK, "caught: ")
	}
}

// The Go SDK sends no such answer, but another host may.
func TestAnAnswerThatIsNestedTooDeeplyIsNeverStored(t *testing.T) {
	t.Parallel()
	for depth, want := range map[int]struct {
		timeout time.Duration
		status  events.Status
		text    string
	}{
		9_996: {patience, events.StatusOK, "caught: deep ran, but its result is nested more than 9900 levels deep"},
		// Not even its key can be read, so it counts as lost.
		10_001: {2 * time.Second, events.StatusError, "deep({}): unfinished (may have run)"},
	} {
		t.Run(fmt.Sprint(depth), func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			conn := natstest.Connect(t, f.server)
			f.node(tapped(func(m message) verdict {
				var call wire.Call
				if !m.isCall() || json.Unmarshal(m.body, &call) != nil {
					return pass
				}
				_ = conn.Publish(m.reply, fmt.Appendf(nil, `{"key":%q,"attempt":%d,"fate":"done","value":%s}`, call.Key, call.Attempt, nestedArrays(depth)))
				return drop
			}))
			f.want(await(f, f.start(f.host(deepTool(1), timeout(want.timeout)), "run", catchesDeepResult)), want.status, want.text)
		})
	}
}
