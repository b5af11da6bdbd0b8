package forensics

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/section"
)

var errTooLong = errors.New("the program computed for too long")

// player steps a program and traces what it does.
type player struct {
	run    *kernel.Run
	ledger kernel.Ledger
	trace  *Trace
	engine string
	// event is that of the input in hand.
	event    int
	ctx      context.Context
	deadline time.Time
}

func newTrace() Trace { return Trace{Logs: []LogLine{}, Calls: []TracedCall{}} }

func (j *Journal) catalog() (*section.Catalog, error) {
	if j.Record.Catalog == nil {
		return nil, fmt.Errorf("its catalog of tools, %.64s, is missing", j.Header.Catalog)
	}
	if found := events.Hash(j.Record.Catalog); found != j.Header.Catalog {
		return nil, fmt.Errorf("its catalog of tools has the hash %s, but the header names %.64s", found, j.Header.Catalog)
	}
	catalog, err := section.Parse(j.Record.Catalog)
	if err != nil {
		return nil, fmt.Errorf("its catalog of tools cannot be read: %w", err)
	}
	return catalog, nil
}

func newPlayer(ctx context.Context, runtime kernel.Runtime, header *events.Header, catalog *section.Catalog, budget time.Duration, trace *Trace) (p *player, err error) {
	p = &player{trace: trace, engine: runtime.Engine(), ctx: ctx, deadline: time.Now().Add(budget)}
	if p.run, err = kernel.Load(runtime, header, catalog, p.poll); err != nil {
		return nil, fmt.Errorf("load the program: %w", err)
	}
	p.run.OnLog(func(line string) { trace.log(p.event, line) })
	return p, nil
}

func (p *player) poll(int64) error {
	if time.Now().After(p.deadline) {
		return errTooLong
	}
	return p.ctx.Err()
}

// step gives the program its next input, which is that of an event, and returns
// the calls that it made.
func (p *player) step(event int) ([]events.Call, error) {
	p.event = event
	if err := p.run.Step(); err != nil {
		return nil, err
	}
	calls := p.run.TakeCalls()
	for _, call := range calls {
		p.trace.Calls = append(p.trace.Calls, TracedCall{Call: call, Made: event})
	}
	return calls, nil
}

func isInput(event events.Event) bool {
	return event.Header != nil || event.Timer != nil || event.Result != nil && !event.Result.Unknown
}

// milliseconds keeps an absurd figure in a file from overflowing.
func milliseconds(count int64) time.Duration {
	const year = 365 * 24 * time.Hour
	return time.Duration(min(max(count, 0), year.Milliseconds())) * time.Millisecond
}
