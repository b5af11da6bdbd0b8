package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

const longJob = `await tools.u_pay({ id: "a", until: "go" }); return (await tools.u_pay({ id: "b" })).paid`

func (s *scene) answerSoon() {
	s.restart(func(options *GatewayOptions) { options.AnswerWithin = 200 * time.Millisecond })
	_ = s.gateway.servers.Wait(s.Context(), "")
}

// await collects a run for as long as the text says that it is as it was.
func (s *scene) await(session *sdk.ClientSession, id string) (text string) {
	mcptest.Eventually(s, "the run ends", func() bool {
		text = s.read(session, collect(id))
		return !strings.Contains(text, resultToolName)
	})
	return text
}

func handsOffALongRun(s *scene) {
	s.answerSoon()
	session := s.connect(nil)
	early := s.read(session, program(longJob))
	id := runID.FindString(early)
	contains(s.T, early, "!fabric_exec has not finished", `fabric_result with {"id": "`+id+`"}`)
	equal(s.T, s.read(session, collect(id)), early)
	equal(s.T, s.read(session, program(longJob)), early)

	s.fake.Touch(s, "go")
	s.fake.Await(s, "pay b") // It goes on with no request open.
	equal(s.T, s.await(session, id), "b")
	s.fake.Expect(s, "pay a", "pay b")
}

func handsOffASleepingRun(s *scene) {
	session := s.connect(nil)
	const code = `const { id } = await fabric.waitFor("parcel", { timeoutMs: 3e6 }); return (await tools.u_pay({ id })).paid`
	sleeping := s.read(session, program(code))
	id := runID.FindString(sleeping)
	contains(s.T, sleeping, "!fabric_exec is sleeping", `"parcel"`, `fabric_result with {"id": "`+id+`"}`, "If Fabric restarts")
	equal(s.T, s.read(session, collect(id)), sleeping)
	equal(s.T, s.read(session, program(code)), sleeping)

	must(s.host.Send(s.Context(), id, host.RunEvent{Name: "parcel", Value: json.RawMessage(`{"id":"a"}`)}))
	s.fake.Await(s, "pay a")
	equal(s.T, s.await(session, id), "a")

	// A sleep that ends before the answer is due needs no second request.
	equal(s.T, s.read(session, program(`return fabric.waitFor("never", { timeoutMs: 3500 }).catch(() => "late")`)), "late")
}

func inheritsASleepingRun(s *scene) {
	sleep := func(conversation string) string {
		s.restart(func(options *GatewayOptions) { options.Conversation = conversation })
		text := s.read(s.connect(nil), program(`await tools.u_pay(await fabric.waitFor("parcel"))`))
		equal(s.T, strings.Contains(text, "If Fabric restarts"), false)
		return runID.FindString(text)
	}
	others, mine := sleep("other"), sleep("mine")
	s.gateway.Close()
	_ = s.host.Close()
	s.host = must(host.New(s.conn, s.config))
	for id, value := range map[string]string{others: `{"id":"other"}`, mine: `{"id":"mine"}`} {
		must(s.host.Send(s.Context(), id, host.RunEvent{Name: "parcel", Value: json.RawMessage(value)}))
	}
	s.restart(nil)
	s.fake.Await(s, "pay mine") // No client has asked.
	s.gateway.tendTickets()     // It returns once it has seen every ticket.
	s.gateway.mu.Lock()
	defer s.gateway.mu.Unlock()
	equal(s.T, s.gateway.followed[others], nil)
	s.fake.Expect(s, "pay mine")
}

func (s *scene) ticketLasts(id string) time.Duration {
	files := must(filepath.Glob(filepath.Join(s.gateway.tickets.dir, "*."+id)))
	equal(s.T, len(files), 1)
	return time.Until(must(os.Stat(files[0])).ModTime())
}

func outlastsRequestsForItsResult(s *scene) {
	session := s.connect(nil)
	id := runID.FindString(s.read(session, program(`await fabric.waitFor("go", { timeoutMs: 200e3 }); await fabric.sleep(3e6)`)))
	ctx, giveUp := context.WithCancel(s.Context())
	go func() {
		defer giveUp()
		mcptest.Eventually(s, "the request is open", func() bool { return len(s.gateway.open) > 0 && s.host.Stats().Runs > 0 })
	}()
	_, err := session.CallTool(ctx, collect(id))
	equal(s.T, errors.Is(err, context.Canceled), true)
	mcptest.Eventually(s, "the request is over", func() bool { return len(s.gateway.open) == 0 })
	equal(s.T, must(s.host.Status(s.Context(), id)).Status, events.StatusSleeping)
	equal(s.T, s.ticketLasts(id) > collectWindow, true)

	must(s.host.Send(s.Context(), id, host.RunEvent{Name: "go"}))
	mcptest.Eventually(s, "the ticket outlasts the second wait", func() bool {
		s.gateway.tendTickets()
		return s.ticketLasts(id) > collectWindow+40*time.Minute
	})
}

