package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/internal/command/terminal"
	"github.com/fabricfleet/fabric/internal/command/timeline"
)

const runOrExport = "a run's ID or an export"

func init() { register(newShowCommand) }

func newShowCommand() *cobra.Command {
	var (
		t      target
		number int
		source bool
	)
	cmd := &cobra.Command{
		Use:     "show ID|FILE",
		GroupID: groupRuns,
		Short:   "Print a run's timeline",
		Long: `Print what a run has done so far: each call with its line of source, arguments,
result, duration, node and host, and each approval, event, verdict and takeover. It
reads a stored run or an export, and runs nothing. It exits with 1 if the journal is damaged.`,
		Example: `  fabric show refund-17
  fabric show refund-17 --call 2
  fabric show refund-17.jsonl --source > refund.ts`,
		Args: oneArgument(runOrExport),
		RunE: func(cmd *cobra.Command, args []string) error {
			j, err := t.readRun(cmd, args[0])
			if err != nil {
				return err
			}
			run := timeline.Build(j)
			switch call := run.Call(number); {
			case source:
				err = terminal.Print(cmd.OutOrStdout(), run.Header.Code)
			case !cmd.Flags().Changed("call"):
				err = t.print(cmd, run, func(out *sheet) { out.timeline(run) })
			case call != nil:
				err = t.print(cmd, call, func(out *sheet) { out.call(call) })
			default:
				err = failure(fmt.Errorf("run %s has no call %d; its journal holds %s", run.Run, number, counted(len(run.Calls), "call")))
			}
			if j.Damage != nil {
				return failure(j.Damage)
			}
			return err
		},
	}
	cmd.Flags().IntVar(&number, "call", 0, "print all of the call with this `number`, with nothing cut")
	cmd.Flags().BoolVar(&source, "source", false, "print only the program")
	t.addFlags(cmd)
	exclusive(cmd, "source", "call")
	exclusive(cmd, "source", "json")
	return cmd
}

func (s *sheet) timeline(run *timeline.Timeline) {
	s.field("Run", "%s (tenant %s)", run.Run, run.Tenant)
	s.field("Status", "%s", run.Status)
	if run.Wait != nil {
		s.field("Waits for", "%s", timeline.DescribeWait(run.Wait))
	}
	if len(run.Chain) > 0 {
		earlier := slices.Clone(run.Chain)
		slices.Reverse(earlier)
		s.field("Continues", "%s", strings.Join(earlier, ", which continues "))
	}
	if len(run.Header.Again) > 0 {
		s.field("Again", "%s", strings.Join(run.Header.Again, ", "))
	}
	if run.Successor != "" {
		s.field("Continued by", "%s", run.Successor)
	}
	s.field("Started", "%s", exactTime(run.Started))
	s.field("Time", "%s to its last event, %s of its timeout", timeline.Duration(run.Last-run.Started), timeline.Duration(run.ChargedMS))
	if run.Header.Conversation != "" {
		s.field("Conversation", "%s", run.Header.Conversation)
	}
	for _, key := range slices.Sorted(maps.Keys(run.Header.Scope)) {
		s.field("Scope", "%s=%s", key, run.Header.Scope[key])
	}
	for _, key := range slices.Sorted(maps.Keys(run.Header.Payloads)) {
		s.field("Payload", "%s=%s", key, timeline.Brief(run.Header.Payloads[key], listedArgumentChars))
	}
	s.field("Journal", "%s, %s, %s", counted(run.Commits, "commit"), counted(len(run.Calls), "call"), counted(run.Takeovers, "takeover"))
	s.field("Hash", "%s", run.Hash)

	s.line("")
	s.line("%5s  %9s  %-8s  %4s", "EVENT", "AFTER", "TYPE", "CALL")
	for _, event := range run.Events {
		if run.Damage != nil && run.Damage.Event == event.Number {
			s.line("!!!!!  The journal is damaged at commit %d. What follows proves nothing.", run.Damage.Commit)
		}
		s.event(run, event)
	}
	for _, call := range run.Calls {
		if call.ResultEvent == 0 {
			s.line("%24s  %4d  %s has no result: %s", "", call.Number, call.Name, describeState(call.State))
		}
	}
	s.messages(run.Messages)
	s.doubts(run.Doubted())
	if run.Outcome != nil {
		s.section("Outcome", run.Outcome.Text)
		if run.Outcome.Fault != "" {
			s.section("Fault", run.Outcome.Fault)
		}
	}
}

func (s *sheet) messages(messages []timeline.Message) {
	if len(messages) > 0 {
		s.line("")
		s.line("Events sent to it:")
	}
	for _, message := range messages {
		fate := "unread"
		if message.ReadBy != 0 {
			fate = fmt.Sprint("read by call ", message.ReadBy)
		}
		if message.Inherited {
			fate = "inherited, " + fate
		}
		s.line("  %q (%s): %s", message.Name, fate, timeline.Brief(string(message.Value), listedArgumentChars))
	}
}

func (s *sheet) doubts(calls []*timeline.Call) {
	if len(calls) > 0 {
		s.line("")
		s.line("Effects left in doubt:")
	}
	for _, call := range calls {
		s.line("%5d  %s", call.Number, describeCall(call.Call))
		s.line("       idempotency key %s", call.Key)
		if call.Verdict != nil {
			s.line("       %s", timeline.DescribeVerdict(call.Verdict))
		} else {
			s.line(`       not settled; see "fabric settle --help"`)
		}
	}
}

