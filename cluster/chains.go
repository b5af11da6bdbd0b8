package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/placement"
	"github.com/fabricfleet/fabric/internal/protocol/repair"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const (
	// maxVerdictBytes keeps a verdict within one message.
	maxVerdictBytes = 256 << 10
	// hostAnswerWait is how long a host has to object to a verdict.
	hostAnswerWait = 2 * time.Second
	// guardPageRuns is how many of a conversation's runs the guard looks at, even if they
	// started over an hour ago. It looks at all that started since.
	guardPageRuns = 100
)

// joinChain gives a new run's header what it inherits and what it must not repeat, or
// returns why it may not start. It returns placement.ErrExists for a run that has.
func (n *Node) joinChain(ctx context.Context, header *events.Header) (refusal *events.Stop, _ error) {
	if header.Continues == "" && !header.Policy.Guard {
		return nil, nil
	}
	if _, err := n.store.TailSequence(ctx, stored.Key{Tenant: header.Tenant, Run: header.Run}); err == nil {
		return nil, placement.ErrExists
	} else if !errors.Is(err, stored.ErrNotFound) {
		return nil, err
	}
	if header.Continues != "" {
		predecessor, err := n.readPredecessor(ctx, stored.Key{Tenant: header.Tenant, Run: header.Continues})
		if err != nil {
			return nil, nothingStored(err)
		}
		if predecessor != nil && predecessor.Successor == header.Run {
			return nil, placement.ErrExists
		}
		if refusal = repair.Inherit(header, predecessor); refusal != nil {
			return refusal, nil
		}
	}
	if header.Policy.Guard {
		return nil, nothingStored(n.guard(ctx, header))
	}
	return nil, nil
}

// nothingStored tells the host to try again, without leaving it in doubt.
func nothingStored(err error) error {
	if err == nil {
		return nil
	}
	return &wire.Error{Code: wire.CodeBusy, Message: "the node could not read the conversation's earlier runs"}
}

// readPredecessor returns nil if there is no such run.
func (n *Node) readPredecessor(ctx context.Context, key stored.Key) (*repair.Run, error) {
	if key.Check() != nil {
		return nil, nil //nolint:nilerr // A model made the ID up.
	}
	run, err := n.readRun(ctx, key)
	if (errors.Is(err, stored.ErrNotFound) || err == nil && run.Tail.Last.Outcome == nil) && n.sleep(stored.RereadPause) {
		run, err = n.readRun(ctx, key)
	}
	if errors.Is(err, stored.ErrNotFound) || errors.Is(err, stored.ErrPurged) {
		return nil, nil
	}
	return &run, err
}

// readRun counts a journal among its tenant's requests in hand while it is read.
func (n *Node) readRun(ctx context.Context, key stored.Key) (run repair.Run, err error) {
	held, fits := 0, true
	run, err = n.store.Run(ctx, key, func(bytes int) bool {
		if held == 0 && bytes > journalPageBytes {
			if fits = n.traffic.enter(key.Tenant, readingCost); fits {
				held = readingCost
			}
		}
		return fits
	})
	if held > 0 {
		n.traffic.exit(key.Tenant, held)
	}
	if !fits {
		return run, errTooManyReads
	}
	return run, err
}

func (n *Node) guard(ctx context.Context, header *events.Header) error {
	since := time.Now().Add(-repair.GuardWindowMS * time.Millisecond)
	filter := journal.Filter{Tenant: header.Tenant, Conversation: header.Conversation, Limit: guardPageRuns}
	listed := map[string]bool{}
	var watched []string
	for more := true; more; {
		page, err := n.store.List(ctx, filter)
		if err != nil {
			return err
		}
		more, filter.Cursor = page.Next != "", page.Next
		for _, run := range page.Runs {
			if listed[run.Run] = true; run.Status != events.StatusOK && (run.Ended.IsZero() || run.Ended.After(since)) {
				watched = append(watched, run.Run)
			}
			more = more && (len(listed) < guardPageRuns || run.Started.After(since))
		}
	}
	for _, id := range watched {
		switch run, err := n.readRun(ctx, stored.Key{Tenant: header.Tenant, Run: id}); {
		case errors.Is(err, stored.ErrNotFound), errors.Is(err, stored.ErrPurged):
		case err != nil:
			return err
		case !listed[run.Successor]:
			repair.Guard(header, run)
		}
	}
	return nil
}

func (n *Node) settle(ctx context.Context, c call, decide wire.Decide) error {
	settle := decide.Settle
	if err := checkValue("result", settle.Value, maxVerdictBytes); err != nil {
		return invalid(err)
	}
	verdict := events.Verdict{Call: settle.Call, Ran: settle.Ran, By: decide.By, Reason: decide.Reason, At: time.Now().UnixMilli()}
	if settle.Ran {
		verdict.Value = settle.Value
	}
	key := stored.Key{Tenant: c.tenant, Run: decide.ID}
	run, err := n.readRun(ctx, key)
	if err != nil {
		return err
	}
	questions, err := repair.Questions(run, verdict.Call)
	for _, question := range questions {
		err = errors.Join(err, n.askHost(ctx, c.tenant, question, verdict))
	}
	if err != nil {
		return invalid(err)
	}
	if verdict, err = n.store.Settle(ctx, key, run.Tail.Hash, verdict); err != nil {
		return err
	}
	state := run.Tail.State(key.Run)
	state.Verdicts = []events.Verdict{verdict}
	n.reply(c, state)
	return nil
}

// askHost returns a living host's objection to a verdict. One that is silent has none.
func (n *Node) askHost(ctx context.Context, tenant string, question repair.Question, verdict events.Verdict) error {
	ctx, cancel := context.WithTimeout(ctx, hostAnswerWait)
	defer cancel()
	var answer wire.Answer
	if n.courier.Request(ctx, tenant, wire.HostBox(tenant, question.Instance)+"."+wire.KindCall, question.Call, &answer) != nil {
		return nil //nolint:nilerr // That is why a person is needed.
	}
	return repair.Objection(verdict, question, answer)
}

// checkValue checks JSON that is to be stored for a program.
func checkValue(what string, value []byte, limit int) error {
	switch {
	case plainjson.TooDeep(value):
		return fmt.Errorf("the %s is nested more than %d levels deep", what, plainjson.MaxDepth)
	case !utf8.Valid(value):
		return fmt.Errorf("the %s is not UTF-8", what)
	}
	return checkLength(what, string(value), limit)
}
