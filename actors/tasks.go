package actors

import (
	"context"
	"errors"
	"fmt"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/support/faults"
	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/section"
)

// do performs a task and returns its result, or nil for no task.
func (r *run) do(task owner.Task) owner.Input {
	ctx, store := r.system.ctx, r.system.config.Store
	switch task := task.(type) {
	case owner.ReadJournal:
		history, err := r.readJournal(task)
		return owner.JournalRead{History: history, Err: r.storeError(err)}
	case owner.Load:
		return r.load(task.Header)
	case owner.Compute:
		return owner.Computed{Err: r.compute(task)}
	case owner.Append:
		return r.append(task)
	case owner.BecomeSuccessor:
		rival, err := store.BecomeSuccessor(ctx, task.Header)
		return owner.SuccessorStored{Rival: rival, Err: r.storeError(err)}
	case owner.ReadTally:
		records, err := store.ReadTally(ctx, r.key.Tenant, task.Name, task.After)
		return owner.TallyRead{Records: records, Err: r.storeError(err)}
	case owner.AppendTally:
		sequence, err := store.AppendTally(ctx, r.key.Tenant, task.Name, task.After, task.Record)
		return owner.TallyAppended{Sequence: sequence, Err: r.storeError(err)}
	case owner.ReadRun:
		run, err := store.Run(ctx, stored.Key{Tenant: r.key.Tenant, Run: task.Run}, nil)
		return owner.RunRead{Run: &run, Err: r.storeError(err)}
	case owner.ReadTail:
		sequence, err := store.TailSequence(ctx, r.key)
		if faults.Off(faults.Fencing) {
			sequence = 0
		}
		return owner.TailRead{Sequence: sequence, Err: r.storeError(err)}
	}
	return nil
}

// storeError says that a failure of the store is not the run's doing.
func (r *run) storeError(err error) error {
	switch {
	case err == nil:
		return nil
	case r.system.ctx.Err() != nil:
		return owner.ErrStopping
	}
	return fmt.Errorf("%w: %w", owner.ErrOutage, err)
}

func (r *run) readJournal(task owner.ReadJournal) (*stored.History, error) {
	store := r.system.config.Store
	if task.OnlyTail {
		record, err := store.Tail(r.system.ctx, r.key)
		if _, damaged := errors.AsType[*events.DamageError](err); damaged {
			err = nil
		}
		return stored.Unread(record.Tail()), err
	}
	return store.History(r.system.ctx, r.key, func(bytes int) bool {
		if !task.Keep {
			return false
		}
		r.footprint.history = int64(bytes)
		return r.charge()
	})
}

func (r *run) load(header *events.Header) (loaded owner.Loaded) {
	r.startSpan()
	if loaded.Catalog, loaded.Err = r.catalog(header); loaded.Err != nil {
		return loaded
	}
	r.charge()
	r.computing.allowance = firstAllowance(header.Code)
	loaded.Program, loaded.Err = kernel.Load(r.system.config.Runtime, header, loaded.Catalog, r.poll)
	return loaded
}

func (r *run) catalog(header *events.Header) (*section.Catalog, error) {
	if submission := r.handle.submission; submission != nil {
		return submission.Catalog, nil
	}
	catalog, err := r.system.config.Catalogs.Load(r.system.ctx, header.Tenant, header.Catalog)
	if _, damaged := errors.AsType[*events.DamageError](err); damaged {
		return nil, stored.ErrNotFound
	}
	if err != nil && r.system.ctx.Err() != nil {
		return nil, owner.ErrStopping
	}
	return catalog, err
}

func (r *run) append(task owner.Append) owner.Appended {
	ctx, store := r.system.ctx, r.system.config.Store
	if submission := r.handle.submission; submission != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, submission.Deadline)
		defer cancel()
	}
	if faults.Off(faults.Fencing) && task.After != 0 {
		task.After, _ = store.TailSequence(ctx, r.key)
	}
	began := r.system.clock.now()
	position, err := store.Append(ctx, r.key, task.After, task.Commit)
	if err == nil {
		r.observe(task.Commit, r.system.clock.now()-began)
		r.charge()
	} else if r.system.ctx.Err() != nil {
		err = owner.ErrStopping
	}
	return owner.Appended{Position: position, Err: err}
}

// footprint is what a run occupies besides its machine, and what the node was last
// told and answered.
type footprint struct {
	guest, history, told int64
	refused              bool
}

// charge tells the node what the run occupies, and reports whether it may keep that.
func (r *run) charge() bool {
	f := &r.footprint
	if bytes := f.guest + f.history + r.machine.Bytes(); bytes != f.told || f.refused {
		f.told, f.refused = bytes, !r.system.resize(r.handle, bytes)
	}
	return !f.refused
}

func (r *run) unload(work owner.Work) {
	r.system.cores.leave(&r.computing.ticket)
	if work.Unload != nil {
		work.Unload.Close()
	}
	if work.ReserveBytes > 0 {
		r.system.metrics.evicted.Inc()
	}
	r.footprint = footprint{told: r.machine.Bytes()}
	r.system.unload(r.handle, r.footprint.told, work.ReserveBytes)
}