func describeState(state timeline.State) string {
	if state == timeline.Awaiting {
		return "awaiting approval"
	}
	return string(state)
}

func (s *sheet) event(run *timeline.Timeline, event timeline.Event) {
	kind, number := event.Type, ""
	if event.Takeover {
		kind = "takeover"
	}
	if event.Call != 0 {
		number = fmt.Sprint(event.Call)
	}
	s.line("%5d  %9s  %-8s  %4s  %s", event.Number, "+"+timeline.Duration(event.At-run.Started), kind, number, event.Text)
	switch call := run.Call(event.Call); {
	case call == nil:
	case call.InheritedFrom != "" || call.Until != 0: // No host had it.
		if event.Number == call.Event && call.Line > 0 {
			s.line("%34sline %d: %s", "", call.Line, call.Source)
		}
	case event.Number == call.ResultEvent && call.Host == "": // The node refused it.
	case event.Number == call.ResultEvent:
		s.line("%34stook %s, node %s, host %s", "", timeline.Duration(call.DurationMS), call.Node, call.Host)
	case event.Type == "intent":
		if event.Number == call.Event && call.Line > 0 {
			s.line("%34sline %d: %s", "", call.Line, call.Source)
		}
		index, _ := slices.BinarySearchFunc(call.Attempts, event.Number, func(a timeline.Attempt, event int) int { return a.Event - event })
		if attempt := call.Attempts[index]; attempt.Void || call.ResultEvent == 0 || attempt.Node != call.Node || attempt.Host != call.Host {
			s.line("%34s%s", "", describeAttempt(attempt))
		}
	}
}

func describeAttempt(attempt timeline.Attempt) string {
	if attempt.Host == "" {
		return fmt.Sprintf("kept on node %s, and sent to no host", attempt.Node)
	}
	text := fmt.Sprintf("from node %s to host %s", attempt.Node, attempt.Host)
	if attempt.Void {
		text += ", never started"
	}
	return text
}

func (s *sheet) call(call *timeline.Call) {
	kind := "repeatable"
	if call.Effect {
		kind = "an effect"
	} else if call.Until != 0 {
		kind = "a wait until " + exactTime(call.Until)
	}
	s.field("Call", "%d, %s (%s)", call.Number, call.Name, kind)
	s.field("State", "%s", describeState(call.State))
	if call.Key != "" {
		s.field("Key", "%s (its idempotency key)", call.Key)
	}
	if call.Line > 0 {
		s.field("Source", "line %d: %s", call.Line, call.Source)
	}
	if call.InheritedFrom != "" {
		s.field("Inherited", "from run %s, and not sent again", call.InheritedFrom)
	}
	if call.RetriedFrom != "" {
		s.field("Retried", "after it failed or never started in run %s", call.RetriedFrom)
	}
	for _, attempt := range call.Attempts {
		if attempt.Host != "" {
			s.field("Attempt", "event %d, %s, %s", attempt.Event, exactTime(attempt.At), describeAttempt(attempt))
		}
	}
	if asked := call.Approval; asked != nil {
		s.field("Approval", "event %d, %s, needed by %s %s", asked.Event, exactTime(asked.At), exactTime(asked.Expires), asked.Reason)
	}
	if decided := call.Decision; decided != nil {
		s.field("Decision", "event %d, %s, %s", decided.Event, exactTime(decided.At), describeDecision(decided.Decision))
	}
	if call.Approval != nil && call.Approval.State == timeline.ApprovalWithdrawn {
		s.field("Withdrawn", "the run stopped or returned before anybody decided")
	}
	if call.ResultEvent != 0 {
		s.field("Settled", "event %d, %s, took %s, node %s, host %s", call.ResultEvent, exactTime(call.Ended), timeline.Duration(call.DurationMS), call.Node, cmp.Or(call.Host, "none"))
	}
	if call.Verdict != nil {
		s.field("Verdict", "%s", timeline.DescribeVerdict(call.Verdict))
	}
	for _, image := range call.Images {
		s.field("Image", "%s, %s, %s", image.Placeholder, image.MimeType, counted(len(image.Data), "byte"))
	}
	s.value("Arguments", call.Args)
	switch {
	case call.Error != nil:
		s.section("Error", *call.Error)
	case len(call.Value) > 0:
		s.value("Result", call.Value)
	case call.Verdict != nil && len(call.Verdict.Value) > 0:
		s.value("Result, by the verdict", call.Verdict.Value)
	}
	if len(call.Rest) > 0 {
		s.value("Rest of the result", call.Rest)
	}
}

// value indents only small JSON, since deep nesting makes that quadratic.
func (s *sheet) value(title string, data json.RawMessage) {
	const maxIndentedBytes = 4 << 10
	var indented bytes.Buffer
	if len(data) <= maxIndentedBytes && json.Indent(&indented, data, "", "  ") == nil {
		data = indented.Bytes()
	}
	s.line("")
	s.line("%s:", title)
	for line := range strings.SplitSeq(string(data), "\n") {
		s.line("  %s", line)
	}
}

func exactTime(ms int64) string {
	return time.UnixMilli(ms).UTC().Format("2006-01-02 15:04:05.000 UTC")
}
