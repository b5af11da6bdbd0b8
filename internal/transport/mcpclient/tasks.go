package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const (
	// A task is polled as often as its server asks, within these bounds.
	minPollDelay     = 20 * time.Millisecond
	defaultPollDelay = 500 * time.Millisecond
	maxPollDelay     = 30 * time.Second
	maxPollFailures  = 5
)

// task is a call that a server runs in the background. Before the stateless
// protocol, the result is fetched apart from the state.
type task struct {
	TaskID, Status, StatusMessage string
	PollInterval, PollIntervalMs  float64
	Result, Error                 json.RawMessage
}

func (t task) pollDelay() time.Duration {
	asked := time.Duration(min(cmp.Or(t.PollIntervalMs, t.PollInterval), float64(maxPollDelay.Milliseconds()))) * time.Millisecond
	return max(cmp.Or(asked, defaultPollDelay), minPollDelay)
}

// finishTask returns the result of a call whose answer may be only a task's ID.
func (s *Session) finishTask(ctx context.Context, answer json.RawMessage) (json.RawMessage, error) {
	var created struct {
		task
		Task       task
		ResultType string
	}
	_ = json.Unmarshal(answer, &created) // Anything else is the result itself.
	t := created.Task
	if created.ResultType == "task" && t.TaskID == "" {
		t = created.task
	}
	id := t.TaskID
	if id == "" {
		return answer, nil
	}
	result, err := s.awaitTask(ctx, t)
	if ctx.Err() != nil && err != nil || errors.Is(err, errNeedsInput) {
		brief, cancel := context.WithTimeout(s.life, noticeTime)
		defer cancel()
		_, _ = s.request(brief, &outgoing{method: "tasks/cancel", params: map[string]any{"taskId": id}}) // It is a courtesy.
	}
	return result, err
}

var errNeedsInput = errors.New("the tool asked for more input, and a program cannot answer that")

func (s *Session) awaitTask(ctx context.Context, t task) (json.RawMessage, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	id := t.TaskID
	for polled := false; !polled || t.Status == "working"; polled = true {
		if polled && !pause(ctx, t.pollDelay()) {
			return nil, &LostError{Sent: true, Spent: s.life.Err() != nil, Cause: ctx.Err()}
		}
		state, err := s.askAboutTask(ctx, "tasks/get", id)
		if err == nil {
			err = json.Unmarshal(state, &t)
		}
		if _, lost := errors.AsType[*LostError](err); lost {
			return nil, err
		} else if err != nil { // The server has lost the task, so nobody knows how it ended.
			return nil, &LostError{Sent: true, Cause: &Failure{Reason: "it lost the call's task", Detail: err.Error()}}
		}
	}
	failed := fmt.Errorf("the tool's task ended as %.40q: %s", t.Status, cmp.Or(t.StatusMessage, "the server gave no reason"))
	switch {
	case !isNull(t.Error):
		return nil, newServerError(t.Error)
	case !isNull(t.Result):
		return t.Result, nil
	case s.stateless && t.Status == "input_required":
		return nil, errNeedsInput
	case s.stateless && t.Status == "completed":
		return nil, &serverError{words: "its task ended without a result", unreadable: true}
	case s.stateless || t.Status == "cancelled":
		return nil, failed
	}
	result, err := s.askAboutTask(ctx, "tasks/result", id)
	if err != nil && t.Status == "failed" {
		return nil, fmt.Errorf("%w (%s)", failed, err.Error())
	}
	if refusal, ok := errors.AsType[*serverError](err); ok && t.Status == "completed" {
		return nil, &serverError{words: "its task's result could not be fetched: " + refusal.words, unreadable: true}
	}
	return result, err
}

// askAboutTask may ask again, since that starts nothing. The call itself has been sent, whatever becomes of this request.
func (s *Session) askAboutTask(ctx context.Context, method, id string) (json.RawMessage, error) {
	for failures := 0; ; failures++ {
		result, err := s.request(ctx, &outgoing{method: method, params: map[string]any{"taskId": id}})
		lost, ok := errors.AsType[*LostError](err)
		if !ok {
			return result, err
		}
		if lost.Spent || failures == maxPollFailures || !pause(ctx, defaultPollDelay/4<<failures) {
			return nil, &LostError{Sent: true, Spent: lost.Spent, Cause: lost.Cause}
		}
	}
}