func keepsAQuestionOpen(s *scene) {
	s.answerSoon()
	asked, answer := make(chan struct{}, 9), make(chan struct{})
	session := s.connect(&sdk.ClientOptions{ElicitationHandler: func(ctx context.Context, _ *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		asked <- struct{}{}
		select {
		case <-answer:
			return &sdk.ElicitResult{Action: "accept", Content: object{"approve": true}}, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}})
	id := runID.FindString(s.read(session, program(`return (await tools.t_pay({ id: "a" })).paid`)))
	mcptest.Eventually(s, "the user is asked", func() bool { s.read(session, collect(id)); return len(asked) > 0 })
	contains(s.T, s.read(session, collect(id)), "waiting for approval")
	close(answer)
	s.fake.Await(s, "pay a")
	equal(s.T, s.await(session, id), "a")
	equal(s.T, len(asked), 1)
}

func grantsTime(s *scene) {
	session := s.connect(nil)
	const code = `await new Promise(done => setTimeout(done, 60_000))`
	contains(s.T, s.read(session, with(program(code), "timeoutMs", 70)), "did not finish within 70 ms", "timeoutMs, up to 60000")
	for _, bad := range []any{60_001, 0, -1, "soon", 1e300} {
		contains(s.T, s.read(session, with(program(code), "timeoutMs", bad)), `!"timeoutMs" must be a number from 1 to 60000`)
	}
	equal(s.T, s.read(session, with(program(`return 1`), "timeoutMs", nil)), "1")
}

type taskReply struct {
	ResultType, TaskID, Status string
	InputRequests              map[string]json.RawMessage
	Result                     json.RawMessage
}

// post is a client with the tasks extension, which the SDK's lacks.
func (s *scene) post(method string, params object) (taskReply, string) {
	params["_meta"] = object{
		"io.modelcontextprotocol/protocolVersion":    statelessVersion,
		"io.modelcontextprotocol/clientInfo":         object{"name": s.name, "version": "1"},
		"io.modelcontextprotocol/clientCapabilities": object{"elicitation": object{}, "extensions": object{tasksExtension: object{}}},
	}
	body := spelling(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	request := must(http.NewRequestWithContext(s.Context(), http.MethodPost, s.web.URL, strings.NewReader(body)))
	name, _ := params["taskId"].(string)
	if name == "" {
		name = "fabric_exec"
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {statelessVersion}, "Mcp-Method": {method}, "Mcp-Name": {name},
	}
	response, err := http.DefaultClient.Do(request)
	equal(s.T, err, nil)
	defer response.Body.Close()
	text := string(must(io.ReadAll(response.Body)))
	var message struct{ Result taskReply }
	equal(s.T, json.Unmarshal([]byte(strings.TrimPrefix(text, "event: message\ndata: ")), &message), nil)
	return message.Result, text
}

func makesATask(s *scene) {
	s.answerSoon()
	s.name = "editor"
	start := func(code string) string {
		task, text := s.post("tools/call", object{"name": "fabric_exec", "arguments": object{"code": code}})
		contains(s.T, text, `"resultType":"task"`, `"status":"working"`, `"ttlMs":null`, `"createdAt"`)
		return task.TaskID
	}
	poll := func(id, status string) (task taskReply) {
		mcptest.Eventually(s, "the task is "+status, func() bool {
			task, _ = s.post("tasks/get", object{"taskId": id})
			return task.Status == status
		})
		equal(s.T, task.ResultType, "complete")
		return task
	}
	id := start(`await tools.u_pay({ id: "a", until: "go" }); return (await tools.t_pay({ id: "b" })).paid`)
	s.fake.Touch(s, "go")
	questions := poll(id, "input_required").InputRequests
	s.restart(nil)
	for key, question := range questions {
		contains(s.T, string(question), "elicitation/create", "t_pay")
		s.post("tasks/update", object{"taskId": id, "inputResponses": object{key: object{"action": "accept", "content": object{"approve": true}}}})
	}
	contains(s.T, string(poll(id, "completed").Result), `"text":"b"`, `"isError":false`)
	s.fake.Expect(s, "pay a", "pay b")

	s.name = "another editor"
	_, text := s.post("tasks/get", object{"taskId": id})
	contains(s.T, text, "-32602", "There is no task")
	id = start(`await fabric.sleep(3e6)`)
	s.post("tasks/cancel", object{"taskId": id})
	poll(id, "cancelled")
}
