package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

// A task is a view of a run, so the gateway stores nothing for it. Protocol
// 2025-11-25 has a client ask for a task and fetch its result apart from its state.
// The extension that replaces that lets the server decide, and gives both together.
const (
	tasksVersion   = "2025-11-25"
	tasksExtension = "io.modelcontextprotocol/tasks"
	relatedTaskKey = "io.modelcontextprotocol/related-task"

	// taskAfter is how long a run may take before the extension makes it a task.
	taskAfter = 2 * time.Second
	// A sleeping run is polled less often.
	minPollInterval, maxPollInterval = time.Second, 30 * time.Second
)

// taskID is "<run>.<creation in Unix ms>", and then ".earlier" if the run was over
// before the request that made the task.
type taskID struct {
	run     string
	created time.Time
	earlier bool
}

func (id taskID) String() string {
	text := id.run + "." + strconv.FormatInt(id.created.UnixMilli(), 10)
	if id.earlier {
		text += ".earlier"
	}
	return text
}

func parseTaskID(text string) (id taskID, ok bool) {
	text, id.earlier = strings.CutSuffix(text, ".earlier")
	run, created, _ := strings.Cut(text, ".")
	ms, err := strconv.ParseInt(created, 10, 64)
	id.run, id.created = run, time.UnixMilli(ms)
	return id, err == nil
}

type taskParams struct {
	sdk.ParamsBase
	TaskID         string               `json:"taskId"`
	InputResponses sdk.InputResponseMap `json:"inputResponses"`
}

// reply is a result of a shape that the SDK does not have.
type reply struct {
	sdk.ResultBase
	members map[string]any
}

// taskMethods serve a request about the visit's task, whose run stands as given.
var taskMethods = map[string]func(*visit, host.Result, *taskParams) (sdk.Result, error){
	"tasks/get":    (*visit).getTask,
	"tasks/result": (*visit).awaitTask,
	"tasks/update": (*visit).updateTask,
	"tasks/cancel": (*visit).cancelTask,
}

// offerTask answers a call with its run's task, if the client takes that in place of the answer.
func (v *visit) offerTask(result host.Result) bool {
	// Without a session, a question for the user takes the answer's place.
	asks := v.stateless() && v.mayAsk && result.Status == events.StatusWaiting
	if v.handle == nil || result.Status.Ended() && (v.stateless() || result.Hash == "") || asks {
		return false
	}
	v.task = &taskID{run: result.ID, created: time.Now(), earlier: v.earlier}
	if state := v.taskState(result); v.stateless() {
		state["resultType"] = "task"
		v.handle.members = state
	} else {
		v.handle.members = map[string]any{"task": state}
	}
	return true
}

// taskState never says "failed". The official client then drops the result, and a
// model that is not told which effects ran would repeat them.
func (v *visit) taskState(result host.Result) map[string]any {
	state := map[string]any{
		"taskId": v.task.String(), "status": "working",
		"createdAt": v.task.created.UTC().Format(time.RFC3339), "lastUpdatedAt": time.Now().UTC().Format(time.RFC3339),
	}
	switch {
	case result.Status == events.StatusCancelled && !v.task.earlier:
		state["status"], state["statusMessage"] = "cancelled", result.Text
	case result.Status.Ended():
		state["status"] = "completed"
	case result.Status == events.StatusWaiting:
		state["statusMessage"] = result.Text + "\n" + howToDecide(result.ID)
	case result.Status == events.StatusSleeping:
		state["statusMessage"] = result.Text
	}
	interval := min(max(time.Until(firstWake(result))/10, minPollInterval), maxPollInterval).Milliseconds()
	if v.stateless() {
		state["resultType"], state["ttlMs"], state["pollIntervalMs"] = "complete", nil, interval
	} else {
		state["ttl"], state["pollInterval"] = nil, interval
	}
	return state
}

