package mcp

import (
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

// runKey gives the run's ID in a result's _meta, which leaves the program's text as it is.
const runKey = "fabricfleet/run"

// conclude returns what the model reads.
func (v *visit) conclude(result host.Result, err error) *sdk.CallToolResult {
	switch {
	case errors.Is(err, host.ErrNotFound):
		return unknownRun(v.ticket.id)
	case err != nil && v.ctx.Err() == nil:
		v.log.Error("a run cannot be reached", "run", v.ticket.id, "error", err)
		return failed("%s", unreachable(v.ticket.id))
	case result.Status.Ended():
		if v.offerTask(result) {
			return &sdk.CallToolResult{}
		}
		return v.outcome(result)
	case v.ctx.Err() != nil && result.Status != events.StatusWaiting && result.Status != events.StatusSleeping:
		return failed("Fabric stopped before the program had finished. Send exactly the same program again: it resumes, and repeats no effect.")
	}
	v.keepUncollected(result)
	if v.offerTask(result) {
		return &sdk.CallToolResult{}
	}
	answer := v.unfinished(result)
	answer.Meta = sdk.Meta{runKey: result.ID}
	return answer
}

// keepUncollected has the same program find the run for as long as its result may be awaited.
func (v *visit) keepUncollected(result host.Result) {
	v.extendTicket(collectTime(result))
}

func collectTime(result host.Result) time.Duration {
	return time.Until(lastWake(result)) + collectWindow
}

// unfinished is an error, so that no script takes it for the program's result.
func (v *visit) unfinished(result host.Result) *sdk.CallToolResult {
	collect := fmt.Sprintf(`%s with {"id": %q}`, resultToolName, result.ID)
	switch result.Status {
	case events.StatusWaiting:
		if v.mayAsk && v.stateless() {
			if signed, params := v.signedQuestion(result); signed != "" {
				return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{questionKey: params}, RequestState: signed}
			}
		}
		return failed("%s\n%s Afterwards, call %s to get the result.", result.Text, howToDecide(result.ID), collect)
	case events.StatusSleeping:
		caveat := ""
		if !v.inherits(result.ID) {
			caveat = " If Fabric restarts meanwhile, the run calls no tool until you do."
		}
		return failed("%s\nLater, call %s to get the result.%s", result.Text, collect, caveat)
	default:
		return failed("%s has not finished yet, and its run goes on. Nothing has failed, so do not send the program again.\nCall %s to wait for the result.",
			v.host.Definition().Name, collect)
	}
}

func (v *visit) outcome(result host.Result) *sdk.CallToolResult {
	// After an internal error that no journal holds, the run may yet exist.
	v.last = result.Status != events.StatusInternal || result.Hash != ""
	if result.IsError() {
		v.client.join(conversationOf(result.ID))
	}
	answer := &sdk.CallToolResult{Meta: sdk.Meta{}, IsError: result.IsError(), Content: []sdk.Content{&sdk.TextContent{Text: result.Text}}}
	if result.Hash != "" || !v.last {
		answer.Meta[runKey] = result.ID
	}
	for _, image := range result.Images {
		answer.Content = append(answer.Content, &sdk.ImageContent{MIMEType: image.MimeType, Data: image.Data})
	}
	note := func(text string) { answer.Content = append(answer.Content, &sdk.TextContent{Text: text}) }
	if problems := errors.Join(v.servers.Problems()...); problems != nil && result.Status == events.StatusError {
		note(problems.Error())
	}
	if limit := v.options.MaxTimeout; limit > 0 && result.IsError() && strings.Contains(result.Text, "Error (timeout): The program did not finish") {
		note(fmt.Sprintf("A program that needs more time can ask for it with timeoutMs, up to %d.", limit.Milliseconds()))
	}
	if v.earlier && v.last {
		note("This is the outcome of an earlier run of the same program, which may not have reached you. Nothing was run again. Sending the program once more starts a new run.")
	}
	return answer
}

func (v *visit) internal(cause error) *sdk.CallToolResult {
	v.log.Error("the gateway's state directory cannot be used", "error", cause)
	return failed("%s failed with an internal error. The program may not have run.", v.host.Definition().Name)
}

func unreachable(id string) string {
	return fmt.Sprintf("The run %q cannot be reached at the moment. Ask for it again with %s.", id, resultToolName)
}

func unknownRun(id string) *sdk.CallToolResult {
	return failed("There is no run %.80q here. Use the ID exactly as it was given.", id)
}

func failed(format string, args ...any) *sdk.CallToolResult {
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprintf(format, args...)}}}
}
