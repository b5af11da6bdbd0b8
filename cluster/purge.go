package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

const (
	// purgeCancelWait outlasts the revoking of a run's effects. A run that has still
	// not ended, as in a full store, is fenced by the tombstone instead.
	purgeCancelWait = 13 * time.Second
	// purgeCancelRepeat covers a cancel that was lost with the run's owner.
	purgeCancelRepeat = time.Second
)

// purge may stop anywhere: a repeat goes on from there, and so does a sweep.
func (n *Node) purge(ctx context.Context, c call) error {
	// As in decide, this may be a reply that someone aimed here.
	if c.msg.Reply == "" {
		return nil
	}
	var request wire.Purge
	if err := n.decode(ctx, c, &request); err != nil {
		return err
	}
	var (
		reply = wire.Purged{ID: request.ID}
		err   error
	)
	switch {
	case request.Catalogs && request.ID != "":
		err = invalid(errors.New(`a purge names either "id" or "catalogs"`))
	case request.Catalogs:
		err = n.purgeCatalogs(ctx, c.tenant)
	default:
		reply.Cancelled, err = n.purgeRun(ctx, journal.Key{Tenant: c.tenant, Run: request.ID})
	}
	if err == nil {
		n.reply(c, reply)
	}
	return err
}

func (n *Node) purgeRun(ctx context.Context, key journal.Key) (cancelled bool, err error) {
	if err := wire.CheckID("run ID", key.Run); err != nil {
		return false, invalid(err)
	}
	if cancelled, err = n.endRun(ctx, key); err != nil && !errors.Is(err, journal.ErrPurged) {
		return false, err
	}
	return cancelled, n.store.Purge(ctx, key)
}

// endRun cancels a run that has not ended, and waits for its outcome.
func (n *Node) endRun(ctx context.Context, key journal.Key) (cancelled bool, _ error) {
	var askedAt time.Time
	giveUp := time.Now().Add(purgeCancelWait)
	for pause := time.Millisecond; time.Now().Before(giveUp); pause = min(2*pause, 100*time.Millisecond) {
		tail, err := n.tail(ctx, key)
		if err != nil || tail.Last.Outcome != nil {
			return cancelled, err
		}
		if time.Since(askedAt) > purgeCancelRepeat {
			askedAt, cancelled = time.Now(), true
			cancel := &wire.Cancel{ID: key.Run, Reason: "the run is being purged"}
			_ = n.route(ctx, core.Request{Tenant: key.Tenant, Run: key.Run, Cancel: cancel}) // The tail shows whether it worked.
		}
		if !n.sleep(pause) {
			return cancelled, core.ErrClosed
		}
	}
	return cancelled, nil
}

func (n *Node) purgeCatalogs(ctx context.Context, tenant string) error {
	for filter := (journal.Filter{Tenant: tenant, Limit: 1}); ; {
		page, err := n.store.List(ctx, filter)
		if err != nil {
			return err
		}
		if len(page.Runs) > 0 {
			return invalid(errors.New("the tenant still has runs, which need its catalogs; stop its hosts, and purge its runs first"))
		}
		if filter.Cursor = page.Next; page.Next == "" {
			break
		}
	}
	// Whatever was erased, no node may go on taking it for stored.
	err := n.store.PurgeCatalogs(ctx, tenant)
	n.catalogs.Forget(tenant)
	return errors.Join(err, n.config.Conn.Publish(forgetCatalogsSubject, []byte(tenant)))
}
