package notices

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

const (
	// A listing forgets the runs that need nobody now, and finds any that following
	// has missed, as it would after a restore.
	listEvery = 10 * time.Minute
	saveEvery = time.Second
)

var kinds = []kind{needsDecision, inDoubt}

// Config says whose runs to watch, and whom to tell.
type Config struct {
	Source *runsource.Source
	// Tenant is empty for all that the source can see.
	Tenant  string
	Webhook *Webhook
	// Page is where people reach the web page.
	Page *url.URL
	// Arguments adds each call's arguments and reason to a notice.
	Arguments bool
	// StateFile, if set, keeps a restart from repeating what has been delivered.
	StateFile string
	Logger    *slog.Logger
}

type notifier struct {
	Config
	outbox *outbox
}

// Run posts notices until ctx ends, and then returns nil. It outlasts any outage of the
// fleet or the webhook, and fails only if trying again cannot help, as with ErrGone.
func Run(ctx context.Context, config Config) error {
	file := stateFile(config.StateFile)
	known, err := file.load()
	if err == nil {
		err = file.save(known)
	}
	if err != nil {
		return fmt.Errorf("the state file: %w", err)
	}
	n := &notifier{config, newOutbox(known)}
	group, running := errgroup.WithContext(ctx)
	for _, k := range kinds {
		group.Go(func() error { return n.watch(running, k) })
	}
	group.Go(func() error { return n.deliver(running) })
	save := func() {
		if err := file.save(n.outbox.changes()); err != nil {
			n.Logger.Warn("cannot save what has been delivered, so a restart may repeat it", "error", err)
		}
	}
	for sleep(running, saveEvery) {
		save()
	}
	defer save()
	return group.Wait()
}

func (n *notifier) watch(ctx context.Context, k kind) error {
	for failures := 0; ctx.Err() == nil; {
		err := n.follow(ctx, k, func() { failures = 0 })
		if errors.Is(err, nats.ErrPermissionViolation) || errors.Is(err, nats.ErrConnectionClosed) {
			return err
		}
		if err != nil {
			failures++
			n.Logger.Warn("cannot read the runs, and will try again", "type", k, "error", err)
			sleep(ctx, backoff(failures, lastPause))
		}
	}
	return nil
}

// follow lists the runs that need a person, and then follows changes until it is time to list again.
func (n *notifier) follow(ctx context.Context, k kind, listed func()) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	filter := journal.Filter{Tenant: n.Tenant, Status: k.status()}
	err := n.Source.Follow(ctx, filter, runsource.Follower{
		Started: func() error {
			open := map[string]bool{}
			for run, err := range n.Source.All(ctx, filter) {
				if err == nil {
					err = n.consider(ctx, k, run)
				}
				if err != nil {
					return err
				}
				open[n.topicOf(k, run).run] = true
			}
			n.outbox.keepOnly(k, open)
			time.AfterFunc(listEvery, stop)
			listed()
			return nil
		},
		Changed: func(run journal.Summary) error { return n.consider(ctx, k, run) },
		Outage: func(err error) {
			if err != nil {
				n.Logger.Warn("cannot read the runs, and will try again", "type", k, "error", err)
			}
		},
	})
	if ctx.Err() != nil {
		return nil //nolint:nilerr // It was stopped.
	}
	return err
}

// topicOf tells a run from a later one with its ID, and owes a new webhook everything.
func (n *notifier) topicOf(k kind, run journal.Summary) topic {
	return topic{k, digest(n.Webhook.url, run.Tenant, run.Run, run.Started.UnixNano())}
}

// consider queues a notice if the run has a call that the webhook has not heard of.
func (n *notifier) consider(ctx context.Context, k kind, run journal.Summary) error {
	about, numbers := n.topicOf(k, run), slices.Sorted(slices.Values(k.calls(run)))
	if n.outbox.covers(about, numbers) {
		return nil
	}
	calls := run.Pending
	if k == inDoubt {
		j, err := n.Source.Read(ctx, run.Tenant, run.Run)
		if errors.Is(err, runsource.ErrNotFound) {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil { // One journal must not hold up the other runs' notices, or its own.
			n.Logger.Warn("cannot read a journal, so its notice will not name its calls", "tenant", run.Tenant, "run", run.Run, "error", err)
		}
		calls = intents(cmp.Or(j, &forensics.Journal{}), numbers)
	}
	n.outbox.add(&notice{
		topic: about, calls: numbers, tenant: run.Tenant, run: run.Run, body: n.body(k, run, calls),
		id: "msg_" + digest(k, run.Tenant, run.Run, run.Started.UnixNano(), numbers),
	})
	return nil
}

// deliver posts one notice at a time. After a failure all of them wait a little, so
// that a receiver that is down is not sent each in turn.
func (n *notifier) deliver(ctx context.Context) error {
	for failures := 0; ctx.Err() == nil; {
		due, next := n.outbox.due(time.Now())
		if len(due) == 0 {
			select {
			case <-n.outbox.added:
			case <-time.After(time.Until(next)):
			case <-ctx.Done():
			}
		}
		for _, notice := range due {
			retryAfter, err := n.attempt(ctx, notice)
			if errors.Is(err, ErrGone) {
				return err
			}
			if err != nil {
				failures++
				sleep(ctx, max(backoff(failures, lastPause), min(retryAfter, lastRetry)))
				break
			}
			failures = 0
		}
	}
	return nil
}

func (n *notifier) attempt(ctx context.Context, notice *notice) (retryAfter time.Duration, err error) {
	if !n.outbox.owes(notice) {
		return 0, nil
	}
	log := n.Logger.With("type", notice.topic.kind, "tenant", notice.tenant, "run", notice.run, "id", notice.id)
	switch retryAfter, err = n.Webhook.post(ctx, notice.id, notice.body); {
	case err == nil:
		n.outbox.delivered(notice)
		log.Info("delivered a notice")
	case ctx.Err() == nil && !errors.Is(err, ErrGone):
		n.outbox.failed(notice)
		log.Warn("could not deliver a notice, and will try again", "error", err)
	}
	return retryAfter, err
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
