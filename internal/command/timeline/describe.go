package timeline

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

// briefChars is how much of a value an event's Text shows.
const briefChars = 160

var lineBreak = regexp.MustCompile("\r\n|[\n\r\u2028\u2029]")

// SourceLines splits a program where JavaScript counts a new line, so that a
// call's Line, less one, is an index.
func SourceLines(code string) []string { return lineBreak.Split(code, -1) }

func (b *builder) source(line int) string {
	if line < 1 || line > len(b.lines) {
		return ""
	}
	return Brief(strings.TrimSpace(b.lines[line-1]), briefChars)
}

// Brief cuts text to a number of characters, and marks the cut.
func Brief(text string, characters int) string {
	for offset := range text {
		if characters--; characters < 0 {
			return text[:offset] + "…"
		}
	}
	return text
}

func brief(data []byte) string {
	return Brief(string(data[:min(len(data), 4*briefChars+4)]), briefChars)
}

// Duration spells milliseconds to about three figures.
func Duration(ms int64) string {
	switch d := time.Duration(ms) * time.Millisecond; {
	case d < time.Second:
		return fmt.Sprintf("%dms", ms)
	case d < time.Minute:
		return d.Round(10 * time.Millisecond).String()
	default:
		return d.Round(time.Second).String()
	}
}

func moment(ms int64) string { return time.UnixMilli(ms).UTC().Format(time.RFC3339) }

func because(reason string) string {
	if reason == "" {
		return ""
	}
	return ": " + Brief(reason, briefChars)
}

func (b *builder) describe(e Event, call *Call) string {
	switch event := e.Detail; {
	case event.Header != nil && event.Header.Continues != "":
		return fmt.Sprintf("submitted by host %s to node %s, to continue run %s", event.Header.Host, e.Node, event.Header.Continues)
	case event.Header != nil:
		return fmt.Sprintf("submitted by host %s to node %s", event.Header.Host, e.Node)
	case call != nil:
		return call.describe(event)
	case e.Call != 0:
		return fmt.Sprintf("concerns call %d, whose intent is missing", e.Call)
	case event.Continue != nil:
		return "became the one successor of run " + b.Header.Continues
	case event.Message != nil:
		return fmt.Sprintf("was sent the event %q: %s", event.Message.Name, brief(event.Message.Value))
	case event.Timer != nil && event.Timer.Inherits != 0:
		return fmt.Sprintf("timer %d came due, as in run %s", event.Timer.ID, b.origin(event.Timer.Inherits))
	case event.Timer != nil:
		return fmt.Sprintf("timer %d came due", event.Timer.ID)
	case e.Takeover:
		return fmt.Sprintf("node %s took over from %s, which had stopped or fallen silent", e.Node, b.writer)
	case event.Resume != nil && event.Resume.Cause == events.ResumeCrash:
		return fmt.Sprintf("node %s restarted the run after a crash", e.Node)
	case event.Resume != nil:
		return fmt.Sprintf("node %s was handed the run by %s", e.Node, b.writer)
	case event.Steady != nil && event.Steady.Engine != "":
		return fmt.Sprintf("node %s replayed every recorded call, so the run goes on under engine %s", e.Node, event.Steady.Engine)
	case event.Steady != nil:
		return fmt.Sprintf("node %s replayed the run unharmed, so the takeovers before do not count against it", e.Node)
	case event.Attach != nil:
		return fmt.Sprintf("host %s serves the run from here", event.Attach.Host)
	case event.Park != nil:
		return "left memory to wait for " + describePark(event.Park)
	case event.Wake != nil && event.Wake.Expired:
		return fmt.Sprintf("the wait expired, and node %s woke the run", e.Node)
	case event.Wake != nil:
		return fmt.Sprintf("node %s woke the run", e.Node)
	case event.Cancel != nil:
		return "asked to stop" + because(event.Cancel.Reason)
	case event.Stop != nil:
		return "stopping as " + describeEnd(event.Stop.Status, event.Stop.Cut)
	case event.Outcome != nil:
		return "ended as " + describeEnd(event.Outcome.Status, event.Outcome.Cut)
	}
	return "an event of no known type"
}

