package mcp

import (
	"context"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

const (
	// defaultAnswerWithin and answerGrace together stay under the minute that most clients wait.
	defaultAnswerWithin = 45 * time.Second
	// answerGrace is how much longer a request waits to learn that its run exists.
	answerGrace = 5 * time.Second
	statusPause = 50 * time.Millisecond
	never       = 100 * 365 * 24 * time.Hour
	// nearWake is how soon a sleeping run must be due for a request for its result
	// to wait. An answer at once would only have the model ask again.
	nearWake        = 5 * time.Minute
	maxFollowedRuns = 1024
)

// waitFunc is host.Run or host.Attach for a visit's run.
type waitFunc func(context.Context, ...host.RunOption) (host.Result, error)

func (v *visit) attach(ctx context.Context, options ...host.RunOption) (host.Result, error) {
	return v.host.Attach(ctx, v.ticket.id, options...)
}

// attend serves the run until it ends, until the answer is due, or until the run
// waits for something that will not come within this request.
func (v *visit) attend(wait waitFunc, mayAsk bool) (host.Result, error) {
	defer v.keepTicket()()
	v.mayAsk = mayAsk && v.canAsk()
	for outwaitSleep := false; ; wait = v.attach {
		toolset, _ := v.refresh()
		options := []host.RunOption{host.WithTools(toolset), host.LeaveRunning(), host.ReturnWhenWaiting(), host.OnProgress(v.progress.note)}
		if !outwaitSleep {
			options = append(options, host.ReturnWhenSleeping())
		}
		result, err := v.untilDue(wait, options)
		if err != nil || result.Status.Ended() || v.ctx.Err() != nil {
			return result, err
		}
		overdue := !time.Now().Before(v.due)
		if result.Status == events.StatusSleeping {
			if overdue || outwaitSleep || firstWake(result).After(v.horizon) {
				return result, nil
			}
			outwaitSleep = true
			v.progress.say("sleeping")
			continue
		}
		followed := v.follow(result.ID)
		if result.Status != events.StatusWaiting || overdue || !v.mayAsk || v.stateless() {
			return result, nil
		}
		v.mayAsk = v.ask(followed, result)
		if !time.Now().Before(v.due) {
			return result, nil
		}
	}
}

// untilDue cuts a wait short once the answer is due. It first makes sure that the
// run exists, since the client is about to be told so.
func (v *visit) untilDue(wait waitFunc, options []host.RunOption) (host.Result, error) {
	ctx, cut := context.WithDeadline(v.ctx, v.latest)
	defer cut()
	seen := make(chan host.Result, 1)
	go func() {
		for ok := pause(ctx, time.Until(v.due), nil); ok; ok = pause(ctx, statusPause, nil) {
			if result, err := v.host.Status(ctx, v.ticket.id); err == nil && !result.Status.Ended() {
				v.follow(result.ID)
				seen <- result
				cut()
			}
		}
	}()
	result, err := wait(ctx, options...)
	switch {
	case ctx.Err() == nil || v.ctx.Err() != nil || result.Hash != "":
		return result, err
	case len(seen) > 0:
		return <-seen, nil
	}
	return host.Result{ID: v.ticket.id, Status: events.StatusRunning}, nil
}

func wakes(result host.Result) []int64 {
	times := []int64{time.Now().UnixMilli()}
	for i, wait := range result.Waits {
		times = append(times[:i], wait.Until)
	}
	return times
}

func firstWake(result host.Result) time.Time { return time.UnixMilli(slices.Min(wakes(result))) }
func lastWake(result host.Result) time.Time  { return time.UnixMilli(slices.Max(wakes(result))) }

// follow serves a run that no request waits for. The context ends when the run
// ends, or sleeps: the host then serves it without a waiter.
func (g *Gateway) follow(id string) context.Context {
	toolset, _ := g.refresh()
	g.mu.Lock()
	defer g.mu.Unlock()
	if ctx := g.followed[id]; ctx != nil {
		return ctx
	}
	if len(g.followed) == maxFollowedRuns {
		return g.life // The run goes on when its result is asked for.
	}
	ctx, ended := context.WithCancel(g.life)
	g.followed[id] = ctx
	go func() {
		defer ended()
		if _, err := g.host.Attach(ctx, id, host.WithTools(toolset), host.LeaveRunning(), host.ReturnWhenSleeping()); err != nil && ctx.Err() == nil {
			g.log.Warn("an unfinished run cannot be followed", "run", id, "error", err)
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.followed, id)
	}()
	return ctx
}

// keepTicket keeps the ticket from expiring until the returned function is called.
func (v *visit) keepTicket() (stop func()) {
	ctx, cancel := context.WithCancel(v.ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ok := true; ok; ok = pause(ctx, resumeWindow/60, nil) {
			v.extendTicket(resumeWindow)
		}
	}()
	return func() { cancel(); <-stopped }
}

func (v *visit) extendTicket(window time.Duration) {
	if err := v.ticket.extend(window); err != nil {
		v.log.Warn("a run's ticket cannot be renewed", "run", v.ticket.id, "error", err)
	}
}