func (v *visit) serveTask(method string, params *taskParams) (sdk.Result, error) {
	id, ok := parseTaskID(params.TaskID)
	if !ok || !v.mayName(id.run) {
		return nil, unknownTask(params.TaskID)
	}
	v.task, v.earlier = &id, id.earlier
	if err := v.takeTicket(id.run); err != nil {
		return nil, v.taskTrouble(err)
	}
	result, err := v.host.Status(v.ctx, id.run)
	if err != nil {
		return nil, v.taskTrouble(err)
	}
	return taskMethods[method](v, result, params)
}

func (v *visit) getTask(result host.Result, _ *taskParams) (sdk.Result, error) {
	state := v.taskState(result)
	switch {
	case state["status"] == "completed" && v.stateless():
		answer := v.outcome(result)
		state["result"] = map[string]any{"resultType": "complete", "content": answer.Content, "isError": answer.IsError, "_meta": answer.Meta}
	case result.Status.Ended():
	case v.awaitServers("", time.Now().Add(taskAfter)):
		// This is what has a run go on after a restart of the gateway.
		followed := v.follow(result.ID)
		v.keepUncollected(result)
		if result.Status != events.StatusWaiting || !v.canAsk() {
			break
		}
		if !v.stateless() {
			v.openQuestion(followed, result)
		} else if signed, params := v.signedQuestion(result); signed != "" {
			state["status"], state["inputRequests"] = "input_required", sdk.InputRequestMap{signed: params}
		}
	}
	return &reply{members: state}, nil
}

func (v *visit) awaitTask(result host.Result, _ *taskParams) (sdk.Result, error) {
	v.answerWithin(never)
	var err error
	if !result.Status.Ended() && v.awaitServers("", v.latest) {
		if result, err = v.attend(v.attach, true); err == nil && !result.Status.Ended() {
			toolset, _ := v.refresh()
			result, err = v.attach(v.ctx, host.WithTools(toolset), host.LeaveRunning())
		}
	}
	if err != nil || !result.Status.Ended() {
		return nil, v.taskTrouble(cmp.Or(err, context.Cause(v.ctx), errClosing))
	}
	answer := v.outcome(result)
	answer.Meta[relatedTaskKey] = map[string]string{"taskId": v.task.String()}
	return answer, nil
}

// updateTask takes answers, each under the signed question that it belongs to.
func (v *visit) updateTask(result host.Result, params *taskParams) (sdk.Result, error) {
	for signed, response := range params.InputResponses {
		q, err := v.tickets.openQuestion(signed)
		if answer, ok := response.(*sdk.ElicitResult); ok && err == nil && q.Run == result.ID && v.canAsk() {
			v.decide(v.ctx, q, answer)
		}
	}
	return acknowledgement(), nil
}

func (v *visit) cancelTask(result host.Result, _ *taskParams) (sdk.Result, error) {
	if !result.Status.Ended() {
		_, err := v.host.Cancel(v.ctx, result.ID, "the MCP client cancelled the task")
		if err == nil && !v.stateless() { // That protocol wants the task's last state.
			result, err = v.attach(v.ctx, host.LeaveRunning())
		}
		if err != nil {
			return nil, v.taskTrouble(err)
		}
		if state := v.taskState(result); state["status"] == "cancelled" && !v.stateless() {
			return &reply{members: state}, nil
		}
	}
	if v.stateless() {
		return acknowledgement(), nil
	}
	return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "The task has ended already."}
}

func acknowledgement() *reply { return &reply{members: map[string]any{"resultType": "complete"}} }

func (v *visit) taskTrouble(cause error) error {
	if errors.Is(cause, host.ErrNotFound) {
		return unknownTask(v.task.String())
	}
	if v.ctx.Err() == nil {
		v.log.Error("a run cannot be reached", "run", v.task.run, "error", cause)
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: unreachable(v.task.run)}
}

func unknownTask(id string) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("There is no task %.80q here.", id)}
}
