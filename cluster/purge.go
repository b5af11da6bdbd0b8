package cluster

import (
	"context"
	"errors"

	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/placement"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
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
	purge := placement.Purge{Key: key}
	for {
		tail, err := n.tail(ctx, key)
		if err != nil {
			return purge.Cancelled, err
		}
		work := purge.Step(n.actors.Now().Steady, tail)
		if work.Cancel != nil {
			_ = n.route(ctx, *work.Cancel) // The tail shows whether it worked.
		}
		if work.Pause == 0 {
			return purge.Cancelled, nil
		}
		if !n.sleep(work.Pause) {
			return purge.Cancelled, owner.ErrStopping
		}
	}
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
