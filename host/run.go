package host

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel/propagation"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// Run submits a program, serves its calls, and returns its outcome. If a run has
// that ID and content already, Run attaches to it.
//
// Once a node has acknowledged the submission, Run waits through any outage and
// any approval. If ctx ends, it cancels the run and waits up to ten seconds for
// the outcome; see LeaveRunning. If the host is closed, it returns the status
// that the run last had.
func (h *Host) Run(ctx context.Context, program Program, options ...RunOption) Result {
	w, result := h.submit(ctx, program, options)
	if w == nil {
		return result
	}
	return w.wait(ctx)
}

// Submit is Run, but returns as soon as a node has acknowledged the submission,
// and ctx covers only that. The host goes on serving the run until it ends.
// Attach and Status give its outcome.
func (h *Host) Submit(ctx context.Context, program Program, options ...RunOption) Result {
	w, result := h.submit(ctx, program, options)
	if w == nil {
		return result
	}
	if w.state.Status.Ended() {
		return w.wait(ctx)
	}
	// A sleeping run then needs no goroutine, subscription or repeated attach.
	w.returnWhenSleeping = w.returnWhenSleeping || w.onWaiting == nil && w.onProgress == nil
	go w.wait(context.WithoutCancel(ctx))
	return result
}

// Attach makes this host serve a run that exists, and then waits as Run does. Its
// errors are those of Status, and come only before the wait begins.
func (h *Host) Attach(ctx context.Context, id string, options ...RunOption) (Result, error) {
	if err := wire.CheckID("run ID", id); err != nil {
		return Result{}, err
	}
	w, err := h.newWaiter(id, nil, options)
	if err != nil {
		return Result{}, err
	}
	state, err := h.request(ctx, id, wire.OpAttach, func() any { return wire.Attach{ID: id, Host: h.identity()} })
	if err != nil {
		w.leave()
		return Result{}, err
	}
	w.acknowledge(state)
	return w.wait(ctx), nil
}

// submit returns a waiter if a node acknowledged the submission.
func (h *Host) submit(ctx context.Context, program Program, options []RunOption) (*waiter, Result) {
	idIsNew := program.ID == ""
	if idIsNew {
		program.ID = rand.Text()
	}
	if err := program.check(h.config); err != nil {
		return nil, h.refused(program.ID, err)
	}
	info := ErrorInfo{Conversation: program.Conversation, Run: program.ID}
	w, err := h.newWaiter(program.ID, &Program{Conversation: program.Conversation, Scope: maps.Clone(program.Scope)}, options)
	if err != nil {
		return nil, h.internal(err, info)
	}

	var tries tries
	state, err := h.offer(ctx, program, w.tools, &tries)
	switch code := codeOf(err); {
	case err == nil && state.Status == events.StatusRefused && state.Hash == "":
		w.leave() // This says nothing of the run that has the ID.
		return nil, h.result(program.ID, state)
	case err == nil:
		w.acknowledge(state)
		return w, h.result(program.ID, state)
	case code == wire.CodeInvalid, code == wire.CodeFull, code == wire.CodePurged:
		w.leave()
		return nil, h.refused(program.ID, err)
	case ctx.Err() != nil:
		defer w.leave()
		return nil, w.withdraw(ctx, tries.inDoubt)
	}
	h.runs.abandon(program.ID)
	w.leave()
	result := h.internal(err, info)
	switch {
	case tries.obstacle == "" || !errors.Is(err, ErrUnavailable):
	case !tries.inDoubt && (idIsNew || h.absent(ctx, program.ID)):
		result = h.refused(program.ID, errors.New(tries.obstacle+"; send it again later"))
	default:
		result.Text = h.config.ToolName + " was not acknowledged in time, because " + tries.obstacle + ". The program may not have run."
	}
	return nil, w.withEffects(result)
}

// absent reports whether a node says that no run has the ID. An earlier
// submission may have started one, which "busy" does not rule out.
func (h *Host) absent(ctx context.Context, id string) bool {
	ctx, cancel := context.WithTimeout(ctx, h.timing.try)
	defer cancel()
	_, err := h.Status(ctx, id)
	return errors.Is(err, ErrNotFound)
}