func (c *Call) describe(event events.Event) string {
	switch {
	case event.Intent != nil && len(c.Attempts) > 1 && c.Attempts[len(c.Attempts)-2].Held:
		return fmt.Sprintf("%s(%s), now approved", c.Name, brief(c.Args))
	case event.Intent != nil && len(c.Attempts) > 1:
		return fmt.Sprintf("%s(%s), attempt %d", c.Name, brief(c.Args), len(c.Attempts))
	case event.Intent != nil && c.InheritedFrom != "":
		return fmt.Sprintf("%s(%s), not sent: inherited from run %s", c.Name, brief(c.Args), c.InheritedFrom)
	case event.Intent != nil && c.Until != 0:
		return fmt.Sprintf("%s(%s), until %s", c.Name, brief(c.Args), moment(c.Until))
	case event.Intent != nil && c.RetriedFrom != "":
		return fmt.Sprintf("%s(%s), tried again after run %s", c.Name, brief(c.Args), c.RetriedFrom)
	case event.Intent != nil:
		return fmt.Sprintf("%s(%s)", c.Name, brief(c.Args))
	case event.Void != nil:
		return fmt.Sprintf("%s: attempt %d never started", c.Name, len(c.Attempts))
	case event.Recover != nil:
		return fmt.Sprintf("%s: its host is gone, so host %s is asked to recover it", c.Name, event.Recover.Host)
	case event.Approval != nil:
		return fmt.Sprintf("%s needs approval by %s%s", c.Name, moment(event.Approval.Expires), because(event.Approval.Reason))
	case event.Decision != nil && event.Decision.Approved:
		return fmt.Sprintf("%s approved by %s%s", c.Name, event.Decision.By, because(event.Decision.Reason))
	case event.Decision != nil:
		return fmt.Sprintf("%s denied by %s%s", c.Name, event.Decision.By, because(event.Decision.Reason))
	case event.Withdraw != nil:
		return c.Name + " withdrawn: the program returned before anybody decided"
	case c.State == MayHaveRun:
		return c.Name + " may have run: nobody can say"
	case c.Error != nil:
		return c.Name + " failed" + because(*c.Error)
	case c.Name == events.ActionSleep:
		return c.Name + " is over"
	case len(c.Value) == 0:
		return c.Name + " returned null"
	}
	return fmt.Sprintf("%s returned %s", c.Name, brief(c.Value))
}

func describePark(park *events.Park) string {
	if park.For == events.WaitEngine {
		return fmt.Sprintf("a node with the engine %s, until %s", park.Engine, moment(park.Expires))
	}
	return DescribeWait(journal.WaitOf(park))
}

// DescribeWait says what a parked run waits for and until when, to follow "waits for".
func DescribeWait(wait *journal.Wait) string {
	var what []string
	switch wait.For {
	case events.WaitHost:
		what = []string{"its host"}
	case events.WaitApproval:
		what = []string{"a decision"}
	case events.WaitEngine:
		what = []string{"a node with its engine"}
	}
	for _, name := range wait.Events {
		what = append(what, fmt.Sprintf("the event %q", name))
	}
	return fmt.Sprintf("%s, until %s", Brief(cmp.Or(strings.Join(what, " or "), "the end of a sleep"), briefChars), moment(wait.Until))
}

var cuts = map[events.Cut]string{
	events.CutDeadline: "its time ran out",
	events.CutLinger:   "it had returned, and its repeatable calls took too long",
	events.CutCancel:   "it was asked to stop",
	events.CutUnknown:  "an effect's fate could not be learned",
	events.CutLimit:    "its journal grew too large",
	events.CutExpiry:   "it was parked for too long",
	events.CutRefusal:  "it could not be resumed",
	events.CutRepeat:   "it was about to repeat an earlier run's effect",
	events.CutFault:    "Fabric failed",
}

// DescribeCut says why a run was cut short, as a clause.
func DescribeCut(cut events.Cut) string { return cmp.Or(cuts[cut], string(cut)) }

func describeEnd(status events.Status, cut events.Cut) string {
	if cut == "" {
		return string(status)
	}
	return string(status) + ": " + DescribeCut(cut)
}
