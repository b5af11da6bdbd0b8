package timeline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
)

func sample(t *testing.T, name string) *forensics.Journal {
	j, err := forensics.OpenExport("../../../forensics/testdata/format1/" + name + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func TestEachCallHasItsFate(t *testing.T) {
	for name, want := range map[string]string{
		"takeover":    "echo ok, echo ok, decline failed, slowPay ok",
		"approval":    "refund ok, refund denied",
		"waiting":     "refund awaiting",
		"recovered":   "safePay ok",
		"cancelled":   "pay ok, slowPay may have run",
		"interrupted": "pay may have run",
	} {
		run := Build(sample(t, name))
		var got []string
		for _, call := range run.Calls {
			if got = append(got, fmt.Sprint(call.Name, " ", call.State)); !strings.Contains(call.Source, "tools."+call.Name) {
				t.Errorf("%s: call %d has the source %q", name, call.Number, call.Source)
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %v, want %s", name, got, want)
		}
	}
}

func TestACallThatOutlivesItsNodeNamesBothNodes(t *testing.T) {
	run := Build(sample(t, "takeover"))
	call := run.Call(4)
	takeover := run.Events[call.Event]
	want := fmt.Sprintf("node %s took over from %s,", call.Node, call.Attempts[0].Node)
	if run.Takeovers != 1 || !takeover.Takeover || call.Node == call.Attempts[0].Node || !strings.HasPrefix(takeover.Text, want) || call.DurationMS != call.Ended-call.Started {
		t.Errorf("got %+v after %+v", call, takeover)
	}
}

func TestOnlyTheAttemptThatStartedCounts(t *testing.T) {
	call := Build(sample(t, "approval")).Call(1)
	last := call.Attempts[2]
	if !call.Attempts[0].Void || !call.Attempts[1].Void || last.Void || call.DurationMS != call.Ended-last.At || call.Decision.By != "bob" {
		t.Errorf("got %+v", call)
	}
}

func TestEachApprovalHasItsState(t *testing.T) {
	expiry := events.Decision{Call: 1, By: "fabric", Reason: "nobody decided in time"}
	for want, next := range map[ApprovalState]events.Event{
		ApprovalWaiting:   {Wake: &events.Wake{}},
		ApprovalApproved:  {Decision: &events.Decision{Call: 1, Approved: true, By: "ann"}},
		ApprovalDenied:    {Decision: &events.Decision{Call: 1, By: "fabric"}},
		ApprovalExpired:   {Decision: &expiry},
		ApprovalWithdrawn: {Cancel: &events.Cancel{}},
	} {
		j := sample(t, "waiting")
		j.Commits = append(j.Commits, events.Commit{Events: []events.Event{next}})
		run := Build(j)
		if got := run.Call(1).Approval.State; got != want || (len(run.Pending()) == 1) != (want == ApprovalWaiting) {
			t.Errorf("got %s and %+v, want %s", got, run.Pending(), want)
		}
	}
}

func TestAChainsCallsNameTheirOriginsAndTheKeysThatTheyHad(t *testing.T) {
	open := func(name string) *Timeline {
		j, err := forensics.OpenExport("../../../forensics/testdata/format2/" + name + ".jsonl")
		if err != nil {
			t.Fatal(err)
		}
		return Build(j)
	}
	run := open("continuation")
	inherited, wait, retried := run.Call(2), run.Call(3), run.Call(5)
	own := run.Header.KeyPrefix
	if inherited.InheritedFrom != "first" || retried.RetriedFrom != "second" || wait.Key != "" || strings.HasPrefix(inherited.Key, own) || strings.HasPrefix(retried.Key, own) {
		t.Errorf("got %+v, %+v and %+v", inherited, wait, retried)
	}
	run = open("settled")
	if run.Successor != "second" || run.Call(4).State != Ran || len(run.Unsettled()) != 0 || run.Messages[0].ReadBy != 3 || run.Messages[1].ReadBy != 0 {
		t.Errorf("got %+v", run)
	}
	if state := open("event").Call(2).Approval.State; state != ApprovalWithdrawn {
		t.Errorf("a call that lost its race is %s", state)
	}
}

func TestLinesBreakAsInJavaScript(t *testing.T) {
	if got := strings.Join(SourceLines("a\r\nb\rc\nd\u2028e"), ","); got != "a,b,c,d,e" {
		t.Errorf("got %s", got)
	}
}