// tries is what a submission has learnt from the tries that failed.
type tries struct {
	// inDoubt means that one of them may have been stored all the same.
	inDoubt bool
	// obstacle is why nodes turned it away for now, if any did.
	obstacle string
}

func (t *tries) note(err error) {
	refusal, answered := errors.AsType[*wire.Error](err)
	switch {
	case !answered:
		t.inDoubt = t.inDoubt || !errors.Is(err, nats.ErrNoResponders) && !errors.Is(err, errDisconnected)
	case refusal.Code == wire.CodeUnavailable:
		t.inDoubt = true
	case refusal.Code == wire.CodeBusy:
		t.obstacle = "the fleet is overloaded"
	case refusal.Code == wire.CodeUnsupported && t.obstacle == "":
		t.obstacle = "the fleet's nodes are too old for continuing, the guard, caps or long waits, and must be upgraded"
	}
}

// offer sends a submission until a node answers it.
func (h *Host) offer(ctx context.Context, program Program, tools *Toolset, tries *tries) (wire.State, error) {
	if err := guarded(func() (err error) {
		tools, err = h.toolsFor(ctx, tools, program.Conversation, program.Scope)
		return err
	}); err != nil {
		return wire.State{}, err
	}
	submit := h.config.submission(program, tools)
	traceContext.Inject(ctx, propagation.MapCarrier(submit.Trace))

	send := func(ctx context.Context, timeout time.Duration) (wire.State, error) {
		size := len(submit.Code) + len(submit.Catalog)
		for _, payload := range submit.Payloads {
			size += len(payload)
		}
		submit.Host = h.identity()
		state, err := h.try(ctx, timeout+time.Duration(size>>20)*h.timing.try/2, wire.OpSubmit, &submit)
		if err != nil {
			tries.note(err)
		}
		return state, err
	}
	return h.retry(ctx, func(ctx context.Context, timeout time.Duration) (wire.State, error) {
		state, err := send(ctx, timeout)
		if codeOf(err) == wire.CodeNeedCatalog && submit.Catalog == nil {
			submit.Catalog = tools.catalog.Bytes()
			return send(ctx, timeout)
		}
		return state, err
	})
}

func (c *Config) submission(program Program, tools *Toolset) wire.Submit {
	submit := wire.Submit{
		ID: program.ID,
		Content: events.Content{
			Code: program.Code, Payloads: program.Payloads, Settings: c.settings(),
			Conversation: program.Conversation, Scope: program.Scope, Continues: program.Continues,
		},
		Policy: events.Policy{
			OfferContinues: c.OfferContinues && program.Conversation != "", Guard: c.Guard, MaxWaitMS: c.MaxWait.Milliseconds(),
		},
		CatalogDigest: tools.catalog.Digest(),
		Trace:         map[string]string{},
	}
	if program.Timeout > 0 {
		submit.Settings.TimeoutMS = program.Timeout.Milliseconds()
	}
	for _, name := range program.Again {
		// A model may spell a tool as its program does.
		if tool, ok := tools.catalog.Tool(name); ok {
			name = tool.Name
		} else if tool, ok := tools.catalog.Tool(strings.TrimPrefix(name, "tools.")); ok {
			name = tool.Name
		}
		submit.Again = append(submit.Again, name)
	}
	if program.repairs() || c.Guard {
		submit.Needs = append(submit.Needs, wire.NeedsRepair)
	}
	if c.MaxWait > 0 {
		submit.Needs = append(submit.Needs, wire.NeedsWaits)
	}
	if submit.Policy.Caps = tools.caps; tools.caps != nil {
		submit.Needs = append(submit.Needs, wire.NeedsCaps)
	}
	if submit.Needs != nil {
		submit.ID, submit.Run = "", program.ID
	}
	return submit
}

func (h *Host) refused(id string, cause error) Result {
	return Result{ID: id, Status: events.StatusRefused, Text: h.config.ToolName + " did not run the program: " + cause.Error()}
}

func (h *Host) internal(cause error, info ErrorInfo) Result {
	h.report(cause, info)
	return Result{ID: info.Run, Status: events.StatusInternal, Text: h.config.ToolName + " failed with an internal error. The program may not have run."}
}
